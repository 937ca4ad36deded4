import { WORD } from "../../machine/arithmetic/scratch.ts";
import { AccessSite, locate, WINDOW_WORDS, type WindowName, windows } from "../../machine/memory-access.ts";
import type { Operand } from "../../ptx/syntax.ts";
import type { Words } from "../js.ts";
import { type Js, js, ZERO } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import { annotated, type Value } from "../registers.ts";
import { BYTES, bitsIn, PLAIN } from "../types.ts";
import { meet } from "./synchronise.ts";

const SPACES = {
  global: "global",
  const: "global",
  shared: "shared",
  "shared::cta": "shared",
  local: "local",
  param: "param",
  "param::entry": "param",
  "param::func": "param",
} as const;

/** Constants live in global memory. No space means a generic address. */
type Space = WindowName | "global" | undefined;

/** Cache hints and memory orders. One thread runs at a time, so every access is sequentially consistent. */
export const HINTS =
  /^(weak|relaxed|acquire|release|acq_rel|sc|cta|gpu|sys|nc|c[agsuv]|lu|w[bt]|L[12]::\w+)$/;

/** The accesses that can see another block's writes while they are repeated. */
const POLLS = /^atom|^ld.*\.(volatile|relaxed|acquire|cv|cg)\b/;

export function takeSpace(op: Op): Space {
  const name = op.option(Object.keys(SPACES) as (keyof typeof SPACES)[]);
  return name && SPACES[name];
}

/** Only a kernel's own parameters are in the parameter window; those of calls are on the stack. */
function spaceOf(op: Op, base: Operand, named: Space): Space {
  const declaration = op.declarationOf(base);
  if (declaration?.kind !== "variable")
    return named === "param" && !op.builder.routine.isKernel ? "local" : named;
  const space = SPACES[declaration.space];
  return space === "param" && !op.builder.kernelParameters.has(declaration) ? "local" : space;
}

/** Emits the check of an access, after which `v` is a DataView and `o` the offset in it. */
export function access(op: Op, at: number, named: Space, verb: AccessSite["verb"], bytes: number): void {
  const operand = op.operand(at);
  if (operand.kind !== "address") throw op.error("needs an address in brackets");
  const { builder } = op;
  const offset = operand.base.kind === "name" ? operand.base.offset : 0;
  const base = operand.base.kind === "name" ? { ...operand.base, offset: 0 } : operand.base;
  const space = spaceOf(op, base, named);
  const [low, upper] = op.read(base, "b64");
  const variable = op.declarationOf(base);
  if ((space ?? "global") === "global" && POLLS.test(op.instruction.opcode))
    op.emit(js`t.block.polled=true;`);
  const isAligned =
    variable?.kind === "variable" && ((builder.kernelParameters.get(variable) ?? 0) + offset) % bytes === 0;
  if (space === "param" && isAligned && offset >= 0 && offset + bytes <= variable.size) {
    op.emit(js`o=${low}+${offset};v=${builder.constant(windows)}.param;`);
    return;
  }
  const inWindow = space !== undefined && space !== "global";
  const site = builder.constant(
    new AccessSite(verb, bytes, inWindow ? 0 : offset, space !== "global", op.location),
  );
  const misaligned = bytes > 1 ? js`||o&${bytes - 1}` : js``;
  if (inWindow) {
    const all = builder.constant(windows);
    const [view, size] = {
      shared: [js`${all}.shared`, js`${all}.sharedBytes`],
      local: [js`t.stack`, js`t.stackBytes`],
      param: [js`${all}.param`, js`${all}.param.byteLength`],
    }[space];
    const fail = op.call(locate, site, js`t`, js`o`, WINDOW_WORDS[space]);
    op.emit(js`o=${low}+${offset}|0;if(o<0||o>${size}-${bytes}${misaligned})throw ${fail};v=${view};`);
  } else {
    const misses = js`${upper}!==${site}.high||${low}<${site}.first||${low}>${site}.last${misaligned}`;
    op.emit(
      js`o=${low}+${site}.shift|0;if(${misses})o=${op.call(locate, site, js`t`, low, upper)};v=${site}.view;`,
    );
  }
}

function past(offset: number): Js {
  return offset === 0 ? js`o` : js`o+${offset}`;
}

function accessor(type: string): Js {
  return js`Int${Math.min(32, bitsIn(type))}`;
}

export function load(type: string, offset = 0): Value {
  const words = Array.from(
    { length: Math.ceil(bitsIn(type) / 32) },
    (_, word) => js`v.get${accessor(type)}(${past(offset + 4 * word)},true)`,
  );
  return annotated(words, { number: () => js`v.getFloat${bitsIn(type)}(${past(offset)},true)` });
}

export function store(op: Op, type: string, value: Words, offset = 0): void {
  for (const [at, word] of value.entries())
    op.emit(js`v.set${accessor(type)}(${past(offset + 4 * at)},${word},true);`);
}

function loadOrStore(op: Op): void {
  const stores = op.name === "st";
  const [space, type, volatile] = [
    takeSpace(op),
    op.choice([...PLAIN, ...BYTES, "b128"]),
    op.flag("volatile"),
  ];
  const count = Number(op.option(["v2", "v4", "v8"])?.[1] ?? 1);
  const bytes = bitsIn(type) / 8;
  op.ignore(HINTS);
  op.expectOperands(2, 3);
  const items = op.items(stores ? 1 : 0);
  if (items.length !== count) throw op.error(`moves ${count} values, not ${items.length}`);
  // Older code passes values between lanes through volatile shared memory, and counts on their moving in step.
  if (volatile && space !== "global") meet(op, "converge");
  access(op, stores ? 0 : 1, space, stores ? "write" : "read", count * bytes);
  for (const [at, item] of items.entries()) {
    if (stores) store(op, type, op.read(item, type), at * bytes);
    else op.write(item, type, load(type, at * bytes));
  }
}

/** Besides copying, `mov` packs a vector into one register and unpacks it. */
function move(op: Op): void {
  const type = op.choice(["pred", ...PLAIN, "b128"]);
  op.expectOperands(2);
  const [targets, sources] = [op.items(0), op.items(1)];
  const parts = Math.max(targets.length, sources.length);
  if (
    ![1, 2, 4].includes(parts) ||
    Math.min(targets.length, sources.length) !== 1 ||
    (parts > 1 && bitsIn(type) < 8 * parts)
  ) {
    throw op.error("has vectors of the wrong length");
  }
  const bits = bitsIn(type) / parts;
  if (parts === 1) {
    op.write(targets[0], type, op.read(sources[0], type));
  } else if (type === "b128") {
    const words = sources.flatMap((source) => op.read(source, sources.length > 1 ? `b${bits}` : type));
    const size = words.length / targets.length;
    for (const [at, target] of targets.entries())
      op.write(target, `b${32 * size}`, words.slice(at * size, (at + 1) * size));
  } else if (sources.length > 1) {
    const packed = [ZERO, ZERO];
    for (const [at, source] of sources.entries()) {
      const word = (at * bits) >> 5;
      packed[word] = js`${packed[word]}|${op.read(source, `b${bits}`)}<<${(at * bits) & 31}`;
    }
    op.write(targets[0], type, packed);
  } else {
    const whole = op.read(sources[0], type);
    for (const [at, target] of targets.entries()) {
      op.write(target, `b${bits}`, [js`${whole[(at * bits) >> 5]}>>${(at * bits) & 31}`]);
    }
  }
}

export const MEMORY: Translators = {
  ld: loadOrStore,
  ldu: loadOrStore,
  st: loadOrStore,
  mov: move,
  cvta(op) {
    const [toSpace, named, type] = [op.flag("to"), takeSpace(op), op.choice(["u64"])];
    const [[low, upper]] = op.sources(type);
    const space = spaceOf(op, op.operand(1), named);
    if (!space || space === "global") op.write(0, type, [low, upper]);
    else op.write(0, type, [low, js`${upper}+${WINDOW_WORDS[space] * (toSpace ? -1 : 1)}`]);
  },
  isspacep(op) {
    const space = op.choice(["global", "const", "shared", "local"]);
    const [[low, upper]] = op.sources("u64");
    const { linkage } = op.builder;
    const isConstant = op.call(
      (at: number, top: number) => linkage.isConstant(top * WORD + (at >>> 0)),
      low,
      upper,
    );
    // A GPU keeps parameters in global memory, so they count as that too.
    if (space === "global") op.write(0, "pred", [js`${upper}>=${WINDOW_WORDS.param}&&!${isConstant}`]);
    else if (space === "const") op.write(0, "pred", [isConstant]);
    else op.write(0, "pred", [js`${upper}===${WINDOW_WORDS[space]}`]);
  },
  prefetch(op) {
    takeSpace(op);
    op.ignore(/^L[12](::\w+)?$/);
  },
  // A policy is opaque, and only says what to keep in the cache.
  createpolicy(op) {
    op.ignore(/^(fractional|L2::\w+|b64)$/);
    op.expectOperands(1, 2);
    op.write(0, "b64", [ZERO, ZERO]);
  },
  fence: (op) => op.ignore(HINTS),
  membar: (op) => op.ignore(/^(cta|gl|sys)$/),
};
