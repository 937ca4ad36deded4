import type { ScalarType } from "../values/types.ts";
import type { Aggregate, History } from "../values/value.ts";

/**
 * What earlier passes have learnt of one variable, object, loop or call. A function is translated again until a pass
 * learns nothing, and only that pass's code is kept.
 */
export class Memo implements History {
  isAssigned = false;
  isCopied = false;
  isChanged = false;
  /** For a variable, all that it is assigned: a scalar's type, or an aggregate's shape and keys. */
  type: ScalarType | undefined = undefined;
  layout: { readonly shape: Aggregate["shape"]; readonly keys: readonly string[] } | undefined = undefined;
  /** Its C++ name in the latest pass. */
  name = "";
  /** For a loop, the variables that are assigned in it, each with what it may be after a turn. */
  readonly assigned = new Set<Memo>();
  readonly carried = new Map<Memo, ScalarType>();
  /** How often each of those has been bounded by the number of turns. */
  readonly bounded = new Map<Memo, number>();
  /** For a `?:` of objects, the first pass that met it. */
  firstPass: object | undefined = undefined;
  /** For what uses an `Either`, whether all threads must run the same copy of it. */
  isTogether = false;
  readonly #children = new Map<unknown, Memo>();

  child(key: unknown): Memo {
    const found = this.#children.get(key) ?? new Memo();
    this.#children.set(key, found);
    return found;
  }
}
