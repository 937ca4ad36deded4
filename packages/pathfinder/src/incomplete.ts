import { path } from "./builtins.ts";
import { NOUNS, pieceNamed } from "./catalogue/index.ts";
import type { Piece } from "./catalogue/piece.ts";
import type { Context } from "./context.ts";
import { homeFolder } from "./places/home.ts";
import { type Hit, probe } from "./probe.ts";
import type { SearchSource } from "./types.ts";

const TOOLCHAIN = [
  ["library", "nvrtc"],
  ["headers", "cudart"],
  ["headers", "crt"],
  ["headers", "cccl"],
  ["library", "nvJitLink"],
  ["static", "cudadevrt"],
  ["bitcode", "device"],
] as const;

/** Whether a place is an environment that happens to be active, and so was not chosen for its CUDA. */
function isEnvironment(source: SearchSource): boolean {
  return source === "python" || source === "conda";
}

/**
 * Why an environment's NVRTC should give way to the one from `cuda-node install`, if it should. PyTorch,
 * for one, brings NVRTC without most headers, and those of another release cannot stand in.
 */
export function reasonToGiveWay(context: Context, nvrtc: Hit): string | undefined {
  const home = homeFolder(context);
  if (!home || !isEnvironment(nvrtc.source)) return undefined;
  const installed = path.join(home, `cuda-${nvrtc.major}`);
  if (firstMissing(context, installed, nvrtc)) return undefined;
  const missing = firstMissing(context, nvrtc.root, nvrtc);
  return missing && `it lacks the ${NOUNS[missing.kind]} ${missing.name}, and ${installed} is complete`;
}

function firstMissing(context: Context, root: string, { major, source }: Hit): Piece | undefined {
  const isThere = (piece: Piece) =>
    probe(context, piece, { root, source }).some((hit) => (hit.major ?? major) === major);
  return TOOLCHAIN.map(([kind, name]) => pieceNamed(kind, name)).find((piece) => !isThere(piece));
}
