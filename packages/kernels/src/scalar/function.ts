import type { Library } from "./definitions.ts";
import type { NumberType } from "./types.ts";

/** A pure function of scalars, with the types of its arguments already fixed. */
export interface ScalarFunction {
  /** Different for each function, so that it can stand for one in a key. */
  readonly id: number;
  readonly name: string;
  readonly result: NumberType;
  /** About how many instructions it takes. */
  readonly cost: number;
  /**
   * A C++ expression, in which `$0`, `$1` and so on are the arguments. With `fault`, `$fault` is a
   * `cn_fault`, whose `raise(a, b)` reports that message.
   */
  readonly code: string;
  /** What the expression needs beyond the common definitions. */
  readonly library: Library | undefined;
  /**
   * The messages of the errors that it may raise, with `{1}` and `{2}` for two integers. `$fault` has the number of the
   * first, and the others follow. With a list, even an empty one, it is given only elements that exist.
   */
  readonly fault: readonly string[] | undefined;
}

let count = 0;
const NO_LIBRARY: Library = {};
const defined = new WeakMap<Library, Map<string, ScalarFunction>>();

/** The same arguments give the same function, so that its kernels are planned once. */
export function defineFunction(
  name: string,
  result: NumberType,
  code: string,
  { cost = 1, library, fault }: { cost?: number; library?: Library; fault?: string | readonly string[] } = {},
): ScalarFunction {
  let functions = defined.get(library ?? NO_LIBRARY);
  if (functions === undefined) {
    functions = new Map();
    defined.set(library ?? NO_LIBRARY, functions);
  }
  const key = `${name}\n${result.name}\n${code}\n${fault}`;
  let found = functions.get(key);
  if (found === undefined) {
    found = {
      id: count++,
      name,
      result,
      cost,
      code,
      library,
      fault: typeof fault === "string" ? [fault] : fault,
    };
    functions.set(key, found);
  }
  return found;
}
