import { type FieldType, pointer } from "@cuda-node/core";
import type { Library, NumberType } from "@cuda-node/kernels/internal";
import type { Node } from "../graph/node.ts";
import type { Form, Name } from "./form.ts";

/** Where a kernel's argument comes from. A slot is a node's place in the plan's list. */
export type Argument =
  | { readonly from: "block" | "constant" | "offset"; readonly slot: number }
  | { readonly from: "plan"; readonly value: number | bigint }
  | { readonly from: "scratch"; readonly value: number }
  | { readonly from: "counters" };

export interface Parameter {
  readonly declaration: string;
  readonly type: FieldType;
  readonly argument: Argument;
}

/** Strides and divisors up to this are written into the code. Larger ones, and all sizes and offsets, are arguments. */
const MOST_LITERAL = 32;

export const READ = pointer("void", { const: true });
export const WRITTEN = pointer("void");

/** The parameters and the body of a kernel that is being written. `I` is its type of index. */
export class Code {
  /** Whether indices have 64 bits. */
  readonly wide: boolean;
  readonly parameters: Parameter[] = [];
  readonly libraries = new Set<Library>();
  /** The messages of the faults that it can raise. */
  readonly faults: string[] = [];
  /** The lines of the body, and of each loop that is open. */
  readonly #scopes: string[][] = [[]];
  readonly #names = new Map<string, Name>();
  #count = 0;

  constructor(wide: boolean) {
    this.wide = wide;
  }

  get body(): string {
    return this.#scopes[0].map((line) => `  ${line}\n`).join("");
  }

  /** A value, declared once and outside every loop that it does not depend on. */
  define(type: string, text: string, uses: readonly Name[]): Name {
    return this.#once(`${type} ${text}`, () => {
      const name = { text: this.fresh("v"), depth: Math.max(0, ...uses.map((use) => use.depth)) };
      this.#scopes[name.depth].push(`const ${type} ${name.text} = ${text};`);
      return name;
    });
  }

  fresh(prefix: string): string {
    return prefix + this.#count++;
  }

  statement(text: string): void {
    (this.#scopes.at(-1) as string[]).push(text);
  }

  /** A loop of an index from `first` by `step` while it is below `end`. */
  loop(first: string, end: string, step: string, fill: (index: Name) => void): void {
    const text = this.fresh("i");
    fill({ text, depth: this.#scopes.push([]) - 1 });
    const lines = this.#scopes.pop() as string[];
    this.statement("#pragma unroll 1");
    this.statement(`for (I ${text} = ${first}; ${text} < ${end}; ${text} += ${step}) {`);
    for (const line of lines) this.statement(`  ${line}`);
    this.statement("}");
  }

  /** A parameter. Those with the same key are one. */
  parameter(key: string, cpp: string, type: FieldType, argument: Argument): Name {
    return this.#once(key, () => {
      const text = key[0] + this.parameters.length;
      this.parameters.push({ declaration: `${cpp} ${text}`, type, argument });
      return { text, depth: 0 };
    });
  }

  memory(node: Node, written: boolean): Name {
    const cpp = `${written ? "" : "const "}${node.type.element}* __restrict__`;
    const key = `${written ? "y" : "x"}${node.slot}`;
    return this.parameter(key, cpp, written ? WRITTEN : READ, { from: "block", slot: node.slot });
  }

  constant({ type, slot }: { type: NumberType; slot: number }): Name {
    return this.parameter(`c${slot}`, type.value, type.isSmallFloat ? "f32" : type.name, {
      from: "constant",
      slot,
    });
  }

  offset({ slot }: Node): Name {
    return this.parameter(`o${slot}`, "I", this.wide ? "u64" : "u32", { from: "offset", slot });
  }

  /** A number of the plan as an argument. Equal ones share a parameter only if they have the same role. */
  number(role: string, value: number | bigint): string {
    // Indices wrap, so adding a negative number's bits subtracts.
    const bits = BigInt.asUintN(this.wide ? 64 : 32, BigInt(value));
    const argument = { from: "plan", value: bits < 2 ** 53 ? Number(bits) : bits } as const;
    return this.parameter(`${role} ${bits}`, "I", this.wide ? "u64" : "u32", argument).text;
  }

  factor(value: number): string {
    return Math.abs(value) <= MOST_LITERAL ? `${value}` : this.number("stride", value);
  }

  index({ terms, constant }: Form): Name {
    const parts = terms
      .filter(([variable]) => variable.lane?.number !== 0)
      .map(([{ text }, factor]) => (factor === 1 ? text : `${text} * ${this.factor(factor)}`));
    if (constant !== 0) parts.push(this.number("base", constant));
    const uses = terms.map(([variable]) => variable);
    return parts.length === 1 && parts[0] === uses[0]?.text && !uses[0].lane
      ? uses[0]
      : this.define("I", parts.join(" + ") || "0", uses);
  }

  /** The quotient of an index below half of the range of `I`. `small` lets a small divisor be written out. */
  divide(index: Name, divisor: number, small: boolean): Name {
    if (small && divisor <= MOST_LITERAL) return this.define("I", `${index.text} / ${divisor}`, [index]);
    const bits = BigInt(BigInt(divisor - 1).toString(2).length);
    const magic = (((1n << bits) - BigInt(divisor)) << (this.wide ? 64n : 32n)) / BigInt(divisor) + 1n;
    const [times, by] = [this.number(`magic ${divisor}`, magic), this.number(`right ${divisor}`, bits)];
    const high = `${this.wide ? "__umul64hi" : "__umulhi"}(${index.text}, ${times})`;
    return this.define("I", `(${high} + ${index.text}) >> ${by}`, [index]);
  }

  /** A `cn_fault` that reports the first of the messages. */
  fault(messages: readonly string[]): string {
    const create = (): Name => {
      const first = this.faults.push(...messages) - messages.length + 1;
      return { text: `cn_fault{status, ${first}}`, depth: 0 };
    };
    return this.#once(`fault ${messages.join("\n")}`, create).text;
  }

  #once(key: string, create: () => Name): Name {
    const name = this.#names.get(key) ?? create();
    this.#names.set(key, name);
    return name;
  }
}

/** A template's code with these names for `$0`, `$1` and so on. */
export function fillIn(template: string, names: readonly Name[]): string {
  return template.replace(/\$(\d+)/g, (_, index) => names[index].text);
}
