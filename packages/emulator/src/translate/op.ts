import type { Location } from "../machine/errors.ts";
import { PtxError } from "../ptx/error.ts";
import { bitsOf } from "../ptx/operands.ts";
import {
  type Declaration,
  type Instruction,
  type Literal,
  lookUp,
  type Operand,
  type Registers,
} from "../ptx/syntax.ts";
import { doubleWord, literalValue, numberOf, singleBits } from "./bit-casts.ts";
import type { Builder } from "./builder.ts";
import { type Js, js, lines, type Words, ZERO } from "./js.ts";
import { addressWords, specialRegister } from "./names.ts";
import { annotated, type Register, type Value } from "./registers.ts";
import { type Exit, newStep, type Step, type Touch } from "./step.ts";
import { bitsIn, isSigned, isWide } from "./types.ts";
import { Unsupported } from "./unsupported.ts";

const CARRY: Registers = { kind: "registers", bits: 32 };

export type Translator = (op: Op) => void;
export type Translators = Readonly<Record<string, Translator>>;

/**
 * One instruction, while it is translated. A translator takes each modifier that it understands, and any that
 * is left over makes the instruction unsupported: none is ever ignored by accident.
 */
export class Op {
  readonly instruction: Instruction;
  /** Its place in the routine. */
  readonly index: number;
  readonly builder: Builder;
  readonly name: string;
  readonly modifiers: string[];
  /** Their jumps go to instructions, until the routine is put together. */
  readonly steps: Step[] = [];
  /** The registers that it reads only as floats, or only to copy them. */
  readonly passed: Register[] = [];
  readonly touches: Touch[] = [];
  hasGuessed = false;
  #temporaries = 0;

  constructor(instruction: Instruction, index: number, builder: Builder) {
    this.instruction = instruction;
    this.index = index;
    this.builder = builder;
    this.modifiers = instruction.opcode.split(".");
    this.name = this.modifiers.shift() as string;
  }

  /** Whether a second translation would give the same code. */
  get isFinal(): boolean {
    return (
      !this.hasGuessed &&
      this.steps.every(({ reads, writes }) => reads.every(isPlain) && writes.every(isPlain))
    );
  }

  get location(): Location {
    return this.builder.linkage.locationOf(this.instruction);
  }

  /** Takes the first modifier that is one of `choices`. */
  option<Choice extends string>(choices: readonly Choice[]): Choice | undefined {
    const modifiers = this.modifiers as Choice[];
    for (let at = 0; at < modifiers.length; at++)
      if (choices.includes(modifiers[at])) return modifiers.splice(at, 1)[0];
    return undefined;
  }

  flag(name: string): boolean {
    return this.option([name]) !== undefined;
  }

  choice<Choice extends string>(choices: readonly Choice[]): Choice {
    const found = this.option(choices);
    if (found === undefined) throw new Unsupported();
    return found;
  }

  /** Takes the modifier that is a key of `table`, and gives its value. */
  pick<Value>(table: Readonly<Record<string, Value>>): Value {
    return table[this.choice(Object.keys(table))];
  }

  /** Takes the modifiers that make no difference to a machine that does one thing at a time. */
  ignore(pattern: RegExp): void {
    for (const modifier of this.modifiers.filter((each) => pattern.test(each))) this.flag(modifier);
  }

  /** Call this after taking all modifiers, since one that is unknown may change the count. */
  expectOperands(least: number, most = least): void {
    const { length } = this.instruction.operands;
    if (this.modifiers.length > 0) throw new Unsupported();
    if (length < least || length > most) throw this.error(`takes ${least} operands, not ${length}`);
  }

  operand(at: number | Operand): Operand {
    const operand = typeof at === "number" ? this.instruction.operands[at] : at;
    if (!operand) throw this.error("has too few operands");
    return operand;
  }

  /** The items of a vector or pair, or else the operand alone. */
  items(at: number): readonly Operand[] {
    const operand = this.operand(at);
    return "items" in operand ? operand.items : [operand];
  }

  declarationOf(operand: Operand): Declaration | undefined {
    if (operand.kind !== "name") return undefined;
    operand.declaration ??= lookUp(this.instruction.scope, operand.name);
    return operand.declaration;
  }

  /** Reads an operand as `type`. A value narrower than a word is extended as its type says. */
  read(at: number | Operand, type: string): Value {
    const words = this.#wordsOf(this.operand(at), type);
    if ((type === "b128") !== (words.length === 4)) throw this.error("mixes 128-bit and narrower operands");
    if (32 * words.length === bitsIn(type)) return words;
    return isWide(type) ? [words[0], words[1] ?? ZERO] : [extend(words[0], type)];
  }

  /** Reads the operands after the destination, which must be all that there are. */
  sources(...types: string[]): Value[] {
    this.expectOperands(types.length + 1);
    return types.map((type, index) => this.read(index + 1, type));
  }

  /** Sets a register to a value of `type`. The expression for the high word may use `lo`, the low one. */
  write(at: number | Operand, type: string, given: Value): void {
    const operand = this.operand(at);
    if (operand.kind === "name" && operand.name === "_") return;
    const register = this.register(operand);
    const { bits, words } = register;
    if (bits < bitsIn(type) || (bits === 1) !== (type === "pred") || (bits === 128) !== (type === "b128")) {
      throw this.error(`cannot put a ${type} in a register of ${bits} bits`);
    }
    this.#step.writes.push(register);
    const isWhole = bits === bitsIn(type) && bits === 32 * given.length;
    if (!isWhole || !given.from) register.takesBits = true;
    else this.#noteCopy(given, register);
    if (register.holdsFloat && isWhole && given.number) {
      this.emit(js`${words[0]}=${given.number()};`);
      return;
    }
    const value = extend(js`(${given[0]})`, type);
    const top = isWide(type) ? given[1] : isSigned(type) ? js`lo>>31` : ZERO;
    if (register.holdsFloat) {
      // Both words come first, since either may need the scratch bytes.
      const held = this.holdWords(bits === 64 ? [value, top] : [value]);
      this.emit(js`${words[0]}=${numberOf(this.builder, held)};`);
    } else if (bits === 128) this.emit(lines(words.map((word, index) => js`${word}=(${given[index]})|0;`)));
    else if (bits === 1) this.emit(js`${words[0]}=${value}?1:0;`);
    else if (bits < 32) this.emit(js`${words[0]}=${value}&${2 ** bits - 1};`);
    else if (bits === 32) this.emit(js`${words[0]}=${value}|0;`);
    else this.emit(js`lo=${value}|0;${words[1]}=(${top})|0;${words[0]}=lo;`);
  }

  /** The variable of the carry flag. */
  carry(use: "reads" | "writes"): Js {
    const register = this.builder.register(CARRY, "", this.index);
    this.#step[use].push(register);
    return register.words[0];
  }

  /** Evaluates an expression now, into a variable that lasts for the rest of the step. */
  hold(value: Js): Js {
    const name = js`h${this.#temporaries++}`;
    this.emit(js`${name}=${value};`);
    return name;
  }

  /** Likewise for the words of an integer. */
  holdWords(words: Words): Words {
    return words.map((word, at) => this.hold(at === 0 ? js`lo=(${word})|0` : js`(${word})|0`));
  }

  call(helper: (...values: never[]) => unknown, ...values: readonly (Js | number | boolean)[]): Js {
    const list = values.map((value) => (typeof value === "string" ? value : js`${Number(value)}`));
    return js`${this.builder.constant(helper)}(${list})`;
  }

  /** Calls a helper that has a 64-bit result. */
  call64(helper: (...values: never[]) => number, ...values: readonly (Js | number | boolean)[]): Words {
    return [this.call(helper, ...values), this.builder.high];
  }

  emit(statement: Js): void {
    const step = this.#step;
    step.code = js`${step.code}${statement}`;
  }

  /** Ends the step. */
  exit(exit: Exit): void {
    this.#step.exit = exit;
  }

  /** Applies the guard, and notes which registers show their bits. */
  finish(): void {
    const { steps, instruction } = this;
    const first = steps[0] ?? this.#step;
    for (const { reads } of steps) for (const each of reads) each.showsBits ||= !this.passed.includes(each);
    if (!instruction.guard) return;
    const guard = this.register(instruction.guard);
    const condition = instruction.guard.negated ? js`${guard.words}===0` : js`${guard.words}!==0`;
    const { exit } = first;
    guard.showsBits = true;
    if (!exit) first.guard = condition;
    else if (exit.kind === "jump" && !exit.condition) first.exit = { ...exit, condition };
    else steps.unshift(newStep({ kind: "jump", target: this.index + 1, condition: js`!(${condition})` }));
    steps[0].reads.push(guard);
  }

  error(problem: string): PtxError {
    return new PtxError(this.instruction.line, `${this.instruction.opcode} ${problem}`);
  }

  get #step(): Step {
    const { steps } = this;
    if (steps.length === 0 || steps[steps.length - 1].exit) steps.push(newStep());
    return steps[steps.length - 1];
  }

  #noteCopy({ from = [], isComputed }: Value, target: Register): void {
    target.inArithmetic ||= isComputed === true;
    for (const source of from) {
      this.passed.push(source);
      target.sources.push(source);
      source.copies.push(target);
    }
  }

  #wordsOf(operand: Operand, type: string): Value {
    if (operand.kind === "integer" || operand.kind === "float") return constantOf(operand, type);
    if (operand.kind !== "name") throw this.error(`needs a register or a number, not a ${operand.kind}`);
    const declaration = this.declarationOf(operand);
    if (!declaration) {
      const special = specialRegister(this.builder, operand.name);
      if (special) return special;
      throw this.error(`uses ${operand.name}, which is not declared`);
    }
    if (declaration.kind === "label" || declaration.kind === "targets")
      throw this.error("cannot read a label");
    if (declaration.kind !== "registers") return addressWords(this.builder, declaration, operand.offset);
    const register = this.register(operand);
    const { bits, words } = register;
    if (operand.offset !== 0) throw new Unsupported();
    this.#step.reads.push(register);
    if (operand.negated) return [js`(${words[0]}^1)`];
    if (bits !== 32 && bits !== 64) return words;
    if (!register.holdsFloat) return annotated(words, { from: [register] });
    const number = words[0];
    return annotated(
      bits === 64
        ? [0, 1].map((at) => doubleWord(this.builder, number, at))
        : [singleBits(this.builder, number)],
      { from: [register], number: () => number },
    );
  }

  registerAt(at: number | Operand): Register | undefined {
    const operand = this.operand(at);
    return this.declarationOf(operand)?.kind === "registers" ? this.register(operand) : undefined;
  }

  register(operand: Operand): Register {
    const declaration = this.declarationOf(operand);
    if (operand.kind !== "name" || declaration?.kind !== "registers") {
      if (operand.kind === "name" && operand.name.includes(".")) throw new Unsupported("vector registers");
      throw this.error(`needs a declared register${operand.kind === "name" ? `, not ${operand.name}` : ""}`);
    }
    if (declaration.bits > 128) throw new Unsupported("vector registers");
    return this.builder.register(declaration, operand.name, this.index);
  }
}

function constantOf(literal: Literal, type: string): Value {
  const bits = type === "pred" ? BigInt(bitsOf(literal, type) !== 0n) : bitsOf(literal, type);
  return literalValue(
    (isWide(type) ? [bits, bits >> 32n] : [bits]).map((word) => Number(BigInt.asIntN(32, word))),
  );
}

function isPlain({ holdsFloat, doubt }: Register): boolean {
  return !holdsFloat && !doubt;
}

/** Extends the low bits of a word that hold a `type`. */
export function extend(word: Js, type: string): Js {
  const bits = bitsIn(type);
  if (bits === 1 || bits >= 32) return word;
  return isSigned(type) ? js`(${word}<<${32 - bits}>>${32 - bits})` : js`(${word}&${2 ** bits - 1})`;
}

/** A word as the number that it is under `type`. */
export function numeric(word: Js, type: string): Js {
  return isSigned(type) ? word : js`(${word}>>>0)`;
}

/** A value as two words, whatever its width. */
export function widen([low, upper]: Words, type: string): Words {
  return [low, upper ?? (isSigned(type) ? js`(${low}>>31)` : ZERO)];
}
