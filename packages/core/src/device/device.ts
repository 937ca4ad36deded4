import type { ContextHandle } from "../backend/port.ts";
import type { CudaError } from "../base/errors.ts";
import type { AnyHostArray, ElementType, ElementTypeOf, InputOf } from "../base/types.ts";
import type { CodeSource } from "../compiler/object-code.ts";
import type { CompileOptions } from "../compiler/options.ts";
import type { Source } from "../compiler/source.ts";
import { compileModule, loadModule } from "../kernel/load.ts";
import type { Module } from "../kernel/module.ts";
import { type AllocOptions, alloc, type FromOptions, from, zeros } from "../memory/create.ts";
import type { DeviceBuffer } from "../memory/device-buffer.ts";
import type { ManagedBuffer, PinnedBuffer } from "../memory/host-buffer.ts";
import { type MemoryInfo, memoryInfo } from "../memory/info.ts";
import type { SharedBuffer } from "../memory/offer.ts";
import { openShared } from "../memory/open.ts";
import { type WrapOptions, wrap } from "../memory/wrap.ts";
import { type Context, perContext } from "../queue/context.ts";
import { synchronizeAll, synchronizeAllSync } from "../queue/synchronize.ts";
import type { WaitOptions } from "../queue/wait.ts";
import type { Signatures, SignaturesOf } from "../signature/literal.ts";
import { createStream, type StreamOptions, type WrapStreamOptions, wrapStream } from "../stream/create.ts";
import { Event, type EventOptions } from "../stream/event.ts";
import { Stream } from "../stream/stream.ts";
import { contextAt, deviceCount } from "./registry.ts";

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

  static list(): Device[] {
    return Array.from({ length: deviceCount() }, (_, index) => Device.get(index));
  }

  readonly index: number;
  readonly name: string;
  /** Where work goes when no stream is given. */
  readonly stream: Stream;
  /** Resolves, with the error, when a fault has made the device unusable. */
  readonly lost: Promise<CudaError>;
  /** @internal */
  readonly context: Context;

  private constructor(context: Context) {
    this.context = context;
    this.index = context.index;
    this.name = context.driver.deviceGetName(context.device);
    this.stream = new Stream(context.timeline);
    this.lost = context.lost;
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

  /** Loads the best of the code's images for this device. It needs no compiler. */
  load<S extends Signatures = Signatures>(code: CodeSource<S>, options?: WaitOptions): Promise<Module<S>> {
    return loadModule(this.context, code, options);
  }

  createStream(options?: StreamOptions): Stream {
    return createStream(this.context, options);
  }

  /** Takes in another library's `CUstream`, which must stay valid until the result is closed. */
  wrapStream(handle: bigint, options?: WrapStreamOptions): Stream {
    return wrapStream(this.context, handle, options);
  }

  createEvent(options?: EventOptions): Event {
    return new Event(this.context, options);
  }

  /** Device memory, with whatever it held before. */
  alloc<T extends ElementType>(type: T, length: number, options?: AllocOptions): DeviceBuffer<T> {
    return alloc(this.context, "device", type, length, options);
  }

  zeros<T extends ElementType>(type: T, length: number, options?: AllocOptions): DeviceBuffer<T> {
    return zeros(this.context, type, length, options);
  }

  /** Device memory with a copy of an array. With `type`, the values are converted and checked. */
  from<A extends AnyHostArray>(array: A, options?: AllocOptions): DeviceBuffer<ElementTypeOf<A>>;
  from<T extends ElementType>(
    values: ArrayLike<InputOf<T> | number> | AnyHostArray,
    options: FromOptions<T>,
  ): DeviceBuffer<T>;
  from(values: unknown, options?: Partial<FromOptions<ElementType>>): DeviceBuffer {
    return from(this.context, values, options);
  }

  /** Pinned host memory, with whatever it held before. Pinning blocks for about half a millisecond a MiB. */
  allocPinned<T extends ElementType>(type: T, length: number, options?: AllocOptions): PinnedBuffer<T> {
    return alloc(this.context, "pinned", type, length, options) as PinnedBuffer<T>;
  }

  allocManaged<T extends ElementType>(type: T, length: number, options?: AllocOptions): ManagedBuffer<T> {
    return alloc(this.context, "managed", type, length, options) as ManagedBuffer<T>;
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

  /** Opens a handle from `buffer.share()`. Order between the threads is the caller's to keep. */
  open<T extends ElementType>(handle: SharedBuffer<T>): DeviceBuffer<T> {
    return openShared(this.context, handle);
  }

  memoryInfo(): MemoryInfo {
    return memoryInfo(this.context);
  }

  /** Resolves when the work that is in this thread's streams now has finished. */
  synchronize(options?: WaitOptions): Promise<void> {
    return synchronizeAll(this.context, options);
  }

  synchronizeSync(): void {
    synchronizeAllSync(this.context);
  }
}
