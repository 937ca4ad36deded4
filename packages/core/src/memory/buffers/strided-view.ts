import { article, misuse } from "../../checks/misuse.ts";
import { checkInteger, checkList, checkOptions } from "../../checks/options.ts";
import { difference } from "../../elements/compatibility.ts";
import { elementLayout } from "../../elements/element-types.ts";
import { hostMemoryOf } from "../../elements/host-arrays.ts";
import { type ArgumentUse, KERNEL_ARGUMENT } from "../../elements/kernel-argument.ts";
import { alignUp } from "../../elements/layout.ts";
import { REGION } from "../../elements/region.ts";
import { checkShape, countOf, denseStrides, isDistinct, reachOf } from "../../elements/strides.ts";
import type { ElementType, HostArray, HostArrayFor } from "../../elements/types.ts";
import { beforeAccess, beforeWork } from "../../queue/access.ts";
import type { Context } from "../../queue/context.ts";
import type { Device } from "../../queue/device-of.ts";
import { throwIfFailed } from "../../queue/failures.ts";
import type { EnqueueOptions } from "../../stream/stream.ts";
import type { UnsafeOptions } from "../allocation/clear.ts";
import { type Extent, offsetBy } from "../allocation/extent.ts";
import { exportDLPack } from "../interop/dlpack-export.ts";
import { copyStrided, type StridedPlace } from "../transfers/copy-strided.ts";
import { type AllocOptions, alloc, allocUnsafe } from "./create.ts";
import { DeviceBuffer, type TransferOptions } from "./device-buffer.ts";

/** A buffer seen as an array of several dimensions. Whatever takes a view takes any object with these members. */
export interface Strided<T extends ElementType = ElementType> {
  /** The memory that it views. It is read before the other members. */
  readonly buffer: DeviceBuffer<T>;
  /** The size of each axis. */
  readonly shape: readonly number[];
  /** The elements from one index of each axis to the next. */
  readonly strides: readonly number[];
  /** Where in the buffer its first element is. */
  readonly offset: number;
}

/** Options of `new StridedView`. */
export interface StridedViewOptions {
  /** In elements, one for each axis. The default is C's order with no gaps. */
  readonly strides?: readonly number[];
  /** Where in the buffer the first element is. */
  readonly offset?: number;
}

const STREAM = ["stream"];

/**
 * A buffer seen as an array of several dimensions. A kernel's pointer takes it as the address of its first element.
 *
 * ```ts
 * const image = new StridedView(gpu.zeros("u8", 480 * 640), [480, 640]);
 * const corner = await image.slice([0, 16], [0, 16]).read();
 * ```
 */
export class StridedView<T extends ElementType = ElementType> implements Strided<T> {
  /** The memory that it views. */
  readonly buffer: DeviceBuffer<T>;
  /** The size of each axis. */
  readonly shape: readonly number[];
  /** The elements from one index of each axis to the next. */
  readonly strides: readonly number[];
  /** Where in the buffer its first element is. */
  readonly offset: number;
  #ownsBuffer = false;
  /** What kernels are given, and the extent that it was cut from, which a growable buffer replaces. */
  #argument: { readonly buffer: DeviceBuffer<T>; readonly of: Extent } | undefined = undefined;

  /** Views a buffer with no copy. Every element of the view must lie inside it. */
  constructor(buffer: DeviceBuffer<T>, shape: readonly number[], options?: StridedViewOptions) {
    if (!(buffer instanceof DeviceBuffer)) throw misuse("StridedView", "a buffer", buffer);
    checkOptions("StridedView", options, ["strides", "offset"]);
    this.buffer = buffer;
    this.shape = Object.freeze(checkShape("StridedView", shape));
    this.offset = checkInteger("StridedView: offset", options?.offset ?? 0);
    this.strides = Object.freeze(
      checkList("StridedView: strides", options?.strides ?? denseStrides(this.shape), (subject, stride) =>
        checkInteger(subject, stride, Number.MIN_SAFE_INTEGER),
      ),
    );
    if (this.strides.length !== this.shape.length) {
      throw misuse("StridedView", `${this.shape.length} strides`, this.strides.length, RangeError);
    }
    const { start, end } = reachOf(this.shape, this.strides);
    if (end > start && (this.offset + start < 0 || this.offset + end > buffer.length)) {
      throw new RangeError(
        `StridedView: the view reaches from element ${this.offset + start} up to ${this.offset + end}, and the buffer has ${buffer.length}.`,
      );
    }
  }

  /** A view of the same elements as any strided object, such as another package's array. */
  static from<T extends ElementType>(source: Strided<T>): StridedView<T> {
    const { buffer, shape, strides, offset } = checkStrided("StridedView.from", source);
    return new StridedView(buffer as DeviceBuffer<T>, shape, { strides, offset });
  }

  /** @internal A view that closes its buffer. */
  static owning<T extends ElementType>(
    buffer: DeviceBuffer<T>,
    shape: readonly number[],
    options: StridedViewOptions,
  ): StridedView<T> {
    const view = new StridedView(buffer, shape, options);
    view.#ownsBuffer = true;
    return view;
  }

  /** The element type. */
  get type(): T {
    return this.buffer.type;
  }

  /** The device of its buffer. */
  get device(): Device {
    return this.buffer.device;
  }

  /** Whether its buffer has been closed. */
  get closed(): boolean {
    return this.buffer.closed;
  }

  /** The part of the buffer from the view's first element to the last that it reaches. */
  [KERNEL_ARGUMENT](_use: ArgumentUse): DeviceBuffer<T> {
    const { buffer, offset } = this;
    // The launch then refuses it, and names the parameter.
    if (buffer.closed) return buffer;
    if (this.#argument?.of !== buffer[REGION] || this.#argument.buffer.closed) {
      const { end } = reachOf(this.shape, this.strides);
      const part = end === 0 ? buffer.subarray(0, 0) : buffer.subarray(offset, offset + end);
      this.#argument = { buffer: part, of: buffer[REGION] };
    }
    return this.#argument.buffer;
  }

  /** A part of the view: `[start, end]` for each of the first axes. */
  slice(...ranges: readonly (readonly [start: number, end: number])[]): StridedView<T> {
    if (ranges.length > this.shape.length)
      throw misuse("slice", `at most ${this.shape.length} ranges`, ranges.length, RangeError);
    let { offset } = this;
    const shape = this.shape.map((size, axis) => {
      const range = ranges[axis] ?? [0, size];
      if (!Array.isArray(range) || range.length !== 2)
        throw misuse(`slice: axis ${axis}`, "[start, end], with no step", range);
      const start = checkInteger(`slice: the start of axis ${axis}`, range[0], 0, size);
      offset += start * this.strides[axis];
      return checkInteger(`slice: the end of axis ${axis}`, range[1], start, size) - start;
    });
    return new StridedView(this.buffer, shape, {
      strides: this.strides,
      offset: shape.includes(0) ? 0 : offset,
    });
  }

  /** Copies from a view of the same type and shape, whatever its strides. */
  copyFrom(strided: Strided<T>, options?: EnqueueOptions): void {
    const timeline = this.buffer.timelineFor("copyFrom", options, STREAM);
    const source = checkStrided("copyFrom", strided);
    const { layout } = this.buffer[REGION];
    if (difference(layout, source.buffer[REGION].layout) !== undefined) {
      throw misuse("copyFrom", `${article(layout.name)} buffer`, source.buffer);
    }
    if (`${source.shape}` !== `${this.shape}`) {
      throw new RangeError(
        `copyFrom needs the shape [${this.shape.join(", ")}], got [${source.shape.join(", ")}].`,
      );
    }
    if (!isDistinct(this.shape, this.strides))
      throw new RangeError("copyFrom: the destination's elements overlap.");
    beforeWork([source.buffer[REGION].resource], [this.buffer[REGION].resource]);
    copyStrided(
      timeline,
      this.#place(timeline.context),
      source.#place(timeline.context),
      this.shape,
      layout.size,
    );
    if (this.#ownsBuffer || countOf(this.shape) === this.buffer.length)
      this.buffer.noteOverwritten(source.buffer[REGION].resource);
  }

  /** Copies in an array that holds the elements in C's order, with no gaps. */
  write(source: HostArrayFor<T>, options?: EnqueueOptions): void {
    hostMemoryOf(this.buffer[REGION].layout, source, "write");
    using dense = this.#dense("write", options, STREAM);
    dense.buffer.write(source, options);
    this.copyFrom(dense, options);
  }

  /** The elements in C's order, with no gaps. */
  async read(options?: TransferOptions): Promise<HostArray<T>> {
    using dense = this.#dense("read", options, ["stream", "signal"]);
    dense.copyFrom(this, { stream: options?.stream });
    return dense.buffer.read(options);
  }

  /** Like `read`, but it blocks. */
  readSync(options?: EnqueueOptions): HostArray<T> {
    using dense = this.#dense("readSync", options, STREAM);
    dense.copyFrom(this, options);
    return dense.buffer.readSync(options);
  }

  /**
   * The address of a `DLManagedTensorVersioned` for another addon, which must call its deleter. The data is
   * ready for work on `stream`, and lasts until then even if the buffer is closed.
   */
  toDLPack(options?: EnqueueOptions): bigint {
    const timeline = this.buffer.timelineFor("toDLPack", options, STREAM);
    const { resource } = this.buffer[REGION];
    beforeAccess(resource, "export");
    throwIfFailed(resource.carrier?.doubt);
    return exportDLPack(timeline, this.#place(timeline.context), this.buffer[REGION].layout, this.shape);
  }

  /** Closes the buffer, if `allocPitched` or `fromDLPack` made it for this view. */
  close(): void {
    if (this.#ownsBuffer) this.buffer.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  #place(context: Context): StridedPlace {
    const extent = this.buffer[REGION];
    const obstacle = extent.obstacle(context);
    if (obstacle !== undefined)
      throw new TypeError(`A strided view needs a buffer that it can use, got ${obstacle}.`);
    const { resource, kind, address, layout } = extent;
    return { resource, kind, address: offsetBy(address, this.offset * layout.size), strides: this.strides };
  }

  #dense(subject: string, options: EnqueueOptions | undefined, known: readonly string[]): StridedView<T> {
    const { context } = this.buffer.timelineFor(subject, options, known);
    const buffer = allocUnsafe(context, this.type, countOf(this.shape), { stream: options?.stream });
    return StridedView.owning(buffer, this.shape, {});
  }
}

export function isStrided(value: unknown): value is Strided {
  return typeof value === "object" && value !== null && "buffer" in value && "shape" in value;
}

/** A checked view that cannot change. Call it before other checks: an array's getters may queue work. */
export function checkStrided(subject: string, value: unknown): StridedView {
  if (value instanceof StridedView) return value;
  if (isStrided(value)) {
    const { buffer, shape, strides, offset } = value;
    // A default for a misspelt member would read the wrong elements.
    if (strides !== undefined && offset !== undefined)
      return new StridedView(buffer, shape, { strides, offset });
  }
  throw misuse(subject, "a StridedView, or an object with buffer, shape, strides and offset", value);
}

export function allocPitched<T extends ElementType>(
  context: Context,
  type: T,
  given: readonly number[],
  options: (AllocOptions & UnsafeOptions) | undefined,
): StridedView<T> {
  const shape = checkShape("allocPitched", given);
  if (shape.length < 2) throw misuse("allocPitched: shape", "at least 2 sizes", shape.length, RangeError);
  const { size } = elementLayout(type, "allocPitched: type");
  const alignment = context.attribute("TEXTURE_ALIGNMENT");
  // The fewest elements whose bytes are a multiple of the alignment, which is a power of two.
  const step = alignment / Math.min(size & -size, alignment);
  const padded = shape.with(-1, alignUp(shape[shape.length - 1], step));
  return StridedView.owning(alloc(context, "device", type, countOf(padded), options, "allocPitched"), shape, {
    strides: denseStrides(padded),
  });
}
