import type { ContextHandle } from "../backend/port.ts";
import { currentSettings } from "../backend/settings.ts";
import { checkFunction } from "../checks/callback.ts";
import type { CudaError } from "../checks/errors.ts";
import type { CodeSource } from "../compiler/object-code.ts";
import type { CompileOptions } from "../compiler/options.ts";
import type { Source } from "../compiler/source.ts";
import type { AnyHostArray, ElementType, ElementTypeOf, InputOf } from "../elements/types.ts";
import { GraphDefinition } from "../graph/definition.ts";
import type { GraphOptions } from "../graph/executable.ts";
import { captureGraph, type Graph } from "../graph/graph.ts";
import { type GraphMemory, graphMemoryOf } from "../graph/memory.ts";
import { compileModule, compileModuleSync, loadModule, loadModuleSync } from "../kernel/load.ts";
import type { Module } from "../kernel/module.ts";
import type { UnsafeOptions } from "../memory/allocation/clear.ts";
import { type MemoryInfo, memoryInfo } from "../memory/allocation/info.ts";
import { canAccessPeer, contextOf } from "../memory/allocation/location.ts";
import {
  createPool,
  defaultPool,
  type MemoryPool,
  type PoolOptions,
} from "../memory/allocation/memory-pool.ts";
import { onMemoryPressure } from "../memory/allocation/out-of-memory.ts";
import { type BufferCopy, copyBatch } from "../memory/buffers/copy-batch.ts";
import {
  type AllocOptions,
  alloc,
  allocUnsafe,
  type FromOptions,
  from,
  zeros,
} from "../memory/buffers/create.ts";
import type { DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import {
  allocGrowable,
  type GrowableBuffer,
  type GrowableOptions,
} from "../memory/buffers/growable-buffer.ts";
import type { PinnedBuffer } from "../memory/buffers/host-buffer.ts";
import {
  type BufferPrefetch,
  discardBatch,
  type ManagedBuffer,
  type PrefetchOptions,
  prefetchBatch,
} from "../memory/buffers/managed-buffer.ts";
import { allocPitched, type Strided, type StridedView } from "../memory/buffers/strided-view.ts";
import { type Adopted, adopt } from "../memory/interop/adopted.ts";
import { fromDLPack } from "../memory/interop/dlpack-import.ts";
import type { SharedBufferHandle } from "../memory/interop/offer.ts";
import { openShared } from "../memory/interop/open.ts";
import { type WrapOptions, wrap } from "../memory/interop/wrap.ts";
import { allocIpc } from "../memory/ipc/alloc.ts";
import { createIpcEvent, type IpcEvent, type IpcEventHandle, importEvent } from "../memory/ipc/event.ts";
import type { IpcBufferHandle } from "../memory/ipc/export.ts";
import { type ImportBufferOptions, importBuffer } from "../memory/ipc/import.ts";
import {
  createIpcPool,
  type ImportedPool,
  type IpcPool,
  type IpcPoolHandle,
  type IpcPoolOptions,
  importPool,
} from "../memory/ipc/pool.ts";
import type { CopyOptions } from "../memory/transfers/copy-hints.ts";
import { type Boundary, boundaryHooksOf } from "../queue/boundary.ts";
import { Context, perContext } from "../queue/context.ts";
import { registerDevice } from "../queue/device-of.ts";
import { uuidOf } from "../queue/identity.ts";
import { synchronizeAll, synchronizeAllSync } from "../queue/synchronize.ts";
import { defaultTimelineOf } from "../queue/timeline.ts";
import type { WaitOptions } from "../queue/wait.ts";
import type { Signatures, SignaturesOf } from "../signature/literal.ts";
import {
  createStream,
  type DefaultStream,
  type StreamOptions,
  type WrapStreamOptions,
  wrapStream,
} from "../stream/create.ts";
import { Event, type EventOptions } from "../stream/event.ts";
import { createPartitions, type Partition } from "../stream/partition.ts";
import type { PartitionRequest } from "../stream/split.ts";
import { type EnqueueOptions, Stream } from "../stream/stream.ts";
import {
  type AllocArrayOptions,
  allocArray,
  allocMipmappedArray,
  type MipmappedArrayOptions,
} from "../texture/allocate.ts";
import type { TexelType } from "../texture/formats.ts";
import type { MipmappedArray } from "../texture/mipmapped-array.ts";
import {
  type GLBuffer,
  type GLBufferOptions,
  type GLImage,
  type GLImageOptions,
  registerGLBuffer,
  registerGLImage,
} from "../texture/opengl.ts";
import type { TextureOptions } from "../texture/sampling.ts";
import { createTensorMap, type TensorMap, type TensorMapOptions } from "../texture/tensor-map.ts";
import {
  createSurface,
  createTexture,
  type Surface,
  type Texture,
  type TextureSource,
} from "../texture/texture.ts";
import type { TextureArray } from "../texture/texture-array.ts";
import { archOf, attributeOf, type DeviceProperties, propertiesOf } from "./properties.ts";
import { contextAt, deviceCount } from "./registry.ts";

// Inside the block below, `Device` would be that module's own name for it.
type ThisDevice = Device;

declare module "../queue/device-of.ts" {
  interface Above {
    device: ThisDevice;
  }
}

/**
 * One GPU. There is no current device: everything made from this one belongs to it.
 *
 * ```ts
 * const gpu = Device.get();
 * using x = gpu.zeros("f32", 1024);
 * ```
 */
export class Device {
  static readonly #of = perContext((context) => new Device(context));

  /** The device with this index. It is shared, and never closed. The first call starts the driver. */
  static get(index = 0): Device {
    return Device.#of(contextAt(index));
  }

  /** Every device that CUDA shows this process, by index. */
  static list(): Device[] {
    return Array.from({ length: deviceCount() }, (_, index) => Device.get(index));
  }

  /** @internal */
  readonly context: Context;
  /** Its place in `Device.list()`, which follows `CUDA_VISIBLE_DEVICES`. */
  readonly index: number;
  /** The product's name, such as `"NVIDIA H100 80GB HBM3"`. */
  readonly name: string;
  /** Whether it is the emulator's, which runs kernels on the CPU. */
  readonly emulated: boolean;
  /** Where work goes when no stream is given. */
  readonly stream: Stream;
  /** Resolves, with the error, when a fault has made the device unusable. */
  readonly lost: Promise<CudaError>;

  private constructor(context: Context) {
    if (!(context instanceof Context))
      throw new TypeError("A Device is not made with `new`. Use Device.get(index).");
    this.context = context;
    this.index = context.index;
    this.name = context.driver.deviceGetName(context.device);
    this.emulated = currentSettings().emulate !== undefined;
    this.stream = new Stream(defaultTimelineOf(context));
    this.lost = context.lost;
    registerDevice(context, this);
  }

  /** The driver's `CUdevice`. */
  get handle(): number {
    return this.context.device;
  }

  /** The driver's `CUcontext`, which is the device's primary context. */
  get contextHandle(): ContextHandle {
    return this.context.handle;
  }

  /** Compiles for this device and loads the result. A string literal gives the kernels static types. */
  compile<const S extends Source, const O extends CompileOptions | undefined = undefined>(
    source: S,
    options?: O,
  ): Promise<Module<SignaturesOf<S, O>>> {
    return compileModule(this.context, source, options);
  }

  /** Like {@link Device.compile}, for a caller that cannot await. It blocks the event loop. */
  compileSync<const S extends Source, const O extends CompileOptions | undefined = undefined>(
    source: S,
    options?: O,
  ): Module<SignaturesOf<S, O>> {
    return compileModuleSync(this.context, source, options);
  }

  /** Loads the best of the code's images for this device. It needs no compiler. */
  load<S extends Signatures = Signatures>(code: CodeSource<S>, options?: WaitOptions): Promise<Module<S>> {
    return loadModule(this.context, code, options);
  }

  /** Like {@link Device.load}, for a caller that cannot await. It blocks the event loop. */
  loadSync<S extends Signatures = Signatures>(code: CodeSource<S>): Module<S> {
    return loadModuleSync(this.context, code);
  }

  /** Its architecture, such as `"sm_90"`. */
  get arch(): `sm_${number}` {
    return archOf(this.context);
  }

  /** Its UUID as `nvidia-smi -L` prints it. That names the card in every process, which the index does not. */
  get uuid(): string {
    return uuidOf(this.context);
  }

  /** Its compute capability, memory, limits and features. */
  get properties(): DeviceProperties {
    return propertiesOf(this.context);
  }

  /** Any `CU_DEVICE_ATTRIBUTE_*`, without that prefix: `gpu.attribute("L2_CACHE_SIZE")`. */
  attribute(name: string): number {
    return attributeOf(this.context, name);
  }

  /** Whether the hardware lets this device's kernels reach the memory of `peer`. */
  canAccessPeer(peer: Device): boolean {
    return canAccessPeer(this.context, contextOf("canAccessPeer", peer));
  }

  /** Lets this device's kernels use buffers from `peer.pool`. Copies between devices work without it. */
  enablePeerAccess(peer: Device): void {
    defaultPool(contextOf("enablePeerAccess", peer)).grantAccess(this);
  }

  /** Device memory with every byte zero. */
  alloc<T extends ElementType>(type: T, length: number, options?: AllocOptions): DeviceBuffer<T> {
    return alloc(this.context, "device", type, length, options);
  }

  /** Like `alloc` without the clearing, so it may hold the data of a buffer that was closed. */
  allocUnsafe<T extends ElementType>(type: T, length: number, options?: AllocOptions): DeviceBuffer<T> {
    return allocUnsafe(this.context, type, length, options);
  }

  /** Like `alloc`. Inside a capture, each launch of the graph clears it again. */
  zeros<T extends ElementType>(type: T, length: number, options?: AllocOptions): DeviceBuffer<T> {
    return zeros(this.context, type, length, options);
  }

  /**
   * Device memory with a copy of a typed array or a `StructArray`. It returns once the array may be changed
   * again.
   */
  from<A extends AnyHostArray>(array: A, options?: AllocOptions): DeviceBuffer<ElementTypeOf<A>>;
  /** Device memory with the values converted to `type`. One that does not fit throws. */
  from<T extends ElementType>(
    values: ArrayLike<InputOf<T> | number> | AnyHostArray,
    options: FromOptions<T>,
  ): DeviceBuffer<T>;
  from<T extends ElementType>(values: unknown, options?: Partial<FromOptions<T>>): DeviceBuffer<T> {
    return from(this.context, values, options);
  }

  /** Pinned host memory, cleared. Pinning blocks for about half a millisecond a MiB. */
  allocPinned<T extends ElementType>(
    type: T,
    length: number,
    options?: AllocOptions & UnsafeOptions,
  ): PinnedBuffer<T> {
    return alloc(this.context, "pinned", type, length, options, "allocPinned") as PinnedBuffer<T>;
  }

  /** Memory that the driver moves between the host and the devices, cleared. */
  allocManaged<T extends ElementType>(
    type: T,
    length: number,
    options?: AllocOptions & UnsafeOptions,
  ): ManagedBuffer<T> {
    return alloc(this.context, "managed", type, length, options, "allocManaged") as ManagedBuffer<T>;
  }

  /** Device memory that can grow without moving. */
  allocGrowable<T extends ElementType>(type: T, length: number, options: GrowableOptions): GrowableBuffer<T> {
    return allocGrowable(this.context, type, length, options);
  }

  /** Device memory of this shape, with rows padded to the alignment that the device likes. */
  allocPitched<T extends ElementType>(
    type: T,
    shape: readonly number[],
    options?: AllocOptions & UnsafeOptions,
  ): StridedView<T> {
    return allocPitched(this.context, type, shape, options);
  }

  /** Core's own pool, which device memory comes from by default. Every thread of the process shares it. */
  get pool(): MemoryPool {
    return defaultPool(this.context);
  }

  /** A pool of its own, for the `memory` option of an allocation. */
  createPool(options?: PoolOptions): MemoryPool {
    return createPool(this.context, options);
  }

  /**
   * Calls `hook` when an allocation has run out of memory, before core gives up, so that a cache can close what it
   * holds. Returns the function that unsubscribes.
   */
  onMemoryPressure(hook: () => void): () => void {
    return onMemoryPressure(this.context, hook);
  }

  /** How much memory the device has, and how much is free now. */
  memoryInfo(): MemoryInfo {
    return memoryInfo(this.context);
  }

  /** Many copies in one call, with the result of making them in order. */
  copyBatch(copies: readonly BufferCopy[], options?: CopyOptions): void {
    copyBatch(this.context, copies, options);
  }

  /** Many prefetches of managed memory in one call. */
  prefetchBatch(prefetches: readonly BufferPrefetch[], options?: PrefetchOptions): void {
    prefetchBatch(this.context, prefetches, options);
  }

  /** Many discards of managed memory in one call. */
  discardBatch(buffers: readonly ManagedBuffer[], options?: EnqueueOptions): void {
    discardBatch(this.context, buffers, options);
  }

  /** Takes in device memory that another library owns. The caller vouches for the address and length. */
  wrap<T extends ElementType>(
    address: bigint,
    type: T,
    length: number,
    options?: WrapOptions,
  ): DeviceBuffer<T> {
    return wrap(this.context, address, type, length, options);
  }

  /**
   * Gives another library's object core's lifetimes. `release` is called once, with the device's context current,
   * after the result has been closed or collected and the work that named it has finished.
   */
  adopt<Handle>(handle: Handle, release: (handle: Handle) => void): Adopted<Handle> {
    return adopt(this.context, handle, release);
  }

  /** Takes over another addon's `DLManagedTensorVersioned`. Closing the result calls its deleter. */
  fromDLPack(tensor: bigint, options?: EnqueueOptions): StridedView {
    return fromDLPack(this.context, tensor, options);
  }

  /** Opens a handle from `buffer.share()`. Order between the threads is the caller's to keep. */
  open<T extends ElementType>(handle: SharedBufferHandle<T>): DeviceBuffer<T> {
    return openShared(this.context, handle);
  }

  /** Device memory that `export()` can give to another process. It takes a multiple of 2 MiB. */
  allocIpc<T extends ElementType>(type: T, length: number, options?: UnsafeOptions): DeviceBuffer<T> {
    return allocIpc(this.context, type, length, options);
  }

  /** A pool whose buffers `export()` can give to another process. It needs Linux. */
  createIpcPool(options?: IpcPoolOptions): IpcPool {
    return createIpcPool(this.context, options);
  }

  /** An event that `export()` can give to another process. */
  createIpcEvent(): IpcEvent {
    return createIpcEvent(this.context);
  }

  /** Opens another process's `buffer.export()`. Order between the processes is the caller's to keep. */
  importBuffer<T extends ElementType>(
    handle: IpcBufferHandle<T>,
    options?: ImportBufferOptions,
  ): Promise<DeviceBuffer<T>> {
    return importBuffer(this.context, handle, options);
  }

  /**
   * Opens another process's `pool.export()`. `fd` is the number that `pool.fd` has in this process, and
   * stays yours to close.
   */
  importPool(handle: IpcPoolHandle, fd: number): ImportedPool {
    return importPool(this.context, handle, fd);
  }

  /** Opens another process's `event.export()`. */
  importEvent(handle: IpcEventHandle): Promise<IpcEvent> {
    return importEvent(this.context, handle);
  }

  /** Memory for textures and surfaces, cleared. The shape is in C's order: `[height, width]`. */
  allocArray<T extends TexelType>(
    type: T,
    shape: readonly number[],
    options?: AllocArrayOptions,
  ): TextureArray<T> {
    return allocArray(this.context, type, shape, options);
  }

  /** Like `allocArray`, with levels of half the size, a quarter and so on. */
  allocMipmappedArray<T extends TexelType>(
    type: T,
    shape: readonly number[],
    options?: MipmappedArrayOptions,
  ): MipmappedArray<T> {
    return allocMipmappedArray(this.context, type, shape, options);
  }

  /** Lets kernels sample an array, a mipmapped array, a buffer or a view of two dimensions. */
  createTexture(source: TextureSource, options?: TextureOptions): Texture {
    return createTexture(this.context, source, options);
  }

  /** Lets kernels read and write an array that was made with `{ surface: true }`. */
  createSurface<T extends TexelType>(array: TextureArray<T>): Surface {
    return createSurface(this.context, array);
  }

  /** Lets kernels move tiles of a view with the tensor memory accelerator. */
  createTensorMap<T extends ElementType>(view: Strided<T>, options: TensorMapOptions): TensorMap {
    return createTensorMap(this.context, view, options);
  }

  /** Takes in a buffer of the OpenGL context that is current, by its name. */
  registerGLBuffer<T extends ElementType>(name: number, type: T, options?: GLBufferOptions): GLBuffer<T> {
    return registerGLBuffer(this.context, name, type, options);
  }

  /** Takes in a texture or a renderbuffer of the OpenGL context that is current, by its name. */
  registerGLImage<T extends TexelType>(name: number, type: T, options?: GLImageOptions): GLImage<T> {
    return registerGLImage(this.context, name, type, options);
  }

  /** Splits the multiprocessors into parts that do not compete, each with streams of its own. */
  createPartitions(parts: readonly PartitionRequest[]): Partition[] {
    return createPartitions(this.context, parts);
  }

  /** A stream whose work runs beside that of the others. */
  createStream(options?: StreamOptions): Stream {
    return createStream(this.context, options);
  }

  /** Takes in another library's `CUstream`, which must stay valid until the result is closed, or a default stream. */
  wrapStream(handle: bigint | DefaultStream, options?: WrapStreamOptions): Stream {
    return wrapStream(this.context, handle, options);
  }

  /** An event for `stream.record`. Until then it counts as done. */
  createEvent(options?: EventOptions): Event {
    return new Event(this.context, options);
  }

  /** Makes a graph of the work that a synchronous function asks of any stream. None of it runs yet. */
  capture(enqueue: () => unknown, options?: GraphOptions): Graph {
    return captureGraph(this.context, enqueue, options);
  }

  /** An empty graph, to build node by node. */
  createGraphDefinition(): GraphDefinition {
    return new GraphDefinition(this.context);
  }

  /** The memory that the driver keeps for graphs' allocation nodes. */
  get graphMemory(): GraphMemory {
    return graphMemoryOf(this.context);
  }

  /** Resolves when the work that is in this thread's streams now has finished. */
  synchronize(options?: WaitOptions): Promise<void> {
    return synchronizeAll(this.context, options);
  }

  /** Like `synchronize`, but it blocks. */
  synchronizeSync(): void {
    synchronizeAllSync(this.context);
  }

  /**
   * Lets a library queue the work that it has put off, before any `synchronize` of this device or its streams and
   * at both ends of `time` and `capture`. Returns the function that unsubscribes.
   */
  onBoundary(hook: (boundary: Boundary) => void | Promise<void>): () => void {
    checkFunction("onBoundary", hook);
    return boundaryHooksOf(this.context).add(hook);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Device(${this.index}) ${this.name}`;
  }
}
