import type { AnyNode } from "acorn";
import type { Location } from "../text/origin.ts";
import { Refusal } from "../text/refusal.ts";
import type { UserFunction } from "../text/user-function.ts";
import type { Range } from "../values/range.ts";
import { bare, named, narrowed, scalar } from "../values/scalars.ts";
import { cppOf, integerCpp, type ScalarType, type WholeType } from "../values/types.ts";
import type { Bounds, Form, History, Scalar } from "../values/value.ts";
import { Facts } from "./facts.ts";
import { type Check, type Copied, checkMark, type Line } from "./lines.ts";
import type { Memo } from "./memo.ts";

export interface Settings {
  /** Whether accesses are checked. */
  readonly checks: boolean;
  /** Whether products must stay apart from sums even though the compiler may contract them. */
  readonly isolatesProducts?: boolean;
}

/** An index, or a bound on one. A low one must not be negative, and a high one must be below the length. */
export interface Extreme {
  readonly form: Form;
  readonly side: "low" | "high" | "both";
}

/** A check that each of the indices is in range. */
export interface IndexCheck {
  readonly number: number;
  readonly indices: readonly Extreme[];
  readonly length: Form;
}

/** A loop that is being translated. */
export interface OpenLoop {
  readonly memo: Memo;
  /** The checks that are in it and in no inner loop. */
  readonly checks: IndexCheck[];
  /** The inner loops that have a copy without checks, each with the checks that it makes instead. */
  readonly inner: { readonly line: Copied; readonly checks: readonly IndexCheck[] }[];
  /** How deep the copies inside it nest. */
  height: number;
  /** How far one turn can move each variable that it assigns. */
  readonly drifts: Map<Memo, Range>;
}

/** Lines whose declarations can be seen only while they are being written. */
export interface OpenBlock {
  isOpen: boolean;
}

export interface Assignment {
  readonly memo: Memo;
  readonly value: Scalar;
  readonly line: Line;
}

/** A piece of code of the user's. */
export interface Site {
  readonly owner: UserFunction;
  readonly node: AnyNode;
  /** The call that led to it. */
  readonly caller: Site | undefined;
}

export function locationOf(site: Site): Location | undefined {
  return site.owner.locate(site.node) ?? (site.caller ? locationOf(site.caller) : site.owner.origin.call);
}

/** What all the passes over one function share. */
export interface Progress {
  /** How many things have been learnt. */
  lessons: number;
  steps: number;
  /** The largest that a pass has been. */
  size: number;
  readonly helpers: Map<unknown, UserFunction>;
}

type Choice = NonNullable<Scalar["choice"]>;

const MOST_SIZE = 400_000;
const MOST_TRIES = 20;
const MOST_DEPTH = 400;
const LONGEST_NAME = 200;

/** One pass over a function, and the code that it has written so far. */
export class Pass {
  readonly settings: Settings;
  readonly progress: Progress;
  site: Site;
  /** The memo of the call that is being translated. */
  memo: Memo;
  facts: Facts | undefined = new Facts();
  /** The steps that it has taken, but for those of loops that were translated again. */
  size = 0;
  lines: Line[] = [];
  block: OpenBlock = { isOpen: true };
  /** Declarations for the start of the function. */
  readonly opening: Line[] = [];
  /** More of them, by their names, which are left out if the code has no use for them. */
  readonly optional = new Map<string, string>();
  /** The statement that ends the C++ function. */
  exit = "return;";
  /** The elements that were read and then had a field assigned, and those that were stored again. */
  readonly changedCopies = new Map<History, Site>();
  readonly storedCopies = new Set<History>();
  /** C++ definitions that are particular to this function. */
  readonly library: Record<string, string> = {};
  readonly messages: string[] = [];
  readonly checks: Check[] = [];
  /** The lengths among the kernel's parameters, which a failed check need not keep, and those that checks name by their places. */
  readonly lastingLengths = new Set<string>();
  readonly lengths: string[] = [];
  /** What whole numbers have been divided by. */
  readonly divisors: Form[] = [];
  readonly loops: OpenLoop[] = [];
  /** Every assignment so far. */
  readonly assignments: Assignment[] = [];
  /** The bytes of each array that it has made. */
  readonly allocated = { shared: new Map<Memo, number>(), local: new Map<Memo, number>() };
  /** How many barriers and warp operations, and how many loops, it has met. */
  collectives = 0;
  loopCount = 0;
  /** How many writes to memory or the output, and how many calls of `shared` and `local`. */
  effects = 0;
  allocations = 0;
  /** How many floats it has rounded to whole ones, and how many it has taken as indices. */
  roundings = 0;
  realIndices = 0;
  /** While rounded floats are taken for integers, the jump to the copy in which they are not, unless it is too late. */
  guess: { retreat(): string | undefined } | undefined;
  /** Each name's place among them all. */
  readonly names = new Map<string, number>();
  readonly mutableNames = new Map<string, Memo>();
  /** How often each variable may have changed so far. */
  readonly #versions = new Map<string, number>();
  #depth = 0;
  readonly #counts = new Map<string, number>();

  constructor(settings: Settings, progress: Progress, site: Site, memo: Memo) {
    this.settings = settings;
    this.progress = progress;
    this.site = site;
    this.memo = memo;
  }

  /** The memo of the code that is being translated, in this call. */
  get here(): Memo {
    return this.memo.child(this.site.node);
  }

  /** Runs `translate` for a piece of the current function. If that throws, `site` stays where it did. */
  at<T>(node: AnyNode, translate: () => T): T {
    const outer = this.site;
    this.site = { owner: outer.owner, node, caller: outer.caller };
    this.step();
    if (++this.#depth > MOST_DEPTH) throw new Refusal("The function nests too deeply. Give its parts names.");
    const result = translate();
    this.#depth--;
    this.site = outer;
    return result;
  }

  step(count = 1): void {
    const { progress } = this;
    this.size += count;
    progress.steps += count;
    progress.size = Math.max(progress.size, this.size);
    if (progress.steps > MOST_SIZE + MOST_TRIES * progress.size) {
      throw new Refusal(
        "The types of this function's variables take too long to settle. Start each from a value of its last type, such as t.f32(0) or t.f64(0).",
      );
    }
    if (this.size > MOST_SIZE)
      throw new Refusal(
        "The function is too large once its helpers are written out. Call them from loops, or split it.",
      );
  }

  /** Notes that code which has been written assumed too much. */
  learn(): void {
    this.progress.lessons++;
  }

  /** A new C++ name. Its underscore keeps it apart from keywords, macros and built-in names. */
  name(hint: string): string {
    const stem = hint
      .replace(/^[^A-Za-z]+|[^A-Za-z\d]/g, "")
      .slice(0, 40)
      .replace(/^(cn)?$/, "v");
    let [count, name] = [this.#counts.get(stem) ?? 0, ""];
    do name = `${stem}_${++count > 1 ? count : ""}`;
    while (this.names.has(name));
    this.#counts.set(stem, count);
    this.names.set(name, this.names.size);
    return name;
  }

  /** Notes that a variable has a new value, to which nothing known of sums and products with it applies. */
  change(name: string): void {
    this.#versions.set(name, (this.#versions.get(name) ?? 0) + 1);
  }

  /** A name for the facts of a sum or a product, which is the same until one of its variables changes. */
  nameOf(a: Scalar, sign: string, b: Scalar): string | undefined {
    const parts = [a, b].map(({ name, constant }) =>
      name === undefined ? constant : `${name}@${this.#versions.get(name) ?? ""}`,
    );
    const name = `(${parts.join(sign)})`;
    return parts.includes(undefined) || name.length > LONGEST_NAME ? undefined : name;
  }

  emit(text: string, spare?: string): void {
    this.step();
    this.lines.push({ text, location: locationOf(this.site), spare });
  }

  emitBlock(text: string, body: readonly Line[], otherwise?: readonly Line[]): void {
    this.lines.push({ text, body, otherwise, location: locationOf(this.site) });
  }

  emitAll(lines: readonly Line[]): void {
    for (const line of lines) this.lines.push(line);
  }

  /** Runs `write`, and gives the lines that it wrote instead of keeping them. They may go in a block, unless `isFlat`. */
  capture<T>(write: () => T, isFlat = false): [lines: Line[], result: T] {
    const { lines, block } = this;
    const own: Line[] = [];
    this.lines = own;
    if (!isFlat) this.block = { isOpen: true };
    const result = write();
    if (!isFlat) this.block.isOpen = false;
    [this.lines, this.block] = [lines, block];
    return [own, result];
  }

  /** The value as it is now, in code that is short and may be used more than once, and later. */
  stable<T extends Scalar>(value: T, hint = "v", isSpare = false): T {
    if (value.isStable) return value;
    const choice = value.choice && this.#stableChoice(value.choice, hint);
    const name = this.name(hint);
    const cpp = cppOf(value.type);
    const isRounded =
      value.type.kind === "whole" && value.rough !== undefined && value.rough !== value.integer;
    const type = value.type.kind === "address" ? `${cpp} const` : `const ${cpp}`;
    this.emit(`${type} ${name} = ${bare(value.code)};`, isRounded || isSpare ? name : undefined);
    const rough = isRounded ? this.name(hint) : undefined;
    if (rough)
      this.emit(
        `const ${integerCpp(value.type as WholeType)} ${rough} = ${bare(value.rough as string)};`,
        rough,
      );
    const own = named(value.type, name);
    const form = own.form && { ...own.form, definition: value.form };
    const implies = value.implies?.map((bounds) => this.lasting(bounds)) as Scalar["implies"];
    return { ...own, form, choice, implies, rough } as T;
  }

  /** Each side is worked out only where it is chosen: elsewhere it might divide by zero, which C++ assumes that nothing does. */
  #stableChoice([given, ...sides]: Choice, hint: string, guard = ""): Choice {
    const guarded = (part: Scalar, test: string): Scalar => {
      if (part.isStable) return part;
      const choice = part.choice && this.#stableChoice(part.choice, hint, `${test} && `);
      const code = `(${test} ? ${part.code} : (${cppOf(part.type)})0)`;
      return { ...this.stable(scalar(part.type, code), hint), choice };
    };
    const test = guard === "" ? this.stable(given, hint) : guarded(given, `${guard}true`);
    return [test, guarded(sides[0], `${guard}${test.code}`), guarded(sides[1], `${guard}!${test.code}`)];
  }

  /** The bounds that no assignment can undo. */
  lasting(bounds: Bounds): Bounds {
    return bounds.filter(([name]) => !this.mutableNames.has(name));
  }

  /** The value with what is known of it at this point. */
  refine(value: Scalar): Scalar {
    const known = value.name === undefined ? undefined : this.rangeOf(value.name);
    return known === undefined ? value : narrowed(value, known);
  }

  rangeOf(name: string): ScalarType | undefined {
    return this.facts?.rangeOf(name);
  }

  /** The number of a message about the code that is being translated. It may have `{1}` and `{2}`. */
  message(...texts: string[]): number {
    const location = locationOf(this.site);
    const place = `${this.site.owner.codeOf(this.site.node)}${location ? ` at ${location.file}:${location.line}` : ""}`;
    // Core would fill in a `{1}` of the user's too.
    const shown = place.replace(/\{(?=\d)/g, "{ ");
    return this.messages.push(...texts.map((text) => `${text}, in ${shown}.`)) - texts.length;
  }

  /** Code that is true if `test` is, and otherwise fails the launch with a message and perhaps an index and a length. */
  check(test: string, message: string | number, index = "0", length?: Scalar, name?: string): string {
    const given = `${test}, ${message}, ${index}`;
    let report = `checks.pass(${given})`;
    if (length?.name !== undefined && this.lastingLengths.has(length.name)) {
      if (!this.lengths.includes(length.name)) this.lengths.push(length.name);
      report = `checks.pass<${this.lengths.indexOf(length.name)}>(${given})`;
    } else if (length !== undefined) report = `checks.passBelow(${given}, ${length.code})`;
    return checkMark(this.checks.push({ test, report, name }) - 1);
  }
}
