import { misuse } from "../checks/misuse.ts";
import { checkOptions } from "../checks/options.ts";
import { elementLayout } from "../elements/element-types.ts";
import { hostMemoryOf } from "../elements/host-arrays.ts";
import { type BufferOf, REGION } from "../elements/region.ts";
import { countOf } from "../elements/strides.ts";
import type { ElementType, HostArray, HostArrayFor } from "../elements/types.ts";
import { allocUnsafe } from "../memory/buffers/create.ts";
import { DeviceBuffer, type TransferOptions } from "../memory/buffers/device-buffer.ts";
import { checkStrided, isStrided, type Strided, StridedView } from "../memory/buffers/strided-view.ts";
import { beforeAccess } from "../queue/access.ts";
import { checkDevice } from "../queue/device-checks.ts";
import { type Device, deviceOf } from "../queue/device-of.ts";
import { noteReplaced } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { type EnqueueOptions, timelineOf } from "../stream/stream.ts";
import {
  type ArrayEnd,
  type ArrayHandle,
  copyTexels,
  denseRows,
  type RowsEnd,
  rowsOfView,
} from "./array-copy.ts";
import type { ChannelOf, TexelType } from "./formats.ts";
import { byteLengthOf, extentOf, type Geometry, spellShape } from "./geometry.ts";
import { usableExtent } from "./linear-memory.ts";

/** The other end of a copy: a buffer of texels or of their channels, or a view of the array's shape. */
export type TexelMemory<T extends TexelType> = BufferOf<T | ChannelOf<T>> | Strided<T & ElementType>;

const STREAM = ["stream"];
const READ = ["stream", "signal"];

/**
 * Texels in the device's own layout, which CUDA calls an array. Kernels reach them through a texture or a
 * surface. Work on it happens in the order of the calls, whatever the streams.
 *
 * ```ts
 * using image = gpu.allocArray("u8x4", [480, 640]);
 * image.write(pixels);
 * ```
 */
export class TextureArray<T extends TexelType = TexelType> {
  /** The type of a texel. */
  readonly type: T;
  /** In C's order: the width is last, and layers and faces are first. */
  readonly shape: readonly number[];
  /** @internal */
  readonly geometry: Geometry;
  readonly #end: ArrayEnd;
  /** The mipmapped array that this is a level of, which it keeps from the garbage collector. */
  readonly #owner: object | undefined;
  #closed = false;

  /** @internal */
  constructor(geometry: Geometry, end: ArrayEnd, owner?: object) {
    this.type = geometry.texel.type as T;
    this.shape = geometry.shape;
    this.geometry = geometry;
    this.#end = end;
    this.#owner = owner;
    if (owner === undefined) end.resource.closeWith(this);
  }

  /** Whether the first axis counts layers. */
  get layered(): boolean {
    return this.geometry.layered;
  }

  /** Whether it holds the six faces of a cube. */
  get cubemap(): boolean {
    return this.geometry.cubemap;
  }

  /** The bytes of the texels alone. The device may pad them. */
  get byteLength(): number {
    return byteLengthOf(this.geometry);
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#end.resource.context);
  }

  /** The driver's `CUarray`. */
  get handle(): ArrayHandle {
    beforeAccess(this.open("handle").resource, "export");
    return this.#end.array;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#closed || this.#end.resource.closed;
  }

  /** Copies in every channel of every texel, in C's order. It returns once `source` may be changed again. */
  write(source: HostArrayFor<ChannelOf<T>>, options?: EnqueueOptions): void {
    const timeline = this.#timelineFor("write", options, STREAM);
    const layout = elementLayout(this.geometry.texel.channel);
    this.#checkSize("write", hostMemoryOf(layout, source, "write").byteLength, layout.size);
    using channels = this.#allocChannels(timeline, options);
    channels.write(source, options);
    this.copyFrom(channels, options);
  }

  /** Every channel of every texel, in C's order, after the work that has been asked for so far. */
  async read(options?: TransferOptions): Promise<HostArray<ChannelOf<T>>> {
    using channels = this.#allocChannels(this.#timelineFor("read", options, READ), options);
    this.copyTo(channels, { stream: options?.stream });
    return channels.read(options);
  }

  /** Like `read`, but it blocks. */
  readSync(options?: EnqueueOptions): HostArray<ChannelOf<T>> {
    using channels = this.#allocChannels(this.#timelineFor("readSync", options, STREAM), options);
    this.copyTo(channels, options);
    return channels.readSync(options);
  }

  /** Replaces every texel, from a buffer, a view or another array of this device. */
  copyFrom(texels: TextureArray<T> | TexelMemory<T>, options?: EnqueueOptions): void {
    const source = isStrided(texels) ? checkStrided("copyFrom", texels) : texels;
    const timeline = this.#timelineFor("copyFrom", options, STREAM);
    const from = this.#otherEnd("copyFrom", source);
    if (from === undefined) {
      using dense = this.#allocChannels(timeline, options);
      this.#viewOf(dense).copyFrom(source as StridedView, options);
      this.copyFrom(dense, options);
    } else if (!("array" in from && from.array === this.#end.array)) {
      copyTexels(timeline, this.open("copyFrom"), from, this.geometry);
      if (this.#owner === undefined) noteReplaced(this.#end.resource, from.resource);
    }
  }

  /** Copies every texel to a buffer or a view. */
  copyTo(memory: TexelMemory<T>, options?: EnqueueOptions): void {
    const destination = isStrided(memory) ? checkStrided("copyTo", memory) : memory;
    const timeline = this.#timelineFor("copyTo", options, STREAM);
    if (destination instanceof TextureArray)
      throw new TypeError("copyTo needs a buffer or a StridedView. Between arrays, use copyFrom.");
    const to = this.#otherEnd("copyTo", destination);
    if (to === undefined) {
      using dense = this.#allocChannels(timeline, options);
      this.copyTo(dense, options);
      (destination as StridedView).copyFrom(this.#viewOf(dense), options);
    } else {
      copyTexels(timeline, to, this.open("copyTo"), this.geometry);
      if (destination instanceof DeviceBuffer) destination.noteOverwritten(this.#end.resource);
    }
  }

  /**
   * Returns at once. The memory is released after the work, the textures and the surfaces that use it.
   * Closing one level of a mipmapped array closes nothing else.
   */
  close(): void {
    this.#closed = true;
    if (this.#owner === undefined) this.#end.resource.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  open(subject: string): ArrayEnd {
    if (this.closed) throw new TypeError(`${subject}: the array is closed.`);
    return this.#end;
  }

  #timelineFor(subject: string, options: EnqueueOptions | undefined, known: readonly string[]): Timeline {
    checkOptions(subject, options, known);
    return timelineOf(this.open(subject).resource.context, options?.stream, subject);
  }

  /** Host copies pass through linear memory, which has the fast paths and never blocks on earlier work. */
  #allocChannels({ context }: Timeline, options: EnqueueOptions | undefined): DeviceBuffer<ChannelOf<T>> {
    const { channel, channels } = this.geometry.texel;
    const length = countOf(this.shape) * channels;
    return allocUnsafe(context, channel as ChannelOf<T>, length, { stream: options?.stream });
  }

  #viewOf(channels: DeviceBuffer<ChannelOf<T>>): StridedView {
    return new StridedView(channels.as(this.type as ElementType), this.shape);
  }

  /** `undefined` for a view whose strides take more than one copy. */
  #otherEnd(subject: string, other: unknown): ArrayEnd | RowsEnd | undefined {
    const { geometry } = this;
    const { context } = this.#end.resource;
    if (other instanceof DeviceBuffer) {
      if (other.type !== this.type && other.type !== geometry.texel.channel)
        throw misuse(subject, `a buffer of ${this.type}`, other);
      this.#checkSize(subject, other.byteLength, other[REGION].layout.size);
      return denseRows(usableExtent(subject, context, other), geometry);
    }
    if (!(other instanceof StridedView || other instanceof TextureArray))
      throw misuse(subject, "a buffer, a StridedView or a TextureArray", other);
    if (other.type !== this.type) throw misuse(subject, `texels of type ${this.type}`, other.type);
    if (`${other.shape}` !== `${this.shape}`) {
      throw new RangeError(
        `${subject} needs the shape ${spellShape(this.shape)}, got ${spellShape(other.shape)}.`,
      );
    }
    if (other instanceof StridedView)
      return rowsOfView(other, usableExtent(subject, context, other.buffer), geometry);
    if (extentOf(other.geometry).Height !== extentOf(geometry).Height)
      throw new TypeError(`${subject} cannot copy between rows and layers. Copy through a buffer.`);
    const end = other.open(`${subject}: source`);
    checkDevice(context, subject, "an array", end.resource.context);
    return end;
  }

  #checkSize(subject: string, byteLength: number, elementSize: number): void {
    if (byteLength === this.byteLength) return;
    throw new RangeError(
      `${subject} needs ${this.byteLength / elementSize} elements for ${spellShape(this.shape)} of ${this.type}, got ${byteLength / elementSize}.`,
    );
  }
}
