import { path } from "../builtins.ts";
import { lookUp, pieceNamed, piecesOf } from "../catalogue/index.ts";
import type { Piece } from "../catalogue/piece.ts";
import type { Context } from "../context.ts";
import { companionsOf, type Hit, probe } from "../probe.ts";
import { LibraryNotFoundError, report } from "../report.ts";
import { Search } from "../search.ts";
import type { SearchSource } from "../types.ts";
import { driverStub, linkInput } from "./link-inputs.ts";

/** The header sets that include none of the runtime's. */
const STANDALONE = ["nvrtc", "nvjitlink", "nvfatbin", "nvvm", "nvml", "nvtx"];
const NAMED_BY_USER: readonly SearchSource[] = ["roots", "CUDA_PATH", "CUDA_HOME", "CUDNN_PATH", "NCCL_HOME"];

const NEEDS_TOOLKIT =
  "To fix this, install it with NVIDIA's own installer, which adds the files that a linker needs, and set CUDA_PATH to it.";

/** The files of one build. They have one major, and come from as few installations as they can. */
export class Selection {
  readonly libraries = new Set<string>();
  major: number | undefined;
  readonly #context: Context;
  readonly #headers: Hit[] = [];
  readonly #shared: Hit[] = [];
  #runtime: Hit | undefined;

  constructor(context: Context, pieces: readonly Piece[]) {
    this.#context = context;
    this.major = context.major;
    if (pieces.some((piece) => !STANDALONE.includes(headersOf(piece)?.name ?? ""))) this.#addRuntimeHeaders();
    for (const piece of pieces) {
      if (piece.origin === "driver") this.#addDriver(piece);
      else if (piece.kind === "library") this.#addShared(piece);
      else if (piece.kind === "static") this.libraries.add(this.#need(piece, this.#runtime).path);
      else this.#addHeaders(piece);
    }
  }

  get includePaths(): string[] {
    return [...new Set(this.#ranked(this.#headers).map((hit) => hit.path))];
  }

  get runPaths(): string[] {
    return [...new Set(this.#ranked(this.#shared).map((hit) => path.dirname(hit.path)))];
  }

  /** They must be of one release, so an installation that has all of them comes before NVRTC's, which may not. */
  #addRuntimeHeaders(): void {
    const context = this.#context;
    const sets = ["cudart", "crt", "cccl"].map((name) => pieceNamed("headers", name));
    const copies = new Search(context, { ...sets[0], matchesNvrtc: undefined }).hits();
    const whole = [...copies].find((copy) => sets.every((set) => beside(context, set, copy)));
    for (const set of sets) this.#headers.push(this.#need(set, whole));
    [this.#runtime] = this.#headers;
  }

  #addHeaders(piece: Piece, library?: Hit): void {
    if (!this.#headers.some((hit) => hit.name === piece.name)) this.#headers.push(this.#need(piece, library));
  }

  #addShared(piece: Piece): void {
    const context = this.#context;
    const headers = headersOf(piece);
    const search = new Search(context, piece, { major: this.major });
    const seen = this.#ranked([...search.hits()]);
    const copies = seen.filter((hit) => linkInput(context, hit));
    const hit =
      copies.find((copy) => headers && beside(context, headers, copy)) ??
      copies[0] ??
      missing(search, seen.length > 0 ? NEEDS_TOOLKIT : undefined);
    this.major ??= hit.major;
    this.libraries.add(linkInput(context, hit) as string);
    this.#addLoaded(piece, hit);
    if (headers) this.#addHeaders(headers, hit);
    else this.#headers.push(...includeBeside(context, hit));
  }

  /** A run path does not apply to what a library opens in turn, so on Linux the program itself links all of that. */
  #addLoaded(piece: Piece, hit: Hit): void {
    const context = this.#context;
    if (this.#shared.some((each) => each.name === hit.name)) return;
    this.#shared.push(hit);
    for (const file of context.windows ? [] : [hit.path, ...companionsOf(context, piece, hit)])
      this.libraries.add(file);
    for (const name of piece.needs ?? []) {
      const need = pieceNamed("library", name);
      const search = new Search(context, need, { major: this.major, dependent: hit });
      const found = search.first() ?? missing(search);
      this.#addLoaded(need, found);
      // cuSOLVER's headers, for one, include those of cuBLAS.
      const headers = headersOf(need);
      const included = headers && beside(context, headers, found);
      if (included) this.#headers.push(included);
    }
  }

  /** It gets no run path, since the driver must be that of the machine where the program runs. */
  #addDriver(piece: Piece): void {
    const context = this.#context;
    const headers = headersOf(piece);
    if (headers) this.#addHeaders(headers);
    const search = new Search(context, piece);
    const [stub] = this.#headers.flatMap((hit) => driverStub(context, piece, hit.root) ?? []);
    const own = stub ? undefined : search.first();
    this.libraries.add(stub ?? (own && linkInput(context, own)) ?? missing(search, NEEDS_TOOLKIT));
  }

  #need(piece: Piece, near: Hit | undefined): Hit {
    const search = new Search(this.#context, piece, { major: this.major });
    const hit =
      (near && beside(this.#context, piece, near)) ?? this.#ranked([...search.hits()])[0] ?? missing(search);
    this.major ??= hit.major;
    return hit;
  }

  /** What the user named comes first, and then the runtime's installation, as a folder may hold more than it was chosen for. */
  #ranked(hits: readonly Hit[]): Hit[] {
    const rank = (hit: Hit) =>
      (NAMED_BY_USER.includes(hit.rootSource) ? 0 : 2) + Number(hit.root !== this.#runtime?.root);
    return hits.toSorted((a, b) => rank(a) - rank(b));
  }
}

function headersOf(piece: Piece): Piece | undefined {
  if (piece.kind === "headers") return piece;
  const ofWheel = () => piecesOf("headers").find((set) => set.wheel && set.wheel === piece.wheel);
  return lookUp("headers", piece.headers ?? piece.name) ?? ofWheel();
}

/** A piece in the installation of another, and of its major. */
function beside(context: Context, piece: Piece, { root, rootSource, major }: Hit): Hit | undefined {
  return probe(context, piece, { root, source: rootSource }).find(
    (hit) => (hit.major ?? major) === (major ?? hit.major),
  );
}

/** For a library whose headers the catalogue does not list. */
function includeBeside(context: Context, library: Hit): Hit[] {
  const folders = context.expand(path.resolve(library.path, "../.."), ["include"]);
  return folders.map((folder) => ({ ...library, path: folder }));
}

function missing(search: Search, fix?: string): never {
  throw new LibraryNotFoundError(search.piece.name, report(search, undefined, fix));
}
