// What is known of variables at one point of a function. At a point that cannot be reached it is `undefined`.
import { overlap } from "../values/range.ts";
import { isRanged, join, type ScalarType } from "../values/types.ts";
import type { Bounds } from "../values/value.ts";

/** The fact that a variable may not have been assigned. */
export const UNSET = "unset";
/** The fact that it has been, where nothing else is known. */
export const SET = "set";

type Fact = ScalarType | typeof UNSET | typeof SET;

/** The bits of a name's number lead to its fact. A node never changes, so copies share all in which they agree. */
type Tree = readonly [even: Tree, odd: Tree, fact: Fact | undefined] | undefined;

function withFact(tree: Tree, number: number, fact: Fact): Tree {
  const [even, odd, own] = tree ?? [];
  if (number === 1) return [even, odd, fact];
  return number & 1
    ? [even, withFact(odd, number >> 1, fact), own]
    : [withFact(even, number >> 1, fact), odd, own];
}

function either(a: Fact | undefined, b: Fact | undefined): Fact | undefined {
  if (a === b || a === UNSET || b === UNSET) return a === UNSET ? a : b;
  return typeof a === "object" && typeof b === "object" ? join(a, b) : a && b && SET;
}

function common(a: Tree, b: Tree): Tree {
  return a === b ? a : a && b && [common(a[0], b[0]), common(a[1], b[1]), either(a[2], b[2])];
}

export class Facts {
  readonly #numbers: Map<unknown, number>;
  #tree: Tree;

  constructor(numbers = new Map<unknown, number>(), tree?: Tree) {
    this.#numbers = numbers;
    this.#tree = tree;
  }

  get(name: string | object): Fact | undefined {
    let [tree, number] = [this.#tree, this.#numbers.get(name) ?? 0];
    for (; number > 1; number >>= 1) tree = tree?.[(number & 1) as 0 | 1];
    return number === 1 ? tree?.[2] : undefined;
  }

  rangeOf(name: string): ScalarType | undefined {
    const fact = this.get(name);
    return typeof fact === "object" ? fact : undefined;
  }

  set(name: string | object, fact: Fact): void {
    const number = this.#numbers.get(name) ?? this.#numbers.size + 1;
    this.#numbers.set(name, number);
    this.#tree = withFact(this.#tree, number, fact);
  }

  /** A copy of what holds both here and there. */
  meet(other: Facts): Facts {
    return new Facts(this.#numbers, common(this.#tree, other.#tree));
  }
}

/** A copy of what holds where two ways meet. */
export function meet(a: Facts | undefined, b: Facts | undefined): Facts | undefined {
  return a?.meet(b ?? a) ?? b?.meet(b);
}

/** A copy, for the code that runs under a condition. */
export function assuming(facts: Facts | undefined, bounds: Bounds = []): Facts | undefined {
  const copy = meet(facts, facts);
  for (const [name, type] of bounds) {
    const old = copy?.get(name);
    const isKnown = typeof old === "object" && isRanged(old) && isRanged(type);
    copy?.set(name, isKnown ? { ...type, ...overlap(type, old) } : type);
  }
  return copy;
}
