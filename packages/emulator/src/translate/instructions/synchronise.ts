import * as exchanges from "../../machine/exchanges.ts";
import type { Meeting } from "../../machine/thread.ts";
import type { Words } from "../js.ts";
import { js, ZERO } from "../js.ts";
import type { Op, Translators } from "../op.ts";

/** Suspends the thread at a meeting, which it brings `values` to. */
export function meet(
  op: Op,
  kind: Meeting["kind"],
  exchange?: exchanges.Exchange,
  values: Partial<Record<"mask" | "a" | "b" | "c", Words>> = {},
): void {
  const { mask, a, b, c } = values;
  const meeting: Meeting = { kind, opcode: op.instruction.opcode, location: op.location, exchange };
  for (const [field, value] of [
    [js`mask`, mask],
    [js`a`, a],
    [js`b`, b],
    [js`c`, c],
  ] as const) {
    if (value) op.emit(js`t.${field}=${value};`);
  }
  op.exit({ kind: "pause", result: op.builder.constant(meeting) });
}

/** Writes what a meeting gave to a destination of the form `d` or `d|p`. */
function collect(op: Op, type = "b32"): void {
  const [result, flag] = op.items(0);
  op.write(result, type, [js`t.result`]);
  if (flag) op.write(flag, "pred", [js`t.flag`]);
}

function barrier(op: Op): void {
  op.ignore(/^(cta|aligned)$/);
  const [ofWarp, action] = [op.flag("warp"), op.choice(["sync", "arrive", "red"])];
  const { length } = op.instruction.operands;
  if (ofWarp) {
    op.expectOperands(1);
    meet(op, "warp", undefined, { mask: op.read(0, "b32") });
  } else if (action === "red") {
    const [exchange, type] = [op.pick(exchanges.BARRIER_VOTES), op.choice(["u32", "pred"])];
    op.expectOperands(3, 4);
    const b = length === 4 ? op.read(2, "u32") : [ZERO];
    meet(op, "barrier", exchange, { a: op.read(1, "u32"), b, c: op.read(length - 1, "pred") });
    collect(op, type);
  } else {
    op.expectOperands(1, 2);
    const b = length === 2 ? op.read(1, "u32") : [ZERO];
    meet(op, action === "sync" ? "barrier" : "arrive", undefined, { a: op.read(0, "u32"), b });
  }
}

export const SYNCHRONISATION: Translators = {
  bar: barrier,
  barrier,
  shfl(op) {
    op.choice(["sync"]);
    const [exchange, type] = [op.pick(exchanges.SHUFFLES), op.choice(["b32"])];
    const [a, b, c, mask] = op.sources(type, type, type, type);
    const [given, taken] = [op.registerAt(1)?.doubt, op.registerAt(op.items(0)[0])?.doubt];
    if (given) op.emit(js`t.doubt=${given.words};`);
    meet(op, "warp", given ? exchanges.withDoubts(exchange) : exchange, { mask, a, b, c });
    collect(op);
    if (given && taken) op.emit(js`${taken.words}=t.doubt;`);
  },
  vote(op) {
    op.choice(["sync"]);
    const [exchange, type] = [op.pick(exchanges.VOTES), op.choice(["pred", "b32"])];
    const [c, mask] = op.sources("pred", "b32");
    meet(op, "warp", exchange, { mask, c });
    collect(op, type);
  },
  match(op) {
    op.choice(["sync"]);
    const exchange = op.pick(exchanges.MATCHES);
    const [[low, upper = ZERO], mask] = op.sources(op.choice(["b32", "b64"]), "b32");
    meet(op, "warp", exchange, { mask, a: [low], b: [upper] });
    collect(op);
  },
  redux(op) {
    op.choice(["sync"]);
    const type = op.choice(["s32", "u32", "b32"]);
    const exchange = op.pick(type === "s32" ? exchanges.SIGNED_REDUCTIONS : exchanges.UNSIGNED_REDUCTIONS);
    const [a, mask] = op.sources(type, "b32");
    meet(op, "warp", exchange, { mask, a });
    collect(op);
  },
  activemask(op) {
    op.choice(["b32"]);
    op.expectOperands(1);
    meet(op, "converge", exchanges.activeMask);
    collect(op);
  },
};
