import { landCopies, startCopy } from "../../machine/async-copies.ts";
import { REST } from "../../machine/thread.ts";
import { type Access, access, addressAt, load, newSite, takeSpace } from "../access.ts";
import { constantIn } from "../bit-casts.ts";
import { type Js, js, type Words, ZERO } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import { HINTS } from "./memory.ts";

function copy(op: Op): void {
  const [to, from, hinted] = [takeSpace(op), takeSpace(op), op.flag("L2::cache_hint")];
  op.ignore(HINTS);
  op.expectOperands(3 + Number(hinted), 4 + Number(hinted));
  const bytes = constantIn(op.read(2, "u32"));
  if (bytes !== 4 && bytes !== 8 && bytes !== 16) throw op.error("copies 4, 8 or 16 bytes");
  let sourceBytes = js`${bytes}`;
  if (op.instruction.operands.length === 4 + Number(hinted)) {
    const ignores = op.registerAt(3)?.bits === 1;
    sourceBytes = ignores ? js`(${op.read(3, "pred")}?0:${bytes})` : op.read(3, "u32")[0];
  }
  const { words, offset } = addressAt(op, 1);
  const source = op.builder.constant(newSite(op, from, "read", bytes, offset));
  const { site } = access(op, 0, to, "asynchronous copy", bytes);
  op.emit(js`${op.call(startCopy, js`t`, site, js`o`, source, ...words, sourceBytes)};`);
}

function wait(op: Op, kept: Js): void {
  op.emit(js`${op.call(landCopies, js`t`, kept)};`);
}

// An mbarrier's low word has its phase in the top bit, over the arrivals that it still waits for. The high word
// has the arrivals of each phase. The state that an arrival gives is the same words, from before it.
const PENDING = 2 ** 20 - 1;

function barrierAt(op: Op, at: number, verb: "read" | "write" | "atomic update"): Access {
  const space = takeSpace(op);
  op.ignore(/^(release|acquire|relaxed|cta|b64)$/);
  return access(op, at, space, verb, 8);
}

function arrive(op: Op, at: number, count: Js, drops: boolean): Words {
  if (op.builder.survey) op.emit(js`t.watch.order.fence(t.warp,false);`);
  const barrier = barrierAt(op, at, "atomic update");
  barrier.noteUpdate();
  const [state, expected] = op.holdWords(load("b64"));
  const next = op.hold(drops ? js`${expected}-${count}|0` : expected);
  barrier.store("b64", [
    [js`(${state}&${PENDING})>${count}?${state}-${count}:~${state}&-2147483648|${next}`, next],
  ]);
  return [state, expected];
}

function test(op: Op): void {
  const byParity = op.flag("parity");
  barrierAt(op, 1, "read");
  op.expectOperands(3, 4);
  const phase = byParity ? js`${op.read(2, "u32")}<<31` : op.read(2, "b64")[0];
  op.write(0, "pred", [js`(${load("b32")}^${phase})<0`]);
  op.exit({ kind: "pause", result: op.builder.constant(REST) });
}

function arrival(drops: boolean): (op: Op) => void {
  return (op) => {
    op.flag("noComplete");
    const [count] = op.instruction.operands.length > 2 ? op.read(2, "u32") : [js`1`];
    op.write(0, "b64", arrive(op, 1, count, drops));
  };
}

export const ASYNCHRONOUS: Translators = {
  cp(op) {
    op.choice(["async"]);
    if (op.flag("commit_group")) op.emit(js`t.copyGroups++;`);
    else if (op.flag("wait_group")) wait(op, op.read(0, "u32")[0]);
    else if (op.flag("wait_all")) wait(op, js`-1`);
    else if (op.flag("mbarrier")) {
      op.choice(["arrive"]);
      wait(op, js`-1`);
      arrive(op, 0, op.flag("noinc") ? js`1` : ZERO, false);
    } else copy(op);
  },
  mbarrier(op) {
    op.pick({
      init() {
        const count = op.read(1, "u32");
        barrierAt(op, 0, "write").store("b64", [[...count, ...count]]);
      },
      inval: () => void barrierAt(op, 0, "write"),
      arrive: arrival(false),
      arrive_drop: arrival(true),
      test_wait: test,
      try_wait: test,
      pending_count: () => op.write(0, "u32", [js`${op.read(1, op.choice(["b64"]))[0]}&${PENDING}`]),
    })(op);
  },
};
