import { KINDS, pieceNamed, piecesOf } from "./catalogue/index.ts";
import type { Context } from "./context.ts";
import { places } from "./places/index.ts";
import type { Place } from "./places/place.ts";
import { probe } from "./probe.ts";
import { versionAt } from "./release.ts";
import { Search } from "./search.ts";
import type { Installation, SearchKind, Toolchain } from "./types.ts";
import { shortPath } from "./windows.ts";

type Holdings = Record<SearchKind, Record<string, string>>;

export function installations(context: Context): Installation[] {
  const pieces = KINDS.flatMap(piecesOf).filter((piece) => piece.origin !== "driver");
  const found = new Map<string, Omit<Installation, "holds"> & { holds: Holdings }>();
  const entry = ({ root, source }: Place, major: number | undefined) => {
    const key = `${major} ${context.disk.real(root)}`;
    const holds: Holdings = { library: {}, headers: {}, tool: {}, static: {}, bitcode: {} };
    const installation = found.get(key) ?? {
      root,
      source,
      major,
      version: versionAt(context, root, major),
      holds,
    };
    found.set(key, installation);
    return installation;
  };
  for (const place of places(context, pieces)) {
    for (const piece of pieces) {
      for (const hit of probe(context, piece, place)) {
        entry(place, hit.major).holds[piece.kind][piece.name] ??= hit.path;
      }
    }
  }
  return [...found.values()].filter(({ major }) => context.major === undefined || major === context.major);
}

export function toolchain(context: Context): Toolchain | undefined {
  const nvrtc = new Search(context, pieceNamed("library", "nvrtc")).first();
  if (nvrtc?.major === undefined) return undefined;
  const version = versionAt(context, nvrtc.root, nvrtc.major);
  const matching = (kind: SearchKind, name: string) => {
    for (const hit of new Search(context, pieceNamed(kind, name), { nvrtc }).hits()) {
      // A search alone also gives what the caller's roots hold, or other code has loaded.
      const sameRelease = () =>
        version !== undefined && versionAt(context, hit.root, nvrtc.major) === version;
      if (hit.root === nvrtc.root || sameRelease()) return hit.path;
    }
    return undefined;
  };
  const includePaths = new Set(["cudart", "crt", "cccl"].flatMap((name) => matching("headers", name) ?? []));
  return {
    major: nvrtc.major,
    version,
    root: nvrtc.root,
    source: nvrtc.rootSource,
    nvrtc: nvrtc.path,
    includePaths: [...includePaths].map(shortPath),
    libdevice: matching("bitcode", "device"),
    cudadevrt: matching("static", "cudadevrt"),
    nvJitLink: matching("library", "nvJitLink"),
  };
}
