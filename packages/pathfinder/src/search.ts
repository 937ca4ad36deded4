import { path } from "./builtins.ts";
import { pieceNamed } from "./catalogue/index.ts";
import type { Piece } from "./catalogue/piece.ts";
import type { Context } from "./context.ts";
import { reasonToGiveWay } from "./incomplete.ts";
import { loadedCopies, loadedMajor } from "./loaded.ts";
import { places, rootPlaces } from "./places/index.ts";
import type { Place } from "./places/place.ts";
import { type Hit, probe } from "./probe.ts";
import { isNewer, versionAt } from "./release.ts";
import type { SearchedPlace } from "./types.ts";

/** What is already chosen, whose major holds and whose installation comes first. */
interface Ties {
  /** A library that needs the piece. */
  readonly dependent?: Hit;
  readonly nvrtc?: Hit;
  /** A major that other choices have settled. */
  readonly major?: number | undefined;
}

/** The search for one piece. */
export class Search {
  readonly context: Context;
  readonly piece: Piece;
  readonly major: number | undefined;
  readonly searched: SearchedPlace[] = [];
  /** The NVRTC that the piece has to match, once the search has come to that. */
  nvrtc: Hit | undefined;
  readonly #dependent: Hit | undefined;

  constructor(context: Context, piece: Piece, { dependent, nvrtc, major }: Ties = {}) {
    this.context = context;
    this.piece = piece;
    this.nvrtc = nvrtc;
    this.#dependent = dependent;
    this.major = (dependent ?? nvrtc)?.major ?? major ?? context.major;
    // Unless the caller says where or what, a process stays with the major that it has begun with.
    if (context.roots.length === 0 && piece.origin !== "driver") this.major ??= loadedMajor(context);
  }

  first(): Hit | undefined {
    const [hit] = this.hits();
    return hit;
  }

  /** Every acceptable copy, best first. */
  *hits(): Generator<Hit> {
    const { context, piece } = this;
    if (!context.layout(piece)) return;
    yield* this.#ofMajor(loadedCopies(context, piece), this.major);
    if (this.#dependent) yield* this.#serving(this.#dependent);
    else if (piece.matchesNvrtc) this.nvrtc ??= this.#alone(pieceNamed("library", "nvrtc"));
    yield* this.nvrtc ? this.#matching(this.nvrtc) : this.#inOrder();
  }

  #alone(piece: Piece): Hit | undefined {
    return new Search(this.context, piece, { major: this.major }).first();
  }

  /**
   * The copy in a dependent's installation. A process keeps the first NVRTC and nvJitLink that it loads, so a library must
   * not bring in others than kernels would get. It may bring a later nvJitLink, which it needs and which serves both.
   */
  *#serving(dependent: Hit): Generator<Hit> {
    const { context, piece, major } = this;
    const isCompiler = piece.kind === "library" && (piece.name === "nvrtc" || piece.name === "nvJitLink");
    const usual = isCompiler ? this.#alone(piece) : undefined;
    if (usual && (piece.name === "nvrtc" || isNewer(context, usual.root, dependent.root, major))) yield usual;
    yield* this.#in([placeOf(dependent)], major);
  }

  /** The copies in every place. An NVRTC that gives way comes last, in case no other loads. */
  *#inOrder(): Generator<Hit> {
    const { context, piece } = this;
    const last: Hit[] = [];
    for (const hit of this.#in(places(context, [piece]), this.major)) {
      const reason = piece.kind === "library" && piece.name === "nvrtc" && reasonToGiveWay(context, hit);
      if (reason) {
        context.disk.passedOver.set(hit.path, reason);
        last.push(hit);
      } else {
        yield hit;
      }
    }
    yield* last;
  }

  /** The copy in NVRTC's own installation, and then those from the same release. */
  *#matching(nvrtc: Hit): Generator<Hit> {
    const { context, piece } = this;
    // The caller's roots still come first, unless NVRTC is in one of them.
    const roots = [...rootPlaces(context)];
    if (!roots.some((place) => place.root === nvrtc.root)) yield* this.#in(roots, this.major);
    yield* this.#in([placeOf(nvrtc)], nvrtc.major);
    const version = versionAt(context, nvrtc.root, nvrtc.major);
    for (const hit of this.#in(places(context, [piece]), nvrtc.major)) {
      const its = versionAt(context, hit.root, nvrtc.major);
      if (piece.matchesNvrtc === "should" || (version !== undefined && its === version)) {
        yield hit;
      } else {
        const release = its ? `CUDA ${its}` : "an unknown release";
        context.disk.passedOver.set(hit.path, `it is from ${release}, and must match ${nvrtc.path}`);
      }
    }
  }

  *#in(list: Iterable<Place>, major: number | undefined): Generator<Hit> {
    for (const place of list) {
      const folder = (this.piece.kind === "library" && place.libraries) || place.root;
      if (!this.searched.some((each) => each.path === folder)) {
        this.searched.push({ path: folder, source: place.source });
      }
      yield* this.#ofMajor(probe(this.context, this.piece, place), major);
    }
  }

  *#ofMajor(hits: readonly Hit[], major: number | undefined): Generator<Hit> {
    for (const hit of hits) {
      if (major === undefined || hit.major === undefined || hit.major === major) yield hit;
      else this.context.disk.passedOver.set(hit.path, `it is from CUDA ${hit.major}, not ${major}`);
    }
  }
}

function placeOf({ root, rootSource, path: file }: Hit): Place {
  return { root, source: rootSource, libraries: path.dirname(file) };
}
