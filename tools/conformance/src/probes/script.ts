import { createHash } from "node:crypto";
import type { CType } from "@cuda-node/generator/src/model.ts";
import type { Misuse } from "./misuse.ts";
import type { Path, Place } from "./place.ts";

/**
 * The twin of one of the marshalling layer's codecs. Where the codec moves bytes, the probe makes up a value and
 * writes the C statements that check it or supply it.
 */
export interface Probe {
  /** Its C type and size, for memory that C declares as `void`. */
  readonly type?: CType;
  readonly size?: number;
  /** The tags that select something inside it. */
  readonly tags?: readonly number[];
  /** Whether it is a number that an input may leave out. */
  readonly plain?: boolean;
  /** Settles numbers before its neighbours ask for them. */
  prepare?(place: Place, script: Script): void;
  /** Returns an input, and has C check it. */
  give(place: Place, script: Script): unknown;
  /** Has C check what the bindings set up when there is no input. */
  omit?(place: Place, script: Script): void;
  /** Has C supply an output, and returns what it must decode to. */
  answer(place: Place, script: Script): unknown;
}

/** Equals anything, in `toEqual`. */
export const ANYTHING = { asymmetricMatch: (): boolean => true };

/** Takes the alternatives of each choice in turn, across the calls of one library. */
export class Choices {
  readonly #taken = new Map<string, number>();
  readonly #open = new Set<string>();

  next<Option>(key: string, options: readonly Option[]): Option {
    const taken = this.#taken.get(key) ?? 0;
    this.#taken.set(key, taken + 1);
    if (taken + 1 < options.length) this.#open.add(key);
    else this.#open.delete(key);
    return options[taken % options.length];
  }

  /** The choices that have alternatives left. */
  get open(): string[] {
    return [...this.#open];
  }
}

/** One call: what C does in it, and what is known about its values so far. */
export class Script {
  /** C runs these in order: `first` and `negotiation` may return early. */
  readonly code = {
    first: [] as string[],
    checks: [] as string[],
    negotiation: [] as string[],
    answers: [] as string[],
  };
  readonly misuses: { readonly path: Path; readonly misuse: Misuse }[] = [];
  /** What else must hold after the call, each as what was seen and what was wanted. */
  readonly effects: (() => readonly [seen: unknown, wanted: unknown])[] = [];
  /** The counts and tags that several probes must agree on, by place. */
  readonly settled = new Map<string, number>();
  /** The places of counts that C may raise, and of pointers to the bindings' memory. */
  readonly negotiated = new Set<string>();
  readonly provided = new Set<string>();
  /** The paths at which `null` is no misuse. */
  readonly nullable = new Set<string>();
  readonly functionName: string;
  readonly borrows: boolean;
  readonly tooSmall: number;
  tag: number | undefined;
  readonly #choices: Choices;
  readonly #chosen = new Map<string, unknown>();
  #state: bigint;
  #muted = false;

  constructor(seed: string, call: { name: string; borrows: boolean }, tooSmall: number, choices: Choices) {
    this.#state = createHash("sha256").update(seed).digest().readBigUInt64LE();
    this.functionName = call.name;
    this.borrows = call.borrows;
    this.tooSmall = tooSmall;
    this.#choices = choices;
  }

  /** Random bits, the highest of them set. */
  bits(count: number): bigint {
    this.#state = BigInt.asUintN(64, this.#state * 6364136223846793005n + 1442695040888963407n);
    return (this.#state >> BigInt(64 - count)) | (1n << BigInt(count - 1));
  }

  seed(): number {
    return Number(this.bits(12));
  }

  /** One alternative of a choice called `key`. It stays the same for `subject` throughout the call. */
  choose<Option>(key: string, subject: Place | string, options: readonly Option[]): Option {
    const memo = `${key} ${subject}`;
    if (!this.#chosen.has(memo))
      this.#chosen.set(memo, this.#muted ? options[0] : this.#choices.next(key, options));
    return this.#chosen.get(memo) as Option;
  }

  /** The same for a choice that each function makes anew. */
  vary<Option>(what: string, options: readonly Option[]): Option {
    return this.choose(`${this.functionName} ${what}`, "", options);
  }

  /** Whether this call leaves out all that it can. */
  get sparse(): boolean {
    return this.vary("sparse", [false, true]);
  }

  settle(place: Place, otherwise: () => number): number {
    const value = this.settled.get(place.key) ?? otherwise();
    this.settled.set(place.key, value);
    return value;
  }

  check(statement: string): void {
    if (!this.#muted) this.code.checks.push(`${statement};`);
  }

  supply(statement: string): void {
    if (!this.#muted) this.code.answers.push(`${statement};`);
  }

  refuses({ path }: Place, ...misuses: Misuse[]): void {
    if (!this.#muted) this.misuses.push(...misuses.map((misuse) => ({ path, misuse })));
  }

  /** Visits an array's items. C sees to only the ends of a long one, which keeps its source short. */
  items(length: number, visit: (index: number) => unknown, middle = visit): unknown[] {
    const outer = this.#muted;
    const values = Array.from({ length }, (_, index) => {
      this.#muted = outer || (length > 32 && index > 0 && index < length - 1);
      return this.#muted ? middle(index) : visit(index);
    });
    this.#muted = outer;
    return values;
  }
}

function patternBytes(length: number, seed: number): Uint8Array {
  return Uint8Array.from({ length }, (_, index) => (index === 1 ? 0 : ((seed + 7 * index) % 251) + 1));
}

function patternText(length: number, seed: number): string {
  return Array.from({ length }, (_, index) => String.fromCharCode(97 + ((seed + index) % 26))).join("");
}

/** Bytes or text for C to find at `pointer`. */
export function givePattern(
  pointer: string,
  length: number,
  text: boolean,
  script: Script,
): string | Uint8Array {
  const seed = script.seed();
  script.check(`HOLDS(has_pattern(${pointer}, ${length}, ${Number(text)}, ${seed}))`);
  // An array that starts inside its buffer shows whether its offset is honoured.
  return text ? patternText(length, seed) : Uint8Array.of(0, 0, 0, ...patternBytes(length, seed)).subarray(3);
}

/** Bytes or text that C puts at `pointer`. */
export function answerPattern(
  pointer: string,
  length: number,
  text: boolean,
  script: Script,
): string | Uint8Array {
  const seed = script.seed();
  script.supply(`put_pattern(${pointer}, ${length}, ${Number(text)}, ${seed})`);
  return text ? patternText(length, seed) : patternBytes(length, seed);
}
