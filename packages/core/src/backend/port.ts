/** @ts-ignore The public types reach this file, and the package is an optional peer. */
import type * as Driver12 from "@cuda-node/bindings-12/driver";
/** @ts-ignore The public types reach this file, and the package is an optional peer. */
import type * as Driver13 from "@cuda-node/bindings-13/driver";
import type { DevicePointer, Handle, NativeCallback } from "@cuda-node/native";
import type { SharedName } from "./shared-names.ts";

/** A major version of CUDA that core has bindings for. */
export type Major = 12 | 13;

export type Bindings12 = typeof Driver12;
export type Bindings13 = typeof Driver13;
// Spelt without the bindings, so that the public types hold with either major installed.
export type ContextHandle = Handle<"CUctx_st">;
export type StreamHandle = Handle<"CUstream_st">;
export type EventHandle = Handle<"CUevent_st">;
export type PoolHandle = Handle<"CUmemPoolHandle_st">;
export type GraphHandle = Handle<"CUgraph_st">;
export type NodeHandle = Handle<"CUgraphNode_st">;
export type ExecutableHandle = Handle<"CUgraphExec_st">;
export type DeviceAddress = DevicePointer;

/** The driver as CUDA 13's bindings spell it. `adapt-12.ts` fits the other major to it. */
export type Driver = { readonly [Name in SharedName]: Common<Bindings13[Name], Bindings12[Name]> } & {
  readonly promises: Pick<
    Bindings13["promises"],
    "funcLoad" | "linkAddData" | "linkComplete" | "moduleLoadDataEx"
  >;
};

/** A function as it is, and of an enum the members that both majors have. */
type Common<New, Old> = New extends number | CallableFunction
  ? New
  : Pick<New, Exclude<keyof New & keyof Old, "MAX" | "NUM_OPTIONS" | "NUM_INPUT_TYPES">>;

/** What core uses where `supports` says that it may. */
export type NewerDriver = Pick<
  Bindings13,
  | "CUdevResourceType"
  | "CUdevSmResourceGroup_flags"
  | "CUdevWorkqueueConfigScope"
  | "CUmemAllocationType"
  | "CUmemcpyFlags"
  | "CUmemcpySrcAccessOrder"
  | "deviceGetDevResource"
  | "devSmResourceSplit"
  | "memcpyBatchAsync"
  | "memcpyWithAttributesAsync"
  | "memDiscardAndPrefetchBatchAsync"
  | "memDiscardBatchAsync"
  | "memPrefetchBatchAsync"
>;

export type MemoryLocation = Driver13.CUmemLocation;

/** The driver functions that release one handle. */
export type Releaser =
  | "ipcCloseMemHandle"
  | "arrayDestroy"
  | "mipmappedArrayDestroy"
  | "surfObjectDestroy"
  | "texObjectDestroy"
  | "eventDestroy"
  | "memFree"
  | "memFreeHost"
  | "memPoolDestroy"
  | "graphDestroy"
  | "graphExecDestroy"
  | "greenCtxDestroy"
  | "moduleUnload"
  | "streamDestroy";

/** A pool does not count memory as free again after a plain `memFree`. A bigint is the address of another library's function. */
export type OrphanReleaser = Releaser | "memFreeAsync" | "memUnmap" | "memAddressFree" | bigint;

/** A wait that goes on outside the event loop. It keeps the process alive until `unref()`. */
export interface Sleep {
  /** Resolves when the wait ends, for good or ill: query the event to learn which. */
  readonly done: Promise<unknown>;
  ref(): void;
  unref(): void;
}

/**
 * Copies between ordinary arrays and device or managed memory, in no stream's order. Each has finished
 * when it returns. The context must be current.
 */
export interface Copier {
  toDevice(address: bigint, source: ArrayBufferView): void;
  toHost(address: bigint, into: ArrayBufferView): void;
}

/** Queues a copy of up to `limit` bytes to device memory, and has taken them when it returns. */
export interface InlineWriter {
  readonly limit: number;
  write(address: DeviceAddress, source: ArrayBufferView, stream: StreamHandle): void;
}

/** Pinned or managed memory, as JavaScript memory. */
export interface HostView {
  readonly buffer: ArrayBuffer;
  /** Where the memory starts, if `buffer` holds more than was asked for. */
  readonly byteOffset?: number;
  /** Detaches `buffer` at once. */
  revoke(): void;
}

export interface Sides {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** One kernel's `launchKernel`, with all but the bytes of its arguments set ahead of time. */
export interface Launcher {
  configure(grid: Sides, block: Sides, sharedMemory: number, stream: StreamHandle): void;
  /** Returns zero, or something else when nothing was launched. */
  readonly launch: () => number;
}

/** Counts the threads that hold a driver object, and releases it if the last one dies holding it. */
export interface Custody {
  /** `size` is for a releaser that takes one. Nothing is released before the dead thread's streams are idle. */
  enter(context: ContextHandle, releaser: OrphanReleaser, handle: bigint, size?: number): number;
  /** Enters a stream that is another library's. */
  borrowStream(context: ContextHandle): number;
  /** While this thread captures, no clean-up after a dead one waits for the whole device, which would spoil that. */
  capturing(isOpen: boolean): void;
  /** Holds the object until the lease is taken, or every copy of it has been collected. */
  offer(ticket: number, lease: BigUint64Array): boolean;
  take(ticket: number, handle: bigint, lease: bigint): boolean;
  leave(ticket: number): boolean;
  /** The first handle other than 0n that any thread has given under this name, or else 0n. It is never released. */
  singleton(name: string, candidate: bigint): bigint;
}

export interface HostFunction {
  readonly fn: NativeCallback;
  /** Later arrivals are dropped. */
  release(): void;
}

/** What core needs beside the driver's own functions. */
export interface Services {
  readonly codeKinds: readonly ("cubin" | "fatbin" | "ptx")[];
  /** Absent where threads do not share one driver. */
  readonly custody?: Custody;
  waitForEvent(context: ContextHandle, event: EventHandle): Sleep;
  /** Calls a releaser that waits for the whole device, off the event loop. Never keeps the process alive. */
  releaseInBackground(context: ContextHandle, releaser: Releaser, handle: bigint): Promise<void>;
  /** `stream` is for the copier's use, and holds none of the user's work. */
  createCopier(context: ContextHandle, stream: StreamHandle): Copier;
  readonly inlineWriter?: InlineWriter | undefined;
  /** Each launch takes what `packed` then holds. */
  createLauncher(kernel: bigint, packed: Uint8Array): Launcher;
  /** For a host node. `arrived` is called each time that work reaches it: on the event loop, or sooner on request. */
  createHostFunction(arrived: () => void): HostFunction;
  /** That request, for all that have been reached, in order. */
  deliverArrivals(): void;
  /** Plain copies of pinned memory. */
  readHost(address: bigint, into: ArrayBufferView): void;
  writeHost(address: bigint, source: ArrayBufferView): void;
  /** `unreachable` runs once, when the buffer has been revoked or collected and no alias of it is left. */
  viewHost(address: bigint, byteLength: number, unreachable: () => void): HostView;
  /** An array that is about to be filled, holding anything until then. */
  allocateArray(byteLength: number): ArrayBuffer;
  /** Tells the garbage collector of a change in the memory that JavaScript objects keep alive. */
  reportMemory(change: number): void;
  /** Hears when every context has been destroyed, and every handle with it. */
  onReset?(listener: () => void): void;
  /** Present where faults name lines. Its result makes those of a module name the caller's file that holds `source`. */
  traceSource?(source: string): (module: bigint, name: string) => void;
}

/** Everything that lies below core. */
export interface Port {
  readonly major: Major;
  /** Such as 13000 for CUDA 13.0. */
  readonly driverVersion: number;
  readonly driver: Driver;
  /** The driver as its own major spells it. */
  readonly bindings: object;
  readonly services: Services;
}
