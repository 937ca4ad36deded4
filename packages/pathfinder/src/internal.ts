// For cuda-node's own packages, and no part of the public API. It holds the public functions too, so
// that those packages load one file.
import { type Product, productsFor } from "./catalogue/products.ts";
import { Context, type Mistake } from "./context.ts";
import { installations } from "./installations.ts";
import { homeFolder } from "./places/home.ts";
import { typedFolder } from "./places/typed-paths.ts";
import type { Installation } from "./types.ts";

export { listNames } from "./catalogue/index.ts";
export { PRODUCTS, type Product, type ProductName } from "./catalogue/products.ts";
export * from "./find.ts";
export { LibraryNotFoundError } from "./report.ts";
export type * from "./types.ts";
export { shortPath } from "./windows.ts";

/** The folder that `cuda-node install` fills. Undefined when the environment names no home for the user. */
export function findHome(): string | undefined {
  return orMistake(homeFolder);
}

/** The one folder that a variable names, however it was typed. Undefined when it is unset. */
export function folderInVariable(name: string): string | undefined {
  return orMistake((context) => typedFolder(context, name));
}

/** What `cuda-node install` must fetch for these names on this machine, in order. */
export function findProducts(names: readonly string[], major: number): Product[] {
  return productsFor(new Context(), names, major);
}

/** Every installation in sight, and what the search for them found to be set up wrongly. */
export function survey(): { found: Installation[]; mistakes: Mistake[] } {
  const context = new Context();
  return { found: installations(context), mistakes: [...context.mistakes.values()] };
}

/** A search can go on past a mistake, but nothing may be written to a folder that the user did not mean. */
function orMistake(find: (context: Context) => string | undefined): string | undefined {
  const context = new Context();
  const folder = find(context);
  const [mistake] = context.mistakes.values();
  if (mistake) throw new TypeError(`${mistake.path}: ${mistake.reason}. ${mistake.fix}`);
  return folder;
}
