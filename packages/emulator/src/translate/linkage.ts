import type { MemoryBlock } from "../machine/address-space.ts";
import type { Location, SourcePlace } from "../machine/errors.ts";
import type { Layout } from "../machine/layout.ts";
import type { Access } from "../machine/races/watch.ts";
import type { Callee } from "../machine/thread.ts";
import type { Declaration, Instruction, Program, Routine, SourceLine, Variable } from "../ptx/syntax.ts";

/** A translated routine. */
export interface Code extends Callee {
  readonly routine: Routine;
  isTranslated: boolean;
  /** For a kernel, where the shared variables are. */
  layout: Layout | undefined;
  /** The first thing in it that is not supported. */
  refusal: string | undefined;
  readonly shared: Set<Variable>;
  readonly callees: Set<Code>;
  readonly systemCalls: Set<string>;
  callsPointers: boolean;
}

/** Function pointers are small multiples of this, where no memory is. */
const CODE_STRIDE = 16;

/** What the names in a module stand for. */
export class Linkage {
  readonly program: Program;
  /** Whether the code is checked for races. */
  readonly checks: boolean;
  /** The instructions that those checks have numbered. */
  readonly accesses: Access[] = [];
  /** Gives the true place of a line whose file has only a name. */
  relocate: ((place: SourcePlace) => SourcePlace | undefined) | undefined;
  readonly #blocks: ReadonlyMap<Variable, MemoryBlock>;
  readonly #constants: readonly MemoryBlock[];
  readonly #codes = new Map<Routine, Code>();
  readonly #pointedTo: Code[] = [];

  constructor(program: Program, blocks: ReadonlyMap<Variable, MemoryBlock>, checks: boolean) {
    this.checks = checks;
    this.program = program;
    this.#blocks = blocks;
    this.#constants = [...blocks].filter(([{ space }]) => space === "const").map(([, block]) => block);
  }

  codeOf(routine: Routine): Code {
    const code = this.#codes.get(routine) ?? {
      routine,
      location: this.locationOf({ line: routine.line, source: routine.body?.[0]?.source }),
      executable: () => ({
        pieces: [],
        ints: [],
        floats: [],
        doubts: 0,
        isStraight: false,
        writtenParameters: undefined,
      }),
      isTranslated: false,
      layout: undefined,
      frameBytes: 0,
      stackBytes: 0,
      refusal: undefined,
      shared: new Set(),
      callees: new Set(),
      systemCalls: new Set(),
      callsPointers: false,
    };
    this.#codes.set(routine, code);
    return code;
  }

  /** The address of a function or of a variable in global memory. */
  addressOf(declaration: Declaration): number | undefined {
    if (declaration.kind === "variable") return this.#blocks.get(declaration)?.base;
    if (declaration.kind !== "routine") return undefined;
    const code = this.codeOf(declaration);
    return CODE_STRIDE * (this.#pointedTo.indexOf(code) + 1 || this.#pointedTo.push(code));
  }

  isConstant(address: number): boolean {
    return this.#constants.some(({ base, size }) => address >= base && address < base + size);
  }

  codeAt(low: number, high: number): Code | undefined {
    return high === 0 ? this.#pointedTo[low / CODE_STRIDE - 1] : undefined;
  }

  /** `code` and all that it may call. */
  reachableFrom(code: Code): Code[] {
    const reached = new Set([code]);
    const targets = this.#pointedTo.filter(({ routine }) => routine.body && !routine.isKernel);
    for (const { callees, callsPointers } of reached) {
      for (const callee of [...callees, ...(callsPointers ? targets : [])]) reached.add(callee);
    }
    return [...reached];
  }

  locationOf({ line: ptxLine, source }: Pick<Instruction, "line" | "source">): Location {
    return { ptxLine, places: source && (() => this.#placesOf(source)) };
  }

  #placesOf({ file: index, line, caller }: SourceLine): SourcePlace[] {
    const place = { file: this.program.files.get(index) ?? "", line };
    return [...(caller ? this.#placesOf(caller) : []), this.relocate?.(place) ?? place];
  }
}
