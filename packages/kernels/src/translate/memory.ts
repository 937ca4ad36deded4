// Buffers, arrays, and shared and local memory, with the check on each access.
import type { FieldType } from "@cuda-node/core";
import { commonCpp, isBig } from "../operations/bigints.ts";
import { Refusal } from "../text/refusal.ts";
import { fits, hull, LENGTHS, span, U32 } from "../values/range.ts";
import {
  asNumber,
  bare,
  codeAs,
  constant,
  integerOf,
  isWholeValue,
  named,
  scalar,
  type Typed,
  unrounded,
} from "../values/scalars.ts";
import { type AddressType, float, integerCpp, type WholeType, whole } from "../values/types.ts";
import {
  type Aggregate,
  aggregate,
  isUndefined,
  misfit,
  type Place,
  type Scalar,
  type Value,
} from "../values/value.ts";
import { itemsOf } from "./aggregates.ts";
import { elementCpp, itemsOfType, membersOf, numberTypeOf, readElement, writeElement } from "./elements.ts";
import type { Pass } from "./pass.ts";
import { create } from "./variables.ts";

type Whole = Typed<WholeType>;

// No name in JavaScript has a space.
const ADDRESS = " address";
const STRIDES = " strides";

export function addressOf(
  pass: Pass,
  element: FieldType,
  isConst: boolean,
  code: string,
  isLocal = false,
): Scalar {
  return named({ kind: "address", element, cpp: elementCpp(pass, element), isConst, isLocal }, code);
}

export function flatMemory(address: Scalar, length: Scalar): Aggregate {
  return aggregate("memory", Object.entries({ [ADDRESS]: address, length }));
}

export function shapedMemory(
  address: Scalar,
  shape: readonly Scalar[],
  strides: readonly Scalar[],
  size: Scalar,
): Aggregate {
  const [sizes, steps] = [shape, strides].map((list) => aggregate("tuple", list.entries()));
  return aggregate(
    "ndarray",
    Object.entries({
      [ADDRESS]: address,
      shape: sizes,
      [STRIDES]: steps,
      ndim: constant(shape.length),
      size,
    }),
  );
}

export function isMemory(value: Value): value is Aggregate & { readonly shape: "memory" | "ndarray" } {
  return value.is === "aggregate" && (value.shape === "memory" || value.shape === "ndarray");
}

function fieldOf<T extends Value>({ fields }: Aggregate, key: string): T {
  return fields.get(key)?.read() as T;
}

/** An index as an integer, which is negative if the number is not whole. */
function integerIndex(pass: Pass, given: Value): { index: Whole; mayBeOdd: boolean } {
  const any = whole(span(-(1n << 63n), (1n << 63n) - 1n));
  if (isBig(given)) {
    const { code } = pass.stable(given);
    const cpp = commonCpp(given.type);
    const fitsIndex = cpp === "cn_int128" ? `${code} == (long long)${code}` : `${code} >> 63 == 0`;
    const clamped = cpp === "long long" ? code : `(${fitsIndex} ? (long long)${code} : cn_no_index)`;
    return { index: scalar(any, clamped), mayBeOdd: clamped !== code };
  }
  if (given.is !== "scalar" || given.type.kind === "bool") throw misfit("a number as its index", given);
  const number = asNumber(given);
  if (!isWholeValue(number)) {
    pass.realIndices++;
    return { index: scalar(any, `cn_index(${number.rough ?? unrounded(number)})`), mayBeOdd: true };
  }
  if (number.type.nonFinite) {
    const code = `(${number.code}.odd == 0 ? ${integerOf(number, "long long", true)} : cn_no_index)`;
    return { index: scalar(any, code), mayBeOdd: true };
  }
  const code = integerOf(number, integerCpp(number.type), true);
  const { form, isStable } = number;
  return {
    index: scalar(whole(number.type), code, { constant: number.constant, form, isStable }),
    mayBeOdd: false,
  };
}

/** The index, and the tests that must hold before it is used. */
export function checkedIndex(
  pass: Pass,
  given: Value,
  size: Scalar,
  axis?: number,
): [index: Whole, tests: string[]] {
  const converted = integerIndex(pass, given);
  const [index, length] = [
    pass.stable(converted.index, "index", true),
    pass.stable(size as Whole, "length", true),
  ];
  if (!pass.settings.checks || (index.type.lo >= 0n && index.type.hi < length.type.lo)) return [index, []];
  const range = hull(index.type, length.type);
  const both =
    index.type.lo < 0n
      ? integerCpp(range) === "int"
        ? "unsigned"
        : "unsigned long long"
      : fits(range, U32)
        ? integerCpp(range)
        : "long long";
  const shown = length.constant ?? "{2}";
  const where = axis === undefined ? `a length of ${shown}` : `axis ${axis}, whose size is ${shown}`;
  const texts = [
    `The index {1} is outside ${where}`,
    ...(converted.mayBeOdd ? ["The index is not a whole number of 64 bits"] : []),
  ];
  const first = pass.message(...texts);
  const message = converted.mayBeOdd
    ? `${first} + (${index.code} == cn_no_index || ${index.code} == ~cn_no_index)`
    : first;
  const number = pass.checks.length;
  const test = pass.check(
    `${integerOf(index, both)} < ${integerOf(length, both)}`,
    message,
    index.code,
    length.constant === undefined ? length : undefined,
    pass.nameOf(given as Scalar, "<", size),
  );
  if (index.form && length.form)
    pass.loops
      .at(-1)
      ?.checks.push({ number, indices: [{ form: index.form, side: "both" }], length: length.form });
  return [index, [test]];
}

/** An element in memory, or a part of one. */
export class Element implements Place {
  readonly #pass: Pass;
  readonly type: FieldType;
  /** What it is in C++, where `tests` hold. */
  readonly code: string;
  readonly tests: readonly string[];
  readonly address: AddressType;

  constructor(pass: Pass, type: FieldType, code: string, tests: readonly string[], address: AddressType) {
    this.#pass = pass;
    this.type = type;
    this.code = code;
    this.tests = tests;
    this.address = address;
  }

  /** An expression that is 0 where the element does not exist. */
  guarded(code: string, otherwise = "0"): string {
    return this.tests.length === 0 ? code : `${this.tests.join(" && ")} ? ${code} : ${otherwise}`;
  }

  checkWritable(): void {
    if (this.address.isConst)
      throw new Refusal(
        "This writes to memory that the signature declares const. Leave out { const: true }.",
      );
  }

  /** A struct or a vector is read as a copy. */
  read(): Value {
    const pass = this.#pass;
    const [cpp, name, memo] = [
      elementCpp(pass, this.type),
      pass.name(/\w+/.exec(this.code)?.[0] ?? ""),
      pass.here,
    ];
    const number = numberTypeOf(this.type);
    pass.emit(`const ${cpp} ${name} = ${this.guarded(this.code, number ? "0" : `${cpp}{}`)};`);
    const onChange = (): void => void pass.changedCopies.set(memo, pass.site);
    const value = readElement(pass, this.type, name, (path, shape, entries) =>
      create(pass, path === "" ? memo : memo.child(path), shape, entries, onChange),
    );
    if (value.is !== "scalar") return value;
    return value.code === name ? named(value.type, name) : value;
  }

  write(value: Value): void {
    if (value.is === "aggregate" && value.history) this.#pass.storedCopies.add(value.history);
    this.put(this.code, writeElement(this.#pass, this.type, value));
  }

  /** Assigns to the element under another spelling. */
  put(target: string, code: string): void {
    this.checkWritable();
    this.#pass.effects++;
    this.#pass.emit(
      `${this.tests.length === 0 ? "" : `if (${this.tests.join(" && ")}) `}${target} = ${bare(code)};`,
    );
  }

  /** A field or an item, or nothing if the key is no such thing. */
  member(key: Value): Element | undefined {
    const [pass, items] = [this.#pass, itemsOfType(this.type)];
    if (numberTypeOf(this.type) !== undefined) return undefined;
    if (items !== undefined && key.is === "scalar") {
      const [index, tests] = checkedIndex(pass, key, constant(items.count));
      return new Element(
        pass,
        items.type,
        `${this.code}.at[${index.code}]`,
        [...this.tests, ...tests],
        this.address,
      );
    }
    const member =
      items === undefined && key.is === "host" ? membersOf(this.type).get(`${key.value}`) : undefined;
    return member && new Element(pass, member.type, this.code + member.suffix, this.tests, this.address);
  }
}

/** The element of flat memory at one index, or of an array at one for each axis. */
export function elementOf(pass: Pass, memory: Aggregate, indices: readonly Value[]): Element {
  const address = pass.stable(fieldOf<Typed<AddressType>>(memory, ADDRESS), "memory");
  const isFlat = memory.shape === "memory";
  const sizes = isFlat
    ? [fieldOf<Scalar>(memory, "length")]
    : (itemsOf(pass, fieldOf(memory, "shape")) as Scalar[]);
  if (indices.length !== sizes.length)
    throw new Refusal(
      `This has ${sizes.length} ${sizes.length === 1 ? "axis" : "axes"}, and gets ${indices.length} indices.`,
    );
  const checked = indices.map((index, axis) =>
    checkedIndex(pass, index, sizes[axis], isFlat ? undefined : axis),
  );
  const strides = isFlat ? [] : (itemsOf(pass, fieldOf(memory, STRIDES)) as Whole[]);
  const cpp = strides.every((stride) => stride.constant !== undefined) ? "int" : "long long";
  const terms = checked.map(([index], axis) =>
    isFlat || strides[axis].constant === 1 ? index.code : `${integerOf(index, cpp)} * ${strides[axis].code}`,
  );
  const tests = checked.flatMap(([, own]) => own);
  return new Element(
    pass,
    address.type.element,
    `${address.code}[${terms.join(" + ")}]`,
    tests,
    address.type,
  );
}

/** As a typed array's `subarray`. */
export function subarray(pass: Pass, memory: Aggregate, ends: readonly Value[]): Aggregate {
  const [address, length] = [ADDRESS, "length"].map((key) => pass.stable(fieldOf<Scalar>(memory, key)));
  const type = whole(span(0n, (length.type as WholeType).hi));
  const [start, end] = ["0", length.code].map((otherwise, side) => {
    if (isUndefined(ends[side])) return otherwise;
    const number = asNumber(ends[side]);
    const isPlain = isWholeValue(number) && !number.type.nonFinite;
    const at = isPlain ? integerOf(number, "long long") : `cn_cut(${codeAs(number, float("plain"))})`;
    return pass.stable(scalar(whole(LENGTHS), `cn_clamp_index(${at}, ${length.code})`), "end").code;
  });
  const count = scalar(type, `(${integerCpp(type)})max((long long)${end} - ${start}, 0ll)`);
  return flatMemory(
    pass.stable(scalar(address.type, `(${address.code} + ${start})`), "part"),
    pass.stable(count, "length"),
  );
}
