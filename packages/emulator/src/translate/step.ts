import type { Access } from "../machine/races/watch.ts";
import type { Instruction } from "../ptx/syntax.ts";
import { type Js, js } from "./js.ts";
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

/** What an instruction does with memory. */
export interface Touch {
  readonly space: "global" | "shared" | "local" | "param" | undefined;
  readonly verb: Access["verb"];
  /** The register that has the address, unless it is a variable's. */
  readonly base: Register | undefined;
  /** Where it is among a kernel's parameters. */
  readonly parameter?: number;
  /** Whether it is in a parameter of a function that is not a kernel. */
  readonly isArgument?: boolean;
  /** Whether other threads may write the memory. */
  readonly isWatched?: boolean;
  readonly isStrong?: boolean;
}

/** A translated instruction. */
export interface Surveyed {
  readonly instruction: Instruction;
  readonly index: number;
  readonly name: string;
  readonly steps: readonly Step[];
  readonly touches: readonly Touch[];
  registerAt(at: number): Register | undefined;
}

export function newStep(exit?: Exit): Step {
  return { code: js``, reads: [], writes: [], guard: undefined, exit };
}

/** Whether the next step can come straight after this one. */
export function fallsThrough({ exit }: Step): boolean {
  return !exit || (exit.kind === "jump" && exit.condition !== undefined);
}
