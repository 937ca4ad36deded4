import { basename } from "node:path";
import { PtxError } from "../ptx/error.ts";
import { bitsOf } from "../ptx/operands.ts";
import { parse } from "../ptx/parse.ts";
import { type Initial, type Program, type Routine, TYPE_BITS, type Variable } from "../ptx/syntax.ts";
import { type Code, Linkage } from "../translate/linkage.ts";
import { translate } from "../translate/routine.ts";
import type { AddressSpace, MemoryBlock } from "./address-space.ts";
import type { Dim3, SourcePlace } from "./errors.ts";
import { type Layout, layOut, RESERVED_SHARED } from "./layout.ts";
import type { Access } from "./races/watch.ts";
import { keepTranslation, keptTranslation } from "./translations.ts";

export interface Parameter {
  readonly offset: number;
  readonly size: number;
}

export interface Kernel {
  readonly name: string;
  readonly module: PtxModule;
  readonly parameters: readonly Parameter[];
  /** The size of the packed parameter block. */
  readonly parameterBytes: number;
  readonly staticSharedBytes: number;
  /** The size of the largest stack frame among it and the functions that it may call. */
  readonly localBytes: number;
  /** Enough stack for those functions if none recurses. The driver provides that much whatever the limit. */
  readonly stackBytes: number;
  /** 1024, or less under `__launch_bounds__`. */
  readonly maxThreads: number;
  /** The only block shape allowed, if the kernel sets one. */
  readonly requiredBlock: Dim3 | undefined;
  /** Why it cannot be launched, as a sentence that names the instruction. */
  readonly refusal: string | undefined;
  /** The driver's functions that it may call, such as `malloc`. */
  readonly systemCalls: readonly string[];
  /** @internal */
  readonly code: Code;
  /** @internal */
  readonly shared: Layout;
  /** @internal For the race checks, if they are on. */
  readonly checks:
    | { readonly accesses: readonly Access[]; writtenParameters(): ReadonlySet<number> | undefined }
    | undefined;
}

const MAX_THREADS = 1024;
const MAX_CONSTANT_BYTES = 64 * 1024;
/** The larger size came with PTX 8.1, for sm_70 and later. */
const MAX_PARAMETER_BYTES = { old: 4352, new: 32764 };
const MAX_STATIC_SHARED_BYTES = 48 * 1024;

/** PTX that is loaded on one device. */
export class PtxModule {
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
      if (!known) for (const routine of routines) translate(routine, linkage);
      const kernels = routines.filter((each) => each.isKernel);
      this.kernels = new Map(kernels.map((each) => [each.name, describeKernel(this, each, linkage)]));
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

  /** Comes before its code runs, since other modules may share that. */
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

function describeKernel(module: PtxModule, routine: Routine, linkage: Linkage): Kernel {
  const { name, line, tuning } = routine;
  const code = linkage.codeOf(routine);
  const reached = linkage.reachableFrom(code);
  const shared = layOut([...new Set(reached.flatMap((each) => [...each.shared]))]);
  code.layout = shared;
  const staticSharedBytes = shared.size - (shared.offsets.has(RESERVED_SHARED) ? RESERVED_SHARED.size : 0);
  const parameters = layOut(routine.parameters.filter((each) => each.kind === "variable"));
  const [major, minor] = module.version;
  const room = MAX_PARAMETER_BYTES[10 * major + minor >= 81 && module.architecture >= 70 ? "new" : "old"];
  if (parameters.size > room) {
    throw new PtxError(line, `${name} has ${parameters.size} bytes of parameters; ${room} fit`);
  }
  if (staticSharedBytes > MAX_STATIC_SHARED_BYTES) {
    const problem = `${name} has ${staticSharedBytes} bytes of static shared memory; ${MAX_STATIC_SHARED_BYTES} fit`;
    throw new PtxError(line, problem);
  }
  const required = tuning.get("reqntid");
  const bound = (required ?? tuning.get("maxntid"))?.reduce((a, b) => a * b, 1) ?? MAX_THREADS;
  const needsClusters = tuning.has("explicitcluster") || tuning.has("reqnctapercluster");
  const refusal = needsClusters ? "clusters" : reached.find((each) => each.refusal)?.refusal;
  const writtenParameters = () =>
    reached.every((each) => each.executable().writtenParameters)
      ? code.executable().writtenParameters
      : undefined;
  return {
    name,
    module,
    parameters: [...parameters.offsets].map(([{ size }, offset]) => ({ offset, size })),
    parameterBytes: parameters.size,
    staticSharedBytes,
    localBytes: reached.reduce((most, each) => Math.max(most, each.frameBytes), 0),
    stackBytes: reached.reduce((sum, each) => sum + each.stackBytes, 0),
    maxThreads: Math.min(bound, MAX_THREADS),
    requiredBlock: required && [required[0] ?? 1, required[1] ?? 1, required[2] ?? 1],
    refusal: refusal && `${name}: the emulator does not support ${refusal}.`,
    systemCalls: [...new Set(reached.flatMap((each) => [...each.systemCalls]))],
    code,
    shared,
    checks: linkage.checks ? { accesses: linkage.accesses, writtenParameters } : undefined,
  };
}
