import type { Exchange } from "../../machine/exchanges.ts";
import { elementBits, type Fragment, fragmentOf, type Shape } from "../../machine/matrices/fragments.ts";
import { fromRows, toRows, transfer, turning } from "../../machine/matrices/moves.ts";
import { multiplying } from "../../machine/matrices/product.ts";
import { WINDOW_WORDS } from "../../machine/memory-access.ts";
import { access, addressAt, load, newSite, spaceOf, takeSpace } from "../access.ts";
import { ROUNDINGS } from "../floats.ts";
import { type Js, js, type Words, ZERO } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import { meet } from "./synchronise.ts";

const ELEMENTS = ["f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "s8", "u8", "s4", "u4", "b1"];

function takeShape(op: Op): Shape {
  const name = op.choice(op.modifiers.filter((each) => /^m\d+n\d+/.test(each)));
  const [m, n, k] = (name.match(/\d+/g) ?? []).map(Number);
  op.ignore(/^(sync|aligned)$/);
  return { m, n, k };
}

function meetAsWarp(op: Op, exchange?: Exchange): void {
  meet(op, "warp", exchange, { mask: [js`-1`] });
}

/** The words of a vector of registers. */
function wordsAt(op: Op, at: number, { bits, words }: Pick<Fragment, "bits" | "words">): Words {
  const all = op.items(at).flatMap((item) => op.read(item, bits === 64 ? "f64" : "b32"));
  if (all.length !== words) throw op.error(`needs ${words} words in operand ${at + 1}, not ${all.length}`);
  return all;
}

function bring(op: Op, words: Words): void {
  op.emit(js`t.brought=[${words}];`);
}

function brought(at: number): Js {
  return js`t.brought[${at}]`;
}

function takeAway(op: Op, { bits, words }: Pick<Fragment, "bits" | "words">): void {
  const items = op.items(0);
  if (items.length * Math.max(1, bits / 32) !== words) throw op.error(`gives ${words} words`);
  for (const [at, item] of items.entries()) {
    if (bits === 64) op.write(item, "b64", [brought(2 * at), brought(2 * at + 1)]);
    else op.write(item, "b32", [brought(at)]);
  }
}

function multiply(op: Op): void {
  const shape = takeShape(op);
  const types = op.modifiers.filter((each) => ELEMENTS.includes(each)).map((each) => op.choice([each]));
  const [typeD, typeA, typeB, typeC] = types.length === 2 ? [types[0], "f16", "f16", types[1]] : types;
  const repeats = op.name === "wmma";
  const product = {
    a: fragmentOf("a", shape, typeA, repeats),
    b: fragmentOf("b", shape, typeB, repeats),
    c: fragmentOf("c", shape, typeC, repeats),
    d: fragmentOf("c", shape, typeD, repeats),
    saturates: op.flag("satfinite"),
    logic: op.option(["and", "xor"]),
    mode: ROUNDINGS[op.option(["rn", "rz", "rm", "rp"]) ?? "rn"],
  };
  // Rows and columns matter only to a load.
  op.ignore(/^(row|col|popc)$/);
  op.expectOperands(4);
  bring(
    op,
    [product.a, product.b, product.c].flatMap((fragment, at) => wordsAt(op, at + 1, fragment)),
  );
  meetAsWarp(op, multiplying(product));
  takeAway(op, product.d);
}

function loadOrStore(op: Op, stores: boolean): void {
  const [role, shape, type] = [
    op.pick({ a: "a", b: "b", c: "c", d: "c" } as const),
    takeShape(op),
    op.choice(ELEMENTS),
  ];
  const [byColumns, named] = [op.pick({ row: false, col: true }), takeSpace(op)];
  const fragment = fragmentOf(role, shape, type, true);
  op.expectOperands(2, 3);
  meetAsWarp(op);
  const { base, words, offset } = addressAt(op, stores ? 0 : 1);
  const space = spaceOf(op, base, named);
  const verb = stores ? "write" : "read";
  const site = newSite(op, space, verb, elementBits(type) < 8 ? 4 : elementBits(type) / 8, offset);
  const high = space === "shared" ? WINDOW_WORDS.shared : words[1];
  const dense = byColumns ? fragment.rows : fragment.columns;
  const stride = op.instruction.operands.length > 2 ? op.read(2, "u32")[0] : dense;
  op.touches.push({ space, verb, base: words.from?.[0] });
  bring(op, stores ? wordsAt(op, 1, fragment) : Array(fragment.words).fill(ZERO));
  const what = op.builder.constant({ fragment, byColumns, site });
  op.emit(js`${op.call(transfer, js`t`, what, words[0], high, stride)};`);
  // On a GPU the whole warp does this in one step.
  meetAsWarp(op);
  if (!stores) takeAway(op, fragment);
}

/** Each of the first lanes has the address of a row of 16 bytes. */
function moveRows(op: Op): void {
  takeShape(op);
  const [words, turned, space] = [op.pick({ x1: 1, x2: 2, x4: 4 }), op.flag("trans"), takeSpace(op)];
  const registers = { bits: elementBits(op.choice(["b16"])), words };
  const forRows = (move: () => void) => {
    op.emit(js`if(t.lane<${8 * words}){`);
    move();
    op.emit(js`}`);
  };
  op.expectOperands(2);
  if (op.name === "stmatrix") {
    bring(op, wordsAt(op, 1, registers));
    meetAsWarp(op, toRows(words, turned));
    forRows(() => access(op, 0, space, "write", 16).store("b128", [[0, 1, 2, 3].map(brought)]));
    meetAsWarp(op);
    return;
  }
  meetAsWarp(op);
  bring(op, []);
  forRows(() => {
    access(op, 1, space, "read", 16).noteRead();
    bring(op, load("b128"));
  });
  meetAsWarp(op, fromRows(words, turned));
  takeAway(op, registers);
}

export const MATRICES: Translators = {
  mma: multiply,
  wmma(op) {
    const action = op.choice(["mma", "load", "store"]);
    if (action === "mma") multiply(op);
    else loadOrStore(op, action === "store");
  },
  ldmatrix: moveRows,
  stmatrix: moveRows,
  movmatrix(op) {
    takeShape(op);
    op.ignore(/^(trans|b16)$/);
    bring(op, op.sources("b32")[0]);
    meetAsWarp(op, turning);
    takeAway(op, { bits: 16, words: 1 });
  },
};
