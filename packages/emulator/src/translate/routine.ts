import { describeLocation } from "../machine/errors.ts";
import type { Executable } from "../machine/thread.ts";
import { firstArchitectureOf } from "../ptx/availability.ts";
import type { Instruction, Routine } from "../ptx/syntax.ts";
import { Builder } from "./builder.ts";
import { followDoubts } from "./doubts.ts";
import { INSTRUCTIONS } from "./instructions/index.ts";
import type { Linkage } from "./linkage.ts";
import { Op } from "./op.ts";
import { assemble } from "./pieces.ts";
import { chooseFloats } from "./registers.ts";
import type { Step } from "./step.ts";
import { Survey } from "./survey.ts";
import { Unsupported } from "./unsupported.ts";

/**
 * Fills in the routine's `Code`. This first translation finds its faults and how it uses its registers.
 * A second, when it first runs, does again the instructions whose code depends on that.
 */
export function translate(routine: Routine, linkage: Linkage): void {
  const code = linkage.codeOf(routine);
  if (!routine.body || code.isTranslated) return;
  const builder = new Builder(routine, linkage);
  const last: Instruction = { opcode: "ret", operands: [], scope: linkage.program.scope, line: routine.line };
  const ops = [...routine.body, last].map((each, index) => translateInstruction(each, index, builder));
  code.isTranslated = true;
  if ([...routine.results, ...routine.parameters].some((each) => each.kind === "registers")) {
    code.refusal ??= `parameters in registers (${routine.name})`;
  }
  code.stackBytes = routine.isKernel ? 0 : builder.estimateStack();
  code.executable = () => {
    const executable = generate(builder, ops);
    code.executable = () => executable;
    return executable;
  };
}

function generate(builder: Builder, surveyed: readonly Op[]): Executable {
  chooseFloats(builder.registers);
  const survey = builder.linkage.checks ? new Survey(surveyed) : undefined;
  const writtenParameters = survey?.writtenParameters();
  builder.survey = survey;
  for (const register of survey?.uses.doubted(surveyed) ?? []) builder.doubt(register);
  const steps: Step[] = [];
  const ops = surveyed.map((op) =>
    op.isFinal ? op : translateInstruction(op.instruction, op.index, builder),
  );
  const starts = ops.map((op) => steps.push(...op.steps) - op.steps.length);
  for (const { exit } of steps) if (exit?.kind === "jump") exit.target = starts[exit.target];
  const isStraight =
    steps.every(({ exit }, at) => exit?.kind !== "pause" && (exit?.kind !== "jump" || exit.target > at)) &&
    ops.every(({ name }) => name !== "call" && name !== "cp");
  return {
    ...assemble(steps, [...builder.constants.keys()], isStraight && builder.routine.isKernel),
    isStraight,
    writtenParameters,
  };
}

function translateInstruction(instruction: Instruction, index: number, builder: Builder): Op {
  const op = new Op(instruction, index, builder);
  builder.hasGuessed = false;
  try {
    const translator = INSTRUCTIONS.get(op.name);
    const since = translator ? firstArchitectureOf(instruction.opcode) : Number.POSITIVE_INFINITY;
    const { architecture, target } = builder.linkage.program;
    if (!translator || since === Number.POSITIVE_INFINITY) throw new Unsupported();
    if (since > architecture) throw op.error(`needs sm_${since} or later, and the code is for ${target}`);
    translator(op);
    if (op.modifiers.length > 0) throw new Unsupported();
    op.finish();
    op.hasGuessed = builder.hasGuessed;
    if (builder.survey) followDoubts(op);
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const what = error.what ?? `the instruction ${instruction.opcode}`;
    builder.code.refusal ??= `${what} (${describeLocation(op.location)})`;
  }
  return op;
}
