// For cuda-node's own packages, and no part of the public API. It holds the public functions too, so
// that those packages load one file.
import { Context } from "./context.ts";
import { homeFolder } from "./places/home.ts";

export { listNames } from "./catalogue/index.ts";
export * from "./find.ts";
export { LibraryNotFoundError } from "./report.ts";
export type * from "./types.ts";
export { shortPath } from "./windows.ts";

/** The folder that `cuda-node install` fills. Undefined when the environment names no home for the user. */
export function findHome(): string | undefined {
  return homeFolder(new Context());
}
