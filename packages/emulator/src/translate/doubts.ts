// Makes the doubts of `machine/races/doubts.ts` follow values from register to register.
import { gate, join, use } from "../machine/races/doubts.ts";
import { type Js, js, lines, ZERO } from "./js.ts";
import type { Op } from "./op.ts";
import type { Register } from "./registers.ts";
import { newStep, type Step } from "./step.ts";
import { gatesOf, isPure } from "./uses.ts";

function nameOf(register: Register | undefined): Js {
  return register?.doubt?.words[0] ?? ZERO;
}

function doubtsOf(registers: readonly Register[]): Register[] {
  const doubts: Register[] = [];
  for (const { doubt } of registers) if (doubt && !doubts.includes(doubt)) doubts.push(doubt);
  return doubts;
}

function uses(op: Op, registers: readonly Register[]): Js {
  return lines(doubtsOf(registers).map(({ words }) => js`if(${words}!==0)${op.call(use, ...words)};`));
}

function joined(op: Op, doubts: readonly Js[]): Js {
  const some = doubts.filter((doubt) => doubt !== ZERO);
  if (some.length < 2) return some[0] ?? ZERO;
  return js`(${some.reduce((a, b) => js`${a}||${b}`)})&&${some.reduce((a, b) => op.call(join, a, b))}`;
}

function resultOf(op: Op, { reads }: Step): Js {
  if (gatesOf(op).length === 0)
    return joined(
      op,
      doubtsOf(reads).map(({ words }) => words[0]),
    );
  const [a, b] = [op.registerAt(1), op.registerAt(2)];
  if (op.name === "selp") {
    const chosen =
      nameOf(a) === nameOf(b) ? nameOf(a) : js`(${op.read(3, "pred")}?${nameOf(a)}:${nameOf(b)})`;
    return joined(op, [chosen, nameOf(op.registerAt(3))]);
  }
  if (!a || !b || doubtsOf([a, b]).length === 0) return ZERO;
  const decides = ({ words }: Register) =>
    js`(${words.reduce((low, high) => js`${low}|${high}`)})===${Number(op.name === "or")}`;
  return js`(${nameOf(a)}||${nameOf(b)})&&${op.call(gate, nameOf(a), decides(a), nameOf(b), decides(b))}`;
}

/** Adds to a translated instruction what it does with the doubts of its registers. */
export function followDoubts(op: Op): void {
  const { steps } = op;
  if (
    !steps.some(({ reads, writes }) => reads.some(({ doubt }) => doubt) || writes.some(({ doubt }) => doubt))
  )
    return;
  const shuffled = op.name === "shfl" ? op.registerAt(1) : undefined;
  for (const step of steps) {
    const written = doubtsOf(step.writes);
    const set = (value: Js) => written.reduce((all, { words }) => js`${words}=${all}`, value);
    const used = step.reads.filter((register) => register !== shuffled);
    if (isPure(op)) step.code = js`${set(resultOf(op, step))};${step.code}`;
    else step.code = js`${uses(op, used)}${written.length > 0 ? js`${set(ZERO)};` : js``}${step.code}`;
    step.reads.push(...doubtsOf(step.reads));
    step.writes.push(...written);
  }
  const guard = steps[0].guard && op.instruction.guard && op.register(op.instruction.guard);
  if (guard?.doubt) steps.unshift({ ...newStep(), code: uses(op, [guard]), reads: [guard.doubt] });
}
