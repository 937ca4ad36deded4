import { activeMajor } from "../backend/backend.ts";
import { pathfinder } from "../backend/packages.ts";
import { builtin } from "../platform/builtin.ts";

type Sets = readonly (readonly [RegExp, string])[];

const SETS: Sets = [
  [/^(cuda|cub|thrust|nv)\//, "cccl"],
  [/^crt\//, "crt"],
  [/^(cuda|cooperative_groups|mma|vector_|cuComplex)/, "cudart"],
];

/** The libraries' headers that have device code. */
const SEPARATE_SETS: Sets = [
  [/^curand[._]/, "curand"],
  [/^cufft_device\./, "cufft"],
  [/^nccl_device[./]/, "nccl"],
  [/^nvshmemx?\./, "nvshmem"],
  [/^(cutlass|cute)\//, "cutlass"],
];

/** Pathfinder's name for the set of NVIDIA's headers that has this one. */
export function headerSetOf(header: string, sets: Sets = [...SETS, ...SEPARATE_SETS]): string | undefined {
  return sets.find(([pattern]) => pattern.test(header))?.[1];
}

/** The folder of a header of NVIDIA's that is installed apart from the compiler's. */
export function separateFolderOf(header: string): string | undefined {
  const set = headerSetOf(header, SEPARATE_SETS);
  const found = set === undefined ? undefined : pathfinder().findHeaders(set, { major: activeMajor() });
  return found && pathfinder().shortPath(found.path);
}

/** Whether a file is in one of the toolkit's folders. */
export function toolkitTest(roots: readonly string[]): (file: string) => boolean {
  const { join, normalize, sep } = builtin("node:path");
  const prefixes = roots.map((root) => join(root, sep));
  return (file) => prefixes.some((prefix) => normalize(file).startsWith(prefix));
}

/** The file that an `#include` finds in those folders. */
export function findInToolkit(roots: readonly string[], header: string): string | undefined {
  const paths = roots.map((root) => builtin("node:path").resolve(root, header));
  const { existsSync, statSync } = builtin("node:fs");
  return paths.find((path) => existsSync(path) && statSync(path).isFile());
}
