import { type Js, js } from "./js.ts";

/** One of a routine's registers, and what the first translation learns of its uses. */
export class Register {
  readonly bits: number;
  /** The variables that hold it: one for each 32 bits, or just the first if it holds a float. */
  words: readonly Js[];
  /** The first and last instruction that name it. */
  readonly first: number;
  last: number;
  /** Whether its variable has the number, where others have the bits. */
  holdsFloat = false;
  /** For the race checks: the register that has the doubt of its value, and whether it is such a one. */
  doubt: Register | undefined = undefined;
  holdsDoubt = false;
  /** Whether floating-point arithmetic reads or writes it. */
  inArithmetic = false;
  /** Whether it may be given any bits, and whether any instruction can tell one NaN in it from another. */
  takesBits = false;
  showsBits = false;
  /** The registers that are copied into it, and those that it is copied into. */
  readonly sources: Register[] = [];
  readonly copies: Register[] = [];

  constructor(bits: number, serial: number, index: number) {
    const words: Js[] = [];
    for (let at = 0; 32 * at < bits; at++) words.push(js`r${4 * serial + at}`);
    this.bits = bits;
    this.words = words;
    this.first = index;
    this.last = index;
  }
}

/**
 * Turning bits into a number and back is slow, but a number does not keep a NaN's payload. So a register
 * holds a number if its NaNs all come from arithmetic, or all go to arithmetic.
 */
export function chooseFloats(registers: readonly Register[]): void {
  const spread = (mark: "takesBits" | "showsBits" | "inArithmetic", next: (from: Register) => Register[]) => {
    const marked = new Set(registers.filter((each) => each[mark]));
    for (const register of marked) for (const other of next(register)) marked.add(other);
    for (const register of marked) register[mark] = true;
  };
  spread("takesBits", ({ copies }) => copies);
  spread("showsBits", ({ sources }) => sources);
  spread("inArithmetic", ({ sources, copies }) => [...sources, ...copies]);
  for (const register of registers) {
    register.holdsFloat = register.inArithmetic && !(register.takesBits && register.showsBits);
    if (register.holdsFloat) register.words = register.words.slice(0, 1);
  }
}

/** The words of a value, with what is known of it as a float of that width. */
export type Value = readonly Js[] & {
  /** A quicker way to the number than through the words. */
  readonly number?: () => Js;
  /** The registers that it is a copy of. If it has this list, it has no NaN with a payload but theirs. */
  readonly from?: readonly Register[];
  readonly isComputed?: boolean;
};

export function annotated(words: readonly Js[], known: Omit<Value, keyof Js[]>): Value {
  const value: Js[] & { -readonly [Key in keyof typeof known]: (typeof known)[Key] } = words.slice();
  // Always in this order, so that all values have one shape.
  value.number = known.number;
  value.from = known.from;
  value.isComputed = known.isComputed;
  return value;
}
