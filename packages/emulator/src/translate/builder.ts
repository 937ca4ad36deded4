import { high } from "../machine/arithmetic/scratch.ts";
import { alignUp, layOut } from "../machine/layout.ts";
import type { Registers, Routine, Variable } from "../ptx/syntax.ts";
import { type Js, js } from "./js.ts";
import type { Code, Linkage } from "./linkage.ts";

/** A callee's frame starts at a multiple of this, which is enough for any alignment that C++ code asks for. */
const FRAME_ALIGNMENT = 128;

/**
 * The function that is being generated for one routine. Its code can use `t`, the thread; `fp`, the stack
 * offset of its frame; and the scratch variables `lo`, `x`, `o`, `v`, `carry` and `pc`.
 */
export class Builder {
  readonly routine: Routine;
  readonly linkage: Linkage;
  readonly code: Code;
  readonly frame: ReadonlyMap<Variable, number>;
  readonly kernelParameters: ReadonlyMap<Variable, number>;
  /** The names of the arguments that say where a function's results and parameters are on the stack. */
  readonly slots: ReadonlyMap<Variable | Registers, Js>;
  readonly constants = new Map<unknown, Js>();
  readonly variables: Js[] = [];
  /** The instructions that branches go to, and those among them that are reached from further on. */
  readonly targets = new Set<number>();
  readonly loopHeads = new Set<number>();
  suspends = false;
  readonly #registers = new Map<Registers, Map<string, Js[]>>();
  readonly #temporaries: Js[] = [];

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
    this.slots = new Map(routine.isKernel ? [] : passed.map((each, index) => [each, js`s${index}`]));
    this.kernelParameters = layOut(
      routine.isKernel ? passed.filter((each) => each.kind === "variable") : [],
    ).offsets;
  }

  /** Where a callee's frame starts. */
  get nextFrame(): Js {
    return js`fp+${alignUp(this.code.frameBytes, FRAME_ALIGNMENT)}`;
  }

  /** The high word of the 64-bit helper that was called last. */
  get high(): Js {
    return js`${this.constant(high)}[0]`;
  }

  /** The name under which the generated code sees a value. */
  constant(value: unknown): Js {
    const name = this.constants.get(value) ?? js`k${this.constants.size}`;
    this.constants.set(value, name);
    return name;
  }

  /** The variables that hold a register's words. */
  register(declaration: Registers, name: string): Js[] {
    const family = this.#registers.get(declaration) ?? new Map<string, Js[]>();
    const words =
      family.get(name) ?? Array.from({ length: Math.ceil(declaration.bits / 32) }, () => this.#variable());
    this.#registers.set(declaration, family.set(name, words));
    return words;
  }

  temporary(index: number): Js {
    this.#temporaries[index] ??= this.#variable();
    return this.#temporaries[index];
  }

  #variable(): Js {
    const name = js`r${this.variables.length}`;
    this.variables.push(name);
    return name;
  }
}
