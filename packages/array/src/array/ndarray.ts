import {
  type ArgumentUse,
  type Device,
  type DeviceBuffer,
  KERNEL_ARGUMENT,
  type Strided,
} from "@cuda-node/core";
import { misuse } from "@cuda-node/core/extend";
import type { NumberType, ScalarFunction } from "@cuda-node/kernels/internal";
import { createNode, NO_INPUTS, type Node } from "../graph/node.ts";
import { denseStrides, isDense, isRun, product, type View, viewOf } from "../graph/view.ts";
import { Cell } from "../record/cell.ts";
import type { Engine } from "../record/engine.ts";
import { storedNode, unheld, viewNode } from "../record/nodes.ts";
import { refuseBrackets } from "./brackets.ts";
import type { DType } from "./dtypes.ts";
import { countTo, formatShape, spreadsTo } from "./shapes.ts";

/** The package's functions that take an array first, as methods: `x.sum()` is `sum(x)`. */
// biome-ignore lint/suspicious/noEmptyInterface: generated/methods.ts adds to it.
export interface ArrayMethods {}

// biome-ignore lint/correctness/noUnusedVariables: it must have the parameters of the class.
export interface NDArray<D extends DType = DType> extends ArrayMethods {}

/**
 * An array of any number of axes on a GPU. Calls on it are recorded, and run as fused kernels when a result is needed.
 *
 * ```ts
 * const x = np.asarray([[1, 2], [3, 4]]);
 * await x.mul(x).sum({ axis: 0 }).toArray(); // [10, 20]
 * ```
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: generated/methods.ts installs the methods.
export class NDArray<D extends DType = DType> implements Strided<D> {
  // Without `declare`, each field would be set twice for each call that is recorded.
  /** The type of its elements. */
  declare readonly dtype: D;
  /** The number of its elements. */
  declare readonly size: number;
  /** Where in `buffer` its first element is. */
  declare readonly offset: number;
  /** @internal Its shape, for the calls that must be quick. V8 is slow to freeze a list, and to read a frozen one. */
  declare readonly extents: readonly number[];
  /** @internal */
  declare readonly elementType: NumberType;
  /** @internal */
  declare readonly engine: Engine;
  /** @internal Whether its elements may repeat, so that it cannot be written. */
  declare readonly isReadOnly: boolean;
  /** Absent when it has all of its cell, in order. */
  readonly #strides: readonly number[] | undefined;
  #cell: Cell | undefined;
  #shape: readonly number[] | undefined = undefined;
  #argument: DeviceBuffer | undefined = undefined;

  /** @internal */
  constructor(
    cell: Cell,
    shape: readonly number[],
    strides?: readonly number[],
    offset = 0,
    isReadOnly = false,
  ) {
    if (!(cell instanceof Cell))
      throw new TypeError("An NDArray is not made with `new`. Use asarray(values).");
    this.elementType = cell.node.type;
    this.dtype = this.elementType.name as D;
    this.extents = shape;
    this.size = strides === undefined ? cell.node.size : product(shape);
    this.offset = this.size === 0 ? 0 : offset;
    this.engine = cell.engine;
    this.isReadOnly = isReadOnly;
    this.#strides = strides;
    this.#cell = cell;
    cell.holders++;
  }

  /** The size of each axis. */
  get shape(): readonly number[] {
    this.#shape ??= Object.freeze([...this.extents]);
    return this.#shape;
  }

  /** The number of its axes. */
  get ndim(): number {
    return this.extents.length;
  }

  /** The elements of `buffer` from one index of each axis to the next. */
  get strides(): readonly number[] {
    return this.#strides?.slice() ?? denseStrides(this.extents);
  }

  /** The device that it is on. */
  get device(): Device {
    return this.engine.gpu;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#cell === undefined;
  }

  /** A view with the axes in reverse order. */
  get T(): NDArray<D> {
    return this.permuted("T", countTo(this.ndim).reverse());
  }

  /** A view with the last two axes swapped. */
  get mT(): NDArray<D> {
    const { ndim } = this;
    if (ndim < 2)
      throw new RangeError(`mT needs at least 2 axes, got the shape ${formatShape(this.extents)}.`);
    return this.permuted("mT", [...countTo(ndim - 2), ndim - 1, ndim - 2]);
  }

  /** The memory that it views, with its `strides` and `offset`. Asking for it stores the array, and may block. */
  get buffer(): DeviceBuffer<D> {
    const cell = this.cellFor("buffer");
    return cell.share("buffer").subarray(0, cell.node.size) as DeviceBuffer<D>;
  }

  /** Lets a kernel take the array. One that is not contiguous is copied, and so must not be written. */
  [KERNEL_ARGUMENT]({ writes, pointer }: ArgumentUse): DeviceBuffer<D> {
    const subject = "A kernel's argument";
    if (!pointer) throw new TypeError(`${subject} needs a value, got an array. Read one with item().`);
    const cell = this.cellFor(subject);
    if (this.size > 0 && !isRun(this.view)) {
      if (!writes)
        return arrayOf<D>(this.engine, this.nodeFor(subject), this.extents)[KERNEL_ARGUMENT]({
          writes,
          pointer,
        });
      throw new TypeError(
        `${subject} is written, so it must be contiguous. Pass ascontiguousarray(x), or declare the pointer const.`,
      );
    }
    const buffer = cell.share(subject);
    this.#argument ??= buffer.subarray(this.offset, this.offset + this.size);
    return this.#argument as DeviceBuffer<D>;
  }

  /** Makes this one object unusable, and frees its memory once no view or result needs that. It is never required. */
  close(): void {
    this.#cell?.release();
    this.#cell = undefined;
    this.#argument = undefined;
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** Gives a view for each index of the first axis. */
  *[Symbol.iterator](): Generator<NDArray<D>> {
    if (this.ndim === 0)
      throw new TypeError("An array of no axes has nothing to iterate over. Await item().");
    const [[count, ...shape], [stride, ...strides]] = [this.extents, this.strides];
    for (let index = 0; index < count; index++)
      yield this.viewAs("iterator", shape, strides, this.offset + index * stride);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** An array is not a number, so `a + b` and `a > 0` throw. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === "string") return this.toString();
    throw new TypeError(
      "An array cannot be used as a number. Use a.add(b), a.sub(b), a.mul(b), a.div(b), a.gt(b) and their kin, or await a.item().",
    );
  }

  /** The values are on the GPU, so `JSON.stringify` throws. */
  toJSON(): never {
    throw new TypeError("An array cannot be written as JSON. Pass the result of await a.toArray().");
  }

  /** @internal */
  get view(): View {
    return viewOf(this.extents, this.#strides ?? denseStrides(this.extents), this.offset);
  }

  /** @internal */
  cellFor(subject: string): Cell {
    if (this.#cell === undefined) throw new TypeError(`${subject}: the array is closed.`);
    return this.#cell;
  }

  /** @internal Its elements now, broadcast to a shape. The node is for one use. */
  nodeFor(subject: string, shape = this.extents, size = this.size): Node {
    const source = (this.#cell ?? this.cellFor(subject)).read(subject);
    if (this.#strides === undefined && size === this.size) return source;
    return viewNode(this.engine, source, viewOf(shape, this.stridesIn(shape), this.offset));
  }

  /** @internal A function of its elements, which has their type as its argument's. */
  mapped(subject: string, fn: ScalarFunction): NDArray {
    return arrayOf(
      this.engine,
      createNode("apply", fn.result, this.size, [this.nodeFor(subject)], fn),
      this.extents,
    );
  }

  /** @internal Likewise with a second operand, if that needs no converting and one of the two has the result's shape. */
  combined(subject: string, fn: ScalarFunction | undefined, other: unknown): NDArray | undefined {
    const { elementType, engine } = this;
    let { extents, size } = this;
    let second: Node;
    if (fn === undefined) return undefined;
    if (typeof other === "number" && elementType.kind === "float" && !elementType.isSmallFloat)
      second = createNode("constant", elementType, size, NO_INPUTS, other);
    else if (other instanceof NDArray && other.elementType === elementType && other.engine === engine) {
      if (other.extents !== extents && !spreadsTo(other.extents, extents)) {
        if (!spreadsTo(extents, other.extents)) return undefined;
        ({ extents, size } = other);
      }
      second = other.nodeFor(subject, extents, size);
    } else return undefined;
    const inputs = [this.nodeFor(subject, extents, size), second];
    return arrayOf(engine, createNode("apply", fn.result, size, inputs, fn), extents);
  }

  /** @internal Its strides when it is broadcast to a shape. */
  stridesIn(shape: readonly number[]): number[] {
    const { extents } = this;
    const strides = [...shape];
    for (let place = shape.length - 1, axis = extents.length - 1, dense = 1; place >= 0; place--, axis--) {
      const extent = axis < 0 ? 1 : extents[axis];
      strides[place] = extent === 1 ? 0 : this.#strides === undefined ? dense : this.#strides[axis];
      dense *= extent || 1;
    }
    return strides;
  }

  /** @internal Another view of the same contents. */
  viewAs(
    subject: string,
    shape: readonly number[],
    strides: readonly number[],
    offset = this.offset,
    isReadOnly = false,
  ): NDArray<D> {
    const cell = this.cellFor(subject);
    const isWhole = product(shape) === cell.node.size && isDense(shape, strides);
    return new NDArray(cell, shape, isWhole ? undefined : strides, offset, this.isReadOnly || isReadOnly);
  }

  /** @internal */
  permuted(subject: string, axes: readonly number[]): NDArray<D> {
    const from = this.#strides ?? denseStrides(this.extents);
    const shape = [...axes];
    const strides = [...axes];
    for (let i = 0; i < axes.length; i++) {
      shape[i] = this.extents[axes[i]];
      strides[i] = from[axes[i]];
    }
    return this.viewAs(subject, shape, strides);
  }
}

refuseBrackets(NDArray.prototype, [
  "dtype",
  "size",
  "offset",
  "extents",
  "elementType",
  "engine",
  "isReadOnly",
]);

/** A new array with a node's values. */
export function arrayOf<T extends DType = DType>(
  engine: Engine,
  node: Node,
  shape: readonly number[],
): NDArray<T> {
  if (node.size > 0) return new NDArray(new Cell(engine, unheld(node)), shape);
  engine.runner.release(node);
  return new NDArray(new Cell(engine, storedNode(node.type, 0, engine.runner.allocate(node.type, 0))), shape);
}

/** Refuses what is not an open array. */
export function checkArray(subject: string, value: unknown): NDArray {
  if (value instanceof NDArray) {
    value.cellFor(subject);
    return value;
  }
  const error = misuse(subject, "an NDArray", value);
  if (Array.isArray(value) || ArrayBuffer.isView(value))
    error.message += " Copy it to the device with asarray().";
  throw error;
}

export function checkSameDevice(subject: string, engine: Engine, array: NDArray): void {
  if (array.engine === engine) return;
  throw new TypeError(
    `${subject}: the arrays are on devices ${engine.gpu.index} and ${array.device.index}. Move one with toDevice().`,
  );
}
