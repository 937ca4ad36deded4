import type { Function as FunctionNode } from "acorn";
import { Refusal } from "../text/refusal.ts";
import type { Callable, Place, Value } from "../values/value.ts";
import { type Facts, meet } from "./facts.ts";
import type { Pass } from "./pass.ts";

export class Scope {
  readonly #parent: Scope | undefined;
  /** Whether the scopes around it belong to another function. */
  readonly #isOutermost: boolean;
  readonly #places = new Map<string, Place>();

  constructor(parent: Scope | undefined, isOutermost = false) {
    this.#parent = parent;
    this.#isOutermost = isOutermost;
  }

  declare(name: string, place: Place): void {
    this.#places.set(name, place);
  }

  get size(): number {
    return this.#places.size;
  }

  /** Forgets what was declared after it had this size. */
  rewind(size: number): void {
    for (const name of [...this.#places.keys()].slice(size)) this.#places.delete(name);
  }

  own(name: string): Place | undefined {
    return this.#places.get(name);
  }

  find(name: string): Place | undefined {
    const own = this.#places.get(name);
    if (own !== undefined) return own;
    const outer = this.#parent?.find(name);
    if (outer === undefined || !this.#isOutermost) return outer;
    const closure = new Refusal(
      `This would be a closure over \`${name}\`, and a kernel has none. Pass it as an argument.`,
    );
    const value = outer.read();
    const isFixed =
      value.is === "callable" ||
      value.is === "host" ||
      (value.is === "scalar" && value.constant !== undefined);
    if (!isFixed) throw closure;
    return {
      read: () => value,
      write() {
        throw closure;
      },
    };
  }
}

/** A point that `break`, `continue` or `return` goes to. */
export class Label {
  readonly #pass: Pass;
  readonly #hint: string;
  #name: string | undefined;
  /** What holds on every way that leads there. */
  facts: Facts | undefined = undefined;

  constructor(pass: Pass, hint: string) {
    this.#pass = pass;
    this.#hint = hint;
  }

  get isUsed(): boolean {
    return this.#name !== undefined;
  }

  get goto(): string {
    this.#name ??= this.#pass.name(this.#hint);
    return `goto ${this.#name};`;
  }

  /** Notes that control can come here from the current point. */
  reach(facts = this.#pass.facts): void {
    this.facts = meet(this.facts, facts);
  }

  /** Writes the label. C++ cannot jump past a declaration, so what precedes it must be in a block. */
  place(): void {
    if (this.#name !== undefined) this.#pass.emit(`${this.#name}:;`);
    this.#pass.facts = meet(this.#pass.facts, this.facts);
  }
}

/** A statement that can be left early. */
export interface Target {
  readonly kind: "loop" | "switch" | "labelled";
  readonly names: readonly string[];
  readonly end: Label;
  readonly next?: Label;
}

/** One call of a function of the user's. Calls are written out in place. */
export interface Frame {
  readonly pass: Pass;
  scope: Scope;
  readonly targets: Target[];
  /** Whether the caller looks at the result. */
  readonly isUsed: boolean;
  /** Leaves the function. */
  leave(value: Value): void;
  /** A function that is written inside this one. */
  inner(node: FunctionNode): Callable;
  /** Calls a function of JavaScript's, or one from `uses`. */
  callHost(fn: unknown, args: readonly Value[], isUsed: boolean): Value;
}
