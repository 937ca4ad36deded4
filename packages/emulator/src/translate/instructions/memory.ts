import { WORD } from "../../machine/arithmetic/scratch.ts";
import { WINDOW_WORDS } from "../../machine/memory-access.ts";
import { access, load, noteFence, spaceOf, takeSpace } from "../access.ts";
import { js, ZERO } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import type { Register } from "../registers.ts";
import { BYTES, bitsIn, PLAIN } from "../types.ts";
import { meet } from "./synchronise.ts";

/** Cache hints and memory orders. One thread runs at a time, so every access is sequentially consistent. */
export const HINTS =
  /^(weak|relaxed|acquire|release|acq_rel|sc|cta|gpu|sys|nc|c[agsuv]|lu|w[bt]|L[12]::\w+)$/;

const STORED = [...PLAIN, ...BYTES, "b128"];
const MOVED = ["pred", ...PLAIN, "b128"];

/** Padding shares this many aligned bytes with a field. */
const WIDEST_FIELD = 16;

function loadOrStore(op: Op): void {
  const stores = op.name === "st";
  const space = takeSpace(op);
  const type = op.choice(STORED);
  const volatile = op.flag("volatile");
  const count = Number(op.option(["v2", "v4", "v8"])?.[1] ?? 1);
  const bytes = bitsIn(type) / 8;
  op.ignore(HINTS);
  op.expectOperands(2, 3);
  const items = op.items(stores ? 1 : 0);
  if (items.length !== count) throw op.error(`moves ${count} values, not ${items.length}`);
  // Older code passes values between lanes through volatile shared memory, and counts on their moving in step.
  if (volatile && space !== "global") meet(op, "converge");
  if (stores) {
    noteFence(op);
    const values = items.map((item) => op.read(item, type));
    access(op, 0, space, "write", count * bytes).store(type, values);
    return;
  }
  const targets = items.map((item) => (op.declarationOf(item) ? op.register(item) : undefined));
  access(op, 1, space, "read", count * bytes, unitOf(op, targets, bytes)).noteLoad(targets);
  for (let at = 0; at < count; at++) op.write(items[at], type, load(type, at * bytes));
}

/** The aligned bytes of which some must have been written for a load to be sound, or 0. Each target takes `bytes`. */
function unitOf(op: Op, targets: readonly (Register | undefined)[], bytes: number): number {
  const { survey } = op.builder;
  if (!survey) return bytes;
  if (survey.setsBitField(op.instruction, targets[0])) return 0;
  // What is only passed on may be a struct's padding, which is loaded with its fields or beside them.
  const isCopied = targets.some((target) => target && survey.uses.isOnlyCopied(target));
  if (!isCopied) return bytes;
  return Math.max(targets.length * bytes, survey.isAmongLoads(op.index) ? WIDEST_FIELD : 0);
}

/** Besides copying, `mov` packs a vector into one register and unpacks it. */
function move(op: Op): void {
  const type = op.choice(MOVED);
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

function fence(op: Op): void {
  op.flag("gl");
  op.ignore(HINTS);
  noteFence(op);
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
  fence,
  membar: fence,
};
