import { join } from "node:path";
import { publicExports, root } from "../lib/workspace.ts";

export const umbrella = join(root, "packages/python-meta");

/** The packages that the umbrella offers, and the subpath under which each appears. */
const PREFIXES = {
  core: ".",
  kernels: "./kernels",
  array: "./array",
  profiler: "./profiler",
  pathfinder: "./pathfinder",
  emulator: "./emulator",
  "bindings-12": "./bindings-12",
  "bindings-13": "./bindings-13",
};

/** Each subpath of the umbrella but its main one, such as `bindings-13/driver`, with the module that it re-exports. */
export function subpaths(): [subpath: string, specifier: string][] {
  return Object.entries(PREFIXES)
    .flatMap(([folder, prefix]) =>
      publicExports(join(root, "packages", folder)).map(({ subpath, specifier }): [string, string] => [
        (prefix + subpath).slice(2),
        specifier,
      ]),
    )
    .filter(([subpath]) => subpath !== "");
}
