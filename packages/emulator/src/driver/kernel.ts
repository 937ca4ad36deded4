import { inspect } from "node:util";
import type { KernelArguments } from "@cuda-node/native";
import { type Dim3, type Kernel, Launch, MAX_LOCAL_BYTES, type PtxModule } from "../machine/index.ts";
import type { Context } from "./context.ts";
import type { Memory } from "./memory/allocation.ts";
import { PrintBuffer } from "./print-buffer.ts";
import { invalid, leftOut, refuse } from "./refusal.ts";
import type { Slice } from "./work/scheduler.ts";

/** What every kernel claims to use. It lets a block have 1024 threads, and a multiprocessor 2048. */
export const REGISTERS = 32;

export class Module {
  readonly context: Context;
  readonly code: PtxModule;
  readonly entries: ReadonlyMap<string, Entry>;
  unloaded = false;

  constructor(context: Context, code: PtxModule) {
    this.context = context;
    this.code = code;
    this.entries = new Map(Array.from(code.kernels, ([name, kernel]) => [name, new Entry(this, kernel)]));
  }
}

/** A kernel in a context: what the driver calls a function. */
export class Entry {
  readonly module: Module;
  readonly context: Context;
  readonly kernel: Kernel;
  maxDynamicShared: number;
  carveout = -1;

  constructor(module: Module, kernel: Kernel) {
    this.module = module;
    this.context = module.context;
    this.kernel = kernel;
    this.maxDynamicShared =
      this.context.device.attributes.MAX_SHARED_MEMORY_PER_BLOCK - kernel.staticSharedBytes;
  }

  /** How many blocks fit on one multiprocessor. */
  occupancy(threads: number, dynamicShared: number): number {
    if (threads > this.kernel.maxThreads || dynamicShared > this.maxDynamicShared) return 0;
    const card = this.context.device.attributes;
    const shared = this.kernel.staticSharedBytes + dynamicShared + card.RESERVED_SHARED_MEMORY_PER_BLOCK;
    return Math.min(
      card.MAX_BLOCKS_PER_MULTIPROCESSOR,
      Math.floor(card.MAX_THREADS_PER_MULTIPROCESSOR / (32 * Math.ceil(threads / 32))),
      Math.floor(card.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR / shared),
    );
  }
}

export interface Shape {
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly dynamicSharedBytes: number;
}

export interface KernelCall extends Shape {
  readonly entry: Entry;
  readonly parameters: Uint8Array;
}

export function checkedCall(entry: Entry, shape: Shape, values: KernelArguments | undefined): KernelCall {
  const { name, maxThreads, requiredBlock } = entry.kernel;
  const { refusal, localBytes } = entry.kernel.needs();
  const { grid, block, dynamicSharedBytes } = shape;
  const card = entry.context.device.attributes;
  if (refusal) refuse("NOT_SUPPORTED", refusal);
  checkWithin(name, "grid", grid, [card.MAX_GRID_DIM_X, card.MAX_GRID_DIM_Y, card.MAX_GRID_DIM_Z]);
  checkWithin(name, "block", block, [card.MAX_BLOCK_DIM_X, card.MAX_BLOCK_DIM_Y, card.MAX_BLOCK_DIM_Z]);
  const threads = block[0] * block[1] * block[2];
  if (threads > maxThreads)
    invalid(`${name}: a block has ${threads} threads, and ${maxThreads} are allowed.`);
  if (requiredBlock?.some((size, axis) => size !== block[axis])) {
    invalid(`${name}: a block must be ${requiredBlock.join("×")}, not ${block.join("×")}.`);
  }
  if (dynamicSharedBytes > entry.maxDynamicShared) {
    invalid(
      `${name}: ${dynamicSharedBytes} bytes of dynamic shared memory pass its limit, ${entry.maxDynamicShared}.`,
    );
  }
  if (localBytes > MAX_LOCAL_BYTES)
    invalid(
      `${name}: a thread needs ${localBytes} bytes of local memory, and ${MAX_LOCAL_BYTES} are allowed.`,
    );
  return { grid, block, dynamicSharedBytes, entry, parameters: pack(entry.kernel, values ?? []) };
}

function checkWithin(name: string, what: string, sizes: Dim3, limits: Dim3): void {
  if (sizes.every((size, axis) => size >= 1 && size <= limits[axis])) return;
  invalid(`${name}: a ${what} of ${sizes.join("×")} is not between 1×1×1 and ${limits.join("×")}.`);
}

/** Copies the arguments, as the driver does during the call. It would read past a short one. */
function pack(
  { name, parameters, parameterBytes }: Kernel,
  values: NonNullable<KernelArguments>,
): Uint8Array {
  if (ArrayBuffer.isView(values)) {
    if (values.byteLength === parameterBytes) return bytesOf(values).slice();
    const sizes = `${name} takes ${parameterBytes} bytes of arguments, got ${values.byteLength}.`;
    refuse(values.byteLength < parameterBytes ? "INVALID_VALUE" : "LAUNCH_OUT_OF_RESOURCES", sizes);
  }
  if (!Array.isArray(values)) leftOut("kernel arguments that are given as native addresses");
  if (values.length !== parameters.length) {
    invalid(`${name} takes ${parameters.length} arguments, got ${values.length}.`);
  }
  const packed = new Uint8Array(parameterBytes);
  for (const [index, { offset, size }] of parameters.entries()) {
    const value = values[index];
    const bytes = bytesOf(typeof value === "bigint" ? BigUint64Array.of(value) : value);
    if (bytes.length < size) invalid(`${name}: argument ${index} needs ${size} bytes, got ${bytes.length}.`);
    packed.set(bytes.subarray(0, size), offset);
  }
  return packed;
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  if (!ArrayBuffer.isView(view)) throw new TypeError(`A typed array is needed, got ${inspect(view)}.`);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function startKernel(memory: Memory, call: KernelCall, yields: (() => boolean) | undefined): Slice {
  const { entry, grid, block, dynamicSharedBytes, parameters } = call;
  const { kernel, context, module } = entry;
  let launch: Launch | undefined;
  let touchedAbsent = false;
  let printed: PrintBuffer | undefined;
  const { stackSize, printfFifoSize } = context.limits;
  for (const name of kernel.needs().systemCalls) context.systemCalls.add(name);
  return (work) => {
    if (module.unloaded) refuse("INVALID_PC", `${kernel.name} ran after its module had been unloaded.`);
    launch ??= new Launch(kernel, {
      grid,
      block,
      dynamicSharedBytes,
      parameters,
      yields,
      heap: context.heap,
      objects: context.objects,
      stackLimit: stackSize,
      canAccess(touched) {
        touchedAbsent = memory.of(touched)?.present === false;
        return !touchedAbsent && memory.isReachable(touched, context);
      },
      print(text, stream) {
        printed ??= new PrintBuffer(printfFifoSize);
        if (stream === "stdout") printed.add(text);
        else process.stderr.write(text);
      },
    });
    const done = launch.advance(work);
    const { fault } = launch;
    if (done) printed?.flush(kernel.name);
    if (fault && touchedAbsent) {
      refuse(
        "ILLEGAL_ADDRESS",
        `${fault.message} Its stream has not allocated it yet, or a graph has freed it.`,
      );
    }
    if (fault) throw fault;
    return done;
  };
}
