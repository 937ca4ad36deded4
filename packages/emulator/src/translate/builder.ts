import { high } from "../machine/arithmetic/scratch.ts";
import { alignUp, layOut } from "../machine/layout.ts";
import type { Registers, Routine, Variable } from "../ptx/syntax.ts";
import { type Js, js } from "./js.ts";
import type { Code, Linkage } from "./linkage.ts";
import { Register } from "./registers.ts";
import type { Survey } from "./survey.ts";

/** A callee's frame starts at a multiple of this, which is enough for any alignment that C++ code asks for. */
const FRAME_ALIGNMENT = 128;

/** What a GPU's code saves on the stack in a routine that calls another, beside the values that it needs later. */
const CALL_BYTES = 12;

/**
 * What the instructions of one routine share. Their code can use `t`, the thread; `f`, its frame; and the
 * scratch variables `lo`, `x`, `y`, `o` and `v`; and the names of `BLOCK_VARIABLES` in `pieces.ts`.
 */
export class Builder {
  readonly routine: Routine;
  readonly linkage: Linkage;
  readonly code: Code;
  readonly frame: ReadonlyMap<Variable, number>;
  readonly kernelParameters: ReadonlyMap<Variable, number>;
  /** Where a function's results and parameters are on the stack. */
  readonly slots: ReadonlyMap<Variable | Registers, Js>;
  readonly constants = new Map<unknown, Js>();
  readonly registers: Register[] = [];
  /** Whether the present instruction has asked for something that only the second translation knows. */
  hasGuessed = false;
  #survey: Survey | undefined;
  /** The instructions that call another routine. */
  readonly calls: number[] = [];
  readonly #registers = new Map<Registers, Map<string, Register>>();

  constructor(routine: Routine, linkage: Linkage) {
    const inSpace = (space: string) => routine.variables.filter((each) => each.space === space);
    // Local arrays come last, so that running off their end leaves the frame and faults.
    const frame = layOut([...inSpace("param"), ...inSpace("local")]);
    const passed = [...routine.results, ...routine.parameters];
    this.routine = routine;
    this.linkage = linkage;
    this.code = linkage.codeOf(routine);
    this.code.frameBytes = frame.size;
    this.frame = frame.offsets;
    this.slots = new Map(routine.isKernel ? [] : passed.map((each, index) => [each, js`f.slots[${index}]`]));
    this.kernelParameters = layOut(
      routine.isKernel ? passed.filter((each) => each.kind === "variable") : [],
    ).offsets;
  }

  /** Set for the second translation, if the code is to be checked for races. */
  get survey(): Survey | undefined {
    this.hasGuessed ||= this.linkage.checks;
    return this.#survey;
  }

  set survey(survey: Survey | undefined) {
    this.#survey = survey;
  }

  /** Where a callee's frame starts. */
  get nextFrame(): Js {
    return js`f.base+${alignUp(this.code.frameBytes, FRAME_ALIGNMENT)}`;
  }

  /** The high word of the 64-bit helper that was called last. */
  get high(): Js {
    return js`${this.constant(high)}[0]`;
  }

  /** The name under which the generated code sees a value. */
  constant(value: unknown): Js {
    let name = this.constants.get(value);
    if (name === undefined) {
      name = js`k${this.constants.size}`;
      this.constants.set(value, name);
    }
    return name;
  }

  /** The register that the instruction at `index` names. */
  register(declaration: Registers, name: string, index: number): Register {
    const family = this.#registers.get(declaration) ?? new Map<string, Register>();
    let register = family.get(name);
    if (!register) {
      register = new Register(declaration.bits, this.registers.length, index);
      this.registers.push(register);
      this.#registers.set(declaration, family.set(name, register));
    }
    register.last = index;
    return register;
  }

  /** Gives a register another, for the doubts of its values. */
  doubt(register: Register): void {
    register.doubt = new Register(32, this.registers.length, register.first);
    register.doubt.holdsDoubt = true;
    this.registers.push(register.doubt);
  }

  /** About the size of its frame on a GPU. Ask once every instruction is translated. */
  estimateStack(): number {
    const { size } = layOut(this.routine.variables.filter((each) => each.space === "local"));
    if (this.calls.length === 0) return alignUp(size, 8);
    const live = new Int32Array((this.routine.body?.length ?? 0) + 1);
    for (const { words, first, last } of this.registers) {
      live[first] += words.length;
      live[last] -= words.length;
    }
    for (let index = 1; index < live.length; index++) live[index] += live[index - 1];
    const saved = this.calls.reduce((most, index) => Math.max(most, live[index]), 0);
    return alignUp(size + CALL_BYTES + 4 * saved, 8);
  }
}
