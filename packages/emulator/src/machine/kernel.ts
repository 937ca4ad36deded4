import { PtxError } from "../ptx/error.ts";
import type { Routine } from "../ptx/syntax.ts";
import type { Code, Linkage } from "../translate/linkage.ts";
import { translate } from "../translate/routine.ts";
import type { AddressSpace } from "./address-space.ts";
import type { Dim3 } from "./errors.ts";
import { type Layout, layOut, RESERVED_SHARED } from "./layout.ts";
import type { Access } from "./races/watch.ts";

export interface Parameter {
  readonly offset: number;
  readonly size: number;
}

/** A module, as its kernels see it. */
export interface Home {
  readonly memory: AddressSpace;
  readonly device: number;
  /** Comes before its code runs, since other modules may share that. */
  enter(): void;
}

/** What is known of a kernel once it and the functions that it may call are translated. */
export interface Needs {
  /** The size of the largest stack frame among them. */
  readonly localBytes: number;
  /** Enough stack for those functions if none recurses. The driver provides that much whatever the limit. */
  readonly stackBytes: number;
  /** Why it cannot be launched, as a sentence that names the instruction. */
  readonly refusal: string | undefined;
  /** The driver's functions that it may call, such as `malloc`. */
  readonly systemCalls: readonly string[];
}

const MAX_THREADS = 1024;
/** The larger size came with PTX 8.1, for sm_70 and later. */
const MAX_PARAMETER_BYTES = { old: 4352, new: 32764 };
const MAX_STATIC_SHARED_BYTES = 48 * 1024;

export class Kernel {
  readonly name: string;
  readonly module: Home;
  readonly parameters: readonly Parameter[];
  /** The size of the packed parameter block. */
  readonly parameterBytes: number;
  readonly staticSharedBytes: number;
  /** 1024, or less under `__launch_bounds__`. */
  readonly maxThreads: number;
  /** The only block shape allowed, if the kernel sets one. */
  readonly requiredBlock: Dim3 | undefined;
  /** @internal */
  readonly code: Code;
  /** @internal The instructions that the race checks have numbered, if they are on. */
  readonly accesses: readonly Access[] | undefined;
  /** @internal */
  readonly shared: Layout;
  readonly #reached: readonly Code[];
  readonly #linkage: Linkage;
  #needs: Needs | undefined;

  /** @internal */
  constructor(module: Home, routine: Routine, linkage: Linkage) {
    const { name, line, tuning } = routine;
    const { version, architecture } = linkage.program;
    const parameters = layOut(routine.parameters.filter((each) => each.kind === "variable"));
    const room =
      MAX_PARAMETER_BYTES[10 * version[0] + version[1] >= 81 && architecture >= 70 ? "new" : "old"];
    if (parameters.size > room) {
      throw new PtxError(line, `${name} has ${parameters.size} bytes of parameters; ${room} fit`);
    }
    const required = tuning.get("reqntid");
    const bound = (required ?? tuning.get("maxntid"))?.reduce((a, b) => a * b, 1) ?? MAX_THREADS;
    this.name = name;
    this.module = module;
    this.parameters = [...parameters.offsets].map(([{ size }, offset]) => ({ offset, size }));
    this.parameterBytes = parameters.size;
    this.maxThreads = Math.min(bound, MAX_THREADS);
    this.requiredBlock = required && [required[0] ?? 1, required[1] ?? 1, required[2] ?? 1];
    this.code = linkage.codeOf(routine);
    this.accesses = linkage.checks ? linkage.accesses : undefined;
    this.#linkage = linkage;
    this.#reached = linkage.reachableFrom(this.code);
    const shared = layOut([...new Set(this.#reached.flatMap((each) => [...each.shared]))]);
    this.shared = shared;
    this.code.layout = shared;
    this.staticSharedBytes = shared.size - (shared.offsets.has(RESERVED_SHARED) ? RESERVED_SHARED.size : 0);
    if (this.staticSharedBytes > MAX_STATIC_SHARED_BYTES) {
      const problem = `${name} has ${this.staticSharedBytes} bytes of static shared memory; ${MAX_STATIC_SHARED_BYTES} fit`;
      throw new PtxError(line, problem);
    }
  }

  /** Translates it, the first time. Throws a `PtxError` if it is malformed. */
  needs(): Needs {
    this.#needs ??= this.#findNeeds();
    return this.#needs;
  }

  /** @internal The offsets of the parameters that lead to all the global memory that it writes, if known. */
  writtenParameters(): ReadonlySet<number> | undefined {
    const isKnown = this.#reached.every((each) => each.executable().writtenParameters);
    return isKnown ? this.code.executable().writtenParameters : undefined;
  }

  #findNeeds(): Needs {
    const { name, tuning } = this.code.routine;
    const reached = this.#reached;
    for (const { routine } of reached) translate(routine, this.#linkage);
    const needsClusters = tuning.has("explicitcluster") || tuning.has("reqnctapercluster");
    const refusal = needsClusters ? "clusters" : reached.find((each) => each.refusal)?.refusal;
    return {
      localBytes: reached.reduce((most, each) => Math.max(most, each.frameBytes), 0),
      stackBytes: reached.reduce((sum, each) => sum + each.stackBytes, 0),
      refusal: refusal && `${name}: the emulator does not support ${refusal}.`,
      systemCalls: [...new Set(reached.flatMap((each) => [...each.systemCalls]))],
    };
  }
}
