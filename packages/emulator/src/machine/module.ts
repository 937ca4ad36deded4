import { basename } from "node:path";
import { PtxError } from "../ptx/error.ts";
import { bitsOf } from "../ptx/operands.ts";
import { parse } from "../ptx/parse.ts";
import { type Initial, type Program, TYPE_BITS, type Variable } from "../ptx/syntax.ts";
import { Linkage } from "../translate/linkage.ts";
import { findReferences } from "../translate/references.ts";
import { translate } from "../translate/routine.ts";
import type { AddressSpace, MemoryBlock } from "./address-space.ts";
import type { SourcePlace } from "./errors.ts";
import { type Home, Kernel } from "./kernel.ts";
import { keepTranslation, keptTranslation } from "./translations.ts";

const MAX_CONSTANT_BYTES = 64 * 1024;

/** PTX that is loaded on one device. */
export class PtxModule implements Home {
  readonly memory: AddressSpace;
  readonly device: number;
  /** The ISA version, as in `[8, 8]`. */
  readonly version: readonly [major: number, minor: number];
  /** As in `"sm_75"`. */
  readonly target: string;
  /** As in 75. */
  readonly architecture: number;
  /** By lowered name. */
  readonly kernels: ReadonlyMap<string, Kernel>;
  /** The `__device__`, `__constant__` and `__managed__` variables, by lowered name. */
  readonly globals: ReadonlyMap<string, MemoryBlock>;
  /** The total size of its `__constant__` variables. */
  readonly constantBytes: number;
  readonly #linkage: Linkage;
  readonly #blocks = new Map<Variable, MemoryBlock>();
  #relocate: Linkage["relocate"];

  /** Throws a `PtxError` for malformed text, or a `MachineError` if its variables do not fit. */
  constructor(memory: AddressSpace, text: string, device = 0, checks = true) {
    const known = keptTranslation(text, checks);
    const program = known?.program ?? parse(text);
    const declarations = [...new Set(program.scope.names.values())];
    const routines = declarations.filter((each) => each.kind === "routine").filter((each) => each.body);
    const variables = [
      ...declarations.filter((each) => each.kind === "variable"),
      ...routines.flatMap((each) => each.variables),
    ].filter(isStatic);
    const constants = variables.filter(({ space }) => space === "const");
    this.memory = memory;
    this.device = device;
    this.version = program.version;
    this.target = program.target;
    this.architecture = program.architecture;
    this.constantBytes = constants.reduce((sum, { size }) => sum + size, 0);
    if (this.constantBytes > MAX_CONSTANT_BYTES) {
      const problem = `the module has ${this.constantBytes} bytes of constant memory; ${MAX_CONSTANT_BYTES} fit`;
      throw new PtxError(constants[constants.length - 1].line, problem);
    }
    try {
      for (const variable of variables) {
        const kind = variable.managed ? "managed" : "device";
        this.#blocks.set(variable, memory.allocate(variable.size, { kind, device, name: variable.name }));
      }
      const linkage = known ?? new Linkage(program, this.#blocks, checks);
      this.#linkage = linkage;
      for (const [variable, block] of this.#blocks) initialise(block, variable, program, linkage);
      if (!known) for (const routine of routines) findReferences(routine, linkage);
      const kernels = routines.filter((each) => each.isKernel);
      this.kernels = new Map(kernels.map((each) => [each.name, new Kernel(this, each, linkage)]));
      // What would fail the load is looked for now. The compiler's own instructions can wait until they are needed.
      for (const routine of routines) if (routine.mayBeMalformed) translate(routine, linkage);
      if (variables.length === 0) keepTranslation(text, linkage);
    } catch (error) {
      this.unload();
      throw error;
    }
    this.globals = new Map([...this.#blocks].map(([variable, block]) => [variable.name, block]));
  }

  /** Makes faults name another place for the lines of the source that was compiled as `name`. */
  relocate(name: string, placeOf: (line: number) => SourcePlace | undefined): void {
    this.#relocate = relocation(name, placeOf);
  }

  enter(): void {
    this.#linkage.relocate = this.#relocate;
  }

  /** Frees its variables. */
  unload(): void {
    for (const block of this.#blocks.values()) this.memory.free(block);
  }
}

function relocation(name: string, placeOf: (line: number) => SourcePlace | undefined): Linkage["relocate"] {
  return ({ file, line }) => (basename(file) === basename(name) ? placeOf(line) : undefined);
}

function isStatic({ space, external }: Variable): boolean {
  return (space === "global" || space === "const") && !external;
}

function initialise(block: MemoryBlock, variable: Variable, program: Program, linkage: Linkage): void {
  const width = (TYPE_BITS.get(variable.type) ?? 8) / 8;
  const bitsOfInitial = (value: Initial): bigint => {
    if (value.kind !== "name") return bitsOf(value, variable.type);
    const target = program.scope.names.get(value.name);
    if (!target) throw new PtxError(variable.line, `${value.name} is not declared`);
    return BigInt((linkage.addressOf(target) ?? 0) + value.offset) >> BigInt(8 * (value.byte ?? 0));
  };
  for (const [index, value] of variable.initial) {
    let bits = bitsOfInitial(value);
    for (let at = index * width; at < (index + 1) * width; at++, bits >>= 8n) {
      block.view.setUint8(at, Number(bits & 0xffn));
    }
  }
}
