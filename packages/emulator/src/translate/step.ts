import type { Js } from "./js.ts";
import type { Register } from "./registers.ts";

/** Where control goes after a step, if not simply to the next. */
export type Exit =
  /** To the step `target`, if there is no condition or it holds. */
  | { readonly kind: "jump"; target: number; readonly condition: Js | undefined }
  /** Back to the scheduler with `result`. After a pause the thread goes on with the next step. */
  | { readonly kind: "pause" | "stop"; readonly result: Js };

/** Code that runs without a break. Most instructions are one step. */
export interface Step {
  code: Js;
  readonly reads: Register[];
  readonly writes: Register[];
  /** The code runs only if this holds. */
  guard: Js | undefined;
  exit: Exit | undefined;
}

/** Whether the next step can come straight after this one. */
export function fallsThrough({ exit }: Step): boolean {
  return !exit || (exit.kind === "jump" && exit.condition !== undefined);
}
