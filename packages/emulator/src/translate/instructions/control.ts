import { Status, Trap } from "../../machine/errors.ts";
import { Caller, SYSTEM_CALLS } from "../../machine/system-calls.ts";
import { END, REST, type Thread } from "../../machine/thread.ts";
import { lookUp, type Operand, type Routine } from "../../ptx/syntax.ts";
import { type Js, js } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import { Unsupported } from "../unsupported.ts";

/** A GPU sleeps for a millisecond at most. The machine's clock counts an instruction as a nanosecond. */
const MAX_SLEEP = 1_000_000;
/** In instructions, so that a loop that prints gives up its turn as soon as any other. */
const SYSTEM_CALL_COST = 2000;

function jumpTo(op: Op, name: string | undefined, condition?: Js): void {
  const label = name === undefined ? undefined : lookUp(op.instruction.scope, name);
  if (label?.kind !== "label") throw op.error(`needs a label${name ? `, and ${name} is not one` : ""}`);
  op.exit({ kind: "jump", target: label.index, condition });
}

function raise(op: Op, status: number, problem: string): Js {
  return js`throw ${op.builder.constant(new Trap(status, problem, op.location))};`;
}

function slotCount({ results, parameters }: Routine): number {
  return results.length + parameters.length;
}

/** The stack offsets of a call's results and arguments, which the callee reads and writes in place. */
function slotsOf(op: Op, lists: readonly Operand[]): Js[] {
  return lists
    .flatMap((list) => (list.kind === "list" ? list.items : []))
    .map((item) => {
      const variable = op.declarationOf(item);
      if (variable?.kind !== "variable" || variable.space !== "param")
        throw new Unsupported("parameters in registers");
      return op.read(item, "u32")[0];
    });
}

function call(op: Op): void {
  op.flag("uni");
  op.expectOperands(1, 4);
  const { builder, location } = op;
  const { operands } = op.instruction;
  const target = op.operand(operands[0].kind === "list" ? 1 : 0);
  const callee = op.declarationOf(target);
  const slots = slotsOf(op, operands);
  if (callee?.kind !== "routine") {
    const resolve = (low: number, high: number) => {
      const code = builder.linkage.codeAt(low, high);
      if (code?.routine.body && !code.routine.isKernel && slotCount(code.routine) === slots.length)
        return code;
      throw new Trap(
        Status.INVALID_PC,
        "a call went through a pointer to no function of that type",
        location,
      );
    };
    enter(op, op.call(resolve, ...op.read(target, "b64")), slots);
    return;
  }
  if (callee.isKernel || slotCount(callee) !== slots.length) throw op.error(`does not fit ${callee.name}`);
  const system = callee.body ? undefined : SYSTEM_CALLS.get(callee.name);
  if (system?.slots === slots.length) {
    builder.code.systemCalls.add(callee.name);
    const run = (thread: Thread, ...offsets: number[]) => system.run(new Caller(thread, location), offsets);
    op.emit(js`${op.call(run, js`t`, ...slots)};t.fuel-=${SYSTEM_CALL_COST};`);
  } else {
    if (!callee.body) throw new Unsupported(`calls to ${callee.name}, which the module does not define`);
    enter(op, builder.constant(builder.linkage.codeOf(callee)), slots);
  }
}

function enter(op: Op, code: Js, slots: readonly Js[]): void {
  op.builder.calls.push(op.index);
  op.emit(js`t.call(${code},${op.builder.nextFrame},[${slots}]);`);
  op.exit({ kind: "pause", result: js`` });
}

function end(op: Op): void {
  op.expectOperands(0);
  op.exit({ kind: "stop", result: op.builder.constant(END) });
}

export const CONTROL: Translators = {
  call,
  bra(op) {
    op.flag("uni");
    op.expectOperands(1);
    const target = op.operand(0);
    jumpTo(op, target.kind === "name" ? target.name : undefined);
  },
  brx(op) {
    op.choice(["idx"]);
    op.flag("uni");
    op.expectOperands(2);
    const table = op.declarationOf(op.operand(1));
    if (table?.kind !== "targets") throw op.error("needs a list of branch targets");
    for (const [at, label] of table.labels.entries()) jumpTo(op, label, js`${op.read(0, "u32")}===${at}`);
    op.emit(raise(op, Status.INVALID_PC, "a branch index is out of range"));
  },
  ret(op) {
    op.flag("uni");
    op.expectOperands(0);
    if (op.builder.routine.isKernel) end(op);
    else op.exit({ kind: "stop", result: js`t.leave()` });
  },
  exit: end,
  trap(op) {
    op.expectOperands(0);
    op.emit(raise(op, Status.LAUNCH_FAILED, "the kernel executed a trap"));
  },
  nanosleep(op) {
    op.choice(["u32"]);
    op.expectOperands(1);
    op.emit(js`t.fuel-=Math.min(${op.read(0, "u32")}>>>0,${MAX_SLEEP});`);
    op.exit({ kind: "pause", result: op.builder.constant(REST) });
  },
};
