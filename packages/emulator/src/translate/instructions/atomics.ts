import { windows } from "../../machine/memory-access.ts";
import { access, load, noteFence, takeSpace } from "../access.ts";
import { decode, encode } from "../floats.ts";
import type { Words } from "../js.ts";
import { js } from "../js.ts";
import { extend, type Op, type Translators } from "../op.ts";
import { BITS, bitsIn, FLOATS, INTEGERS, isFloat } from "../types.ts";
import { LOGIC } from "./bitwise.ts";
import { isEqual } from "./compare.ts";
import { extreme, select, sum } from "./integer.ts";
import { HINTS } from "./memory.ts";

type Update = (op: Op, type: string, old: Words, b: Words, c: Words) => Words;

const UPDATES: Readonly<Record<string, Update>> = {
  add: (_op, _type, old, b) => sum(old, b),
  min: (op, type, old, b) => extreme(op, "min", old, b, type),
  max: (op, type, old, b) => extreme(op, "max", old, b, type),
  and: (_op, _type, old, b) => LOGIC.and(old, b),
  or: (_op, _type, old, b) => LOGIC.or(old, b),
  xor: (_op, _type, old, b) => LOGIC.xor(old, b),
  inc: (_op, _type, old, b) => [js`${old}>>>0>=${b}>>>0?0:${old}+1`],
  dec: (_op, _type, old, b) => [js`${old}===0||${old}>>>0>${b}>>>0?${b}:${old}-1`],
  exch: (_op, _type, _old, b) => b,
  cas: (_op, _type, old, b, c) => select(isEqual(old, b), c, old),
};

function addFloats(op: Op, type: string, old: Words, b: Words, keepsSubnormals: boolean): Words {
  const add = (ftz: boolean) => {
    const [left, right] = [old, b].map((each) => decode(op, each, type, ftz));
    return encode(
      op,
      left.map((lane, at) => js`${lane}+${right[at]}`),
      type,
      { ftz },
    );
  };
  // The adder that sits by global memory flushes subnormal singles; shared memory's does not.
  return type === "f32" && !keepsSubnormals
    ? select(js`v===${op.builder.constant(windows)}.shared`, add(false), add(true))
    : add(false);
}

/** One thread runs at a time, so a plain read and write is atomic. `red` is `atom` with no result. */
function atomic(op: Op): void {
  const [space, name] = [takeSpace(op), op.choice(Object.keys(UPDATES))];
  const type = op.choice([...BITS, "b128", ...INTEGERS, ...FLOATS]);
  const count = Number(op.option(["v2", "v4", "v8"])?.[1] ?? 1);
  const [first, bytes] = [op.name === "atom" ? 1 : 0, bitsIn(type) / 8];
  const operands = first + (name === "cas" ? 3 : 2);
  op.ignore(HINTS);
  const keepsSubnormals = op.flag("noftz");
  op.expectOperands(operands, operands + 1);
  if (op.items(first + 1).length !== count) throw op.error(`needs ${count} values`);
  noteFence(op);
  const cell = access(op, first, space, "atomic update", count * bytes);
  if (name !== "exch") cell.noteUpdate();
  const news: Words[] = [];
  const olds = op.items(first + 1).map((item, at) => {
    const old = op.holdWords(load(type, at * bytes).map((word) => extend(word, type)));
    const swap = name === "cas" ? op.read(first + 2, type) : [];
    const b = op.read(item, type);
    const updated = isFloat(type)
      ? addFloats(op, type, old, b, keepsSubnormals)
      : UPDATES[name](op, type, old, b, swap);
    news.push(op.holdWords(updated));
    return old;
  });
  cell.store(type, news);
  if (first) for (const [at, old] of olds.entries()) op.write(op.items(0)[at], type, old);
}

export const ATOMICS: Translators = { atom: atomic, red: atomic };
