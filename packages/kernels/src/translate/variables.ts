import { Refusal } from "../text/refusal.ts";
import { bare, codeAs, named } from "../values/scalars.ts";
import { cppOf, isRanged, isSameType, join, type ScalarType } from "../values/types.ts";
import {
  type Aggregate,
  isUndefined,
  type Place,
  type Scalar,
  UNDEFINED,
  type Value,
} from "../values/value.ts";
import {
  asAggregate,
  checkAlike,
  copyOf,
  isSameStatic,
  mismatch,
  noteCopy,
  stabilise,
} from "./aggregates.ts";
import { merged } from "./choices.ts";
import { drift } from "./drifts.ts";
import { SET, UNSET } from "./facts.ts";
import type { Line } from "./lines.ts";
import type { Memo } from "./memo.ts";
import type { OpenBlock, Pass } from "./pass.ts";

/** Makes room in a variable for values of a type, and gives its own. */
export function admit(pass: Pass, memo: Memo, given: ScalarType): ScalarType {
  const old = memo.type;
  const type = old === undefined ? given : join(old, given);
  if (old !== undefined && isSameType(old, type)) return old;
  pass.learn();
  memo.type = type;
  return type;
}

/** The C++ variables for something that is assigned. Each has the type of all that it is ever given. */
export class Storage implements Place {
  readonly #pass: Pass;
  readonly #memo: Memo;
  readonly #hint: string;
  readonly #name: string;
  readonly #loops: number;
  readonly #parts = new Map<string, Storage>();
  /** What it holds, if that is a function or text, which can have only one value. */
  #only: Value | undefined;

  constructor(pass: Pass, memo: Memo, hint: string, initial?: Value) {
    this.#pass = pass;
    this.#memo = memo;
    this.#hint = hint;
    this.#loops = pass.loops.length;
    this.#name = memo.name = pass.name(hint);
    pass.mutableNames.set(this.#name, memo);
    if (initial?.is === "scalar") {
      this.#writeScalar(initial, true);
      return;
    }
    if (memo.type !== undefined) pass.emit(`${cppOf(memo.type)} ${this.#name}{};`);
    for (const key of memo.layout?.keys ?? []) this.#part(key);
    pass.facts?.set(this.#name, UNSET);
    if (initial !== undefined) this.write(initial);
  }

  get isSet(): boolean {
    return this.#pass.facts?.get(this.#name) !== UNSET;
  }

  read(): Value {
    const { type, layout } = this.#memo;
    if (!this.isSet)
      throw new Refusal(`\`${this.#hint}\` may have no value here. Give it one where it is declared.`);
    if (type !== undefined) return this.#pass.refine(named(type, this.#name, false));
    if (layout === undefined) return this.#only ?? UNDEFINED;
    return copyOf(
      layout.shape,
      layout.keys.map((key) => [key, this.#part(key).read()]),
    );
  }

  write(any: Value): void {
    const [pass, memo] = [this.#pass, this.#memo];
    const given = merged(pass, any);
    pass.facts?.set(this.#name, SET);
    const whole = asAggregate(pass, stabilise(pass, given.is === "scalar" ? UNDEFINED : given));
    const old = memo.type || memo.layout || this.#only ? this.#sample() : undefined;
    const value = whole ?? given;
    if (old !== undefined && (old.is !== value.is || (this.#only && !isSameStatic(old, value))))
      throw mismatch(old, value);
    if (value.is === "text")
      throw new Refusal("Text cannot be assigned, or returned early. Give it straight to t.print.");
    if (value.is === "scalar") this.#writeScalar(value, false);
    else if (whole === undefined) this.#only = value;
    else {
      if (memo.layout === undefined) pass.learn();
      memo.layout ??= { shape: whole.shape, keys: [...whole.fields.keys()] };
      checkAlike(memo.layout, whole);
      noteCopy(whole);
      for (const [key, field] of whole.fields) this.#part(key).write(field.read());
    }
  }

  #sample(): Value {
    const { type, layout } = this.#memo;
    return type ? named(type, this.#name) : layout ? copyOf(layout.shape, []) : (this.#only as Value);
  }

  #part(key: string): Storage {
    const part =
      this.#parts.get(key) ?? new Storage(this.#pass, this.#memo.child(key), `${this.#hint} ${key}`);
    this.#parts.set(key, part);
    return part;
  }

  #writeScalar(value: Scalar, declares: boolean): void {
    const [pass, memo] = [this.#pass, this.#memo];
    if (value.type.kind === "address" && (value.type.loops ?? 0) > this.#loops) {
      throw new Refusal(
        "This keeps memory past the turn of the loop that made it, and the next turn has the same memory. Make it before the loop.",
      );
    }
    const type = admit(pass, memo, value.type);
    pass.emit(`${declares ? `${cppOf(type)} ` : ""}${this.#name} = ${bare(codeAs(value, type))};`);
    pass.facts?.set(this.#name, isRanged(type) ? value.type : SET);
    pass.assignments.push({ memo, value, line: pass.lines.at(-1) as Line });
    pass.change(this.#name);
    drift(pass.loops.at(-1), memo, value.offsets?.find(([name]) => name === this.#name)?.[1]);
    for (const { memo: loop } of pass.loops) {
      if (!loop.assigned.has(memo)) pass.learn();
      loop.assigned.add(memo);
    }
  }
}

/**
 * A variable or a field. Until a pass sees it assigned it is only a name for its first value, which may be a constant.
 * That value may come after the declaration, as a minifier writes a helper's parameters.
 */
export class Variable implements Place {
  readonly #pass: Pass;
  readonly #memo: Memo;
  readonly #hint: string;
  readonly #loops: number;
  #value: Value = UNDEFINED;
  #storage: Storage | undefined;
  /** The assignment that gave its first value, and the block that this is in. */
  #first: { readonly site: Memo; readonly block: OpenBlock } | undefined;
  #wasRead = false;

  constructor(pass: Pass, memo: Memo, hint: string, initial: Value = UNDEFINED) {
    this.#pass = pass;
    this.#memo = memo;
    this.#hint = hint;
    this.#loops = pass.loops.length;
    if (memo.isAssigned) this.#store(initial);
    else this.#value = stabilise(pass, initial, hint);
  }

  read(): Value {
    if (this.#first === undefined) this.#wasRead = true;
    else if (!this.#first.block.isOpen || this.#pass.facts?.get(this) !== SET) this.#vary();
    return this.#storage?.read() ?? this.#value;
  }

  write(value: Value): void {
    const pass = this.#pass;
    const isFirst = this.#first ? this.#first.site === pass.here : isUndefined(this.#value);
    // A read earlier in a loop would see this value at the next turn.
    const isSeenEarlier = this.#wasRead && pass.loops.length > this.#loops;
    if (this.#storage !== undefined || !isFirst || isSeenEarlier) {
      this.#vary().write(value);
      return;
    }
    this.#value = stabilise(pass, value, this.#hint);
    this.#first = { site: pass.here, block: pass.block };
    pass.facts?.set(this, SET);
  }

  #vary(): Storage {
    if (this.#storage !== undefined) return this.#storage;
    this.#memo.isAssigned = true;
    this.#pass.learn();
    return this.#store(this.#value);
  }

  #store(initial: Value): Storage {
    this.#storage = new Storage(
      this.#pass,
      this.#memo,
      this.#hint,
      isUndefined(initial) ? undefined : initial,
    );
    return this.#storage;
  }
}

/** A new tuple or object, whose fields can be assigned. */
export function create(
  pass: Pass,
  memo: Memo,
  shape: Aggregate["shape"],
  entries: Iterable<readonly [string | number, Value]>,
  onChange?: () => void,
): Aggregate {
  const fields = new Map<string, Place>();
  for (const [key, initial] of entries) {
    pass.step();
    const field = new Variable(pass, memo.child(`field ${key}`), `${key}`, initial);
    const write = (value: Value): void => {
      memo.isChanged = true;
      if (memo.isCopied) noteCopy(created);
      onChange?.();
      field.write(value);
    };
    fields.set(`${key}`, { read: () => field.read(), write });
  }
  const created: Aggregate = { is: "aggregate", shape, fields, history: memo, block: pass.block };
  return created;
}
