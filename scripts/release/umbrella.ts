import { join } from "node:path";
import { readManifest, root } from "../lib/workspace.ts";

export const umbrella = join(root, "packages/python-meta");

/** The packages that the umbrella offers, and the subpath under which each appears. */
const PREFIXES = {
  core: ".",
  pathfinder: "./pathfinder",
  emulator: "./emulator",
  "bindings-12": "./bindings-12",
  "bindings-13": "./bindings-13",
};

/** Each subpath of the umbrella but its main one, such as `bindings-13/driver`, with the module that it re-exports. */
export function subpaths(): [subpath: string, specifier: string][] {
  return Object.entries(PREFIXES)
    .flatMap(([folder, prefix]) => {
      const { name, exports = {} } = readManifest(join(root, "packages", folder));
      return Object.keys(exports)
        .filter((key) => !/package\.json|internal/.test(key))
        .map((key): [string, string] => [`${prefix}${key.slice(1)}`.slice(2), `${name}${key.slice(1)}`]);
    })
    .filter(([subpath]) => subpath !== "");
}
