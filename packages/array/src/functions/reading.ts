// Brings results to the host.
import { type DeviceBuffer, decodeFloats, type HostArray, type WaitOptions } from "@cuda-node/core";
import { checkInteger, checkOptions, checkSignal, onAbort } from "@cuda-node/core/extend";
import type { NumberType } from "@cuda-node/kernels/internal";
import type { DType } from "../array/dtypes.ts";
import { arrayOf, checkArray, type NDArray } from "../array/ndarray.ts";
import { formatShape } from "../array/shapes.ts";
import type { Block } from "../graph/block.ts";
import type { Node } from "../graph/node.ts";
import { isRun } from "../graph/view.ts";
import type { Engine } from "../record/engine.ts";

/** What `read` gives for elements of `T`. Complex numbers are pairs of floats in a row. */
export type ReadArray<T extends DType> = T extends "f16" | "bf16" | "f8e4m3" | "f8e5m2"
  ? Float32Array<ArrayBuffer>
  : HostArray<T>;

/** One element of `T` as a JavaScript value. */
export type Item<T extends DType> = T extends "bool"
  ? boolean
  : T extends "c64" | "c128"
    ? [re: number, im: number]
    : number;

/** Lists within lists, as deep as an array has axes. */
export type Nested<V> = V | Nested<V>[];

/** Lists of `V` that are `N` deep, if `N` is known and at most 4. */
export type Lists<V, N extends number> = number extends N
  ? Nested<V>
  : N extends 0 | 1 | 2 | 3 | 4
    ? [V, V[], V[][], V[][][], V[][][][]][N]
    : Nested<V>;

/** The options of `toArray`. */
export interface ToArrayOptions<N extends number = number> {
  /** The number of axes that you expect. It is checked, and gives the result its static type. */
  readonly ndim?: N;
}

const SIGNAL = ["signal"];

/** Queues the work that puts the elements in memory, in C's order. `done` frees a copy that was made for that. */
export function denseBlock(subject: string, x: NDArray): { block: Block; offset: number; done: () => void } {
  const { engine } = x;
  const source = x.cellFor(subject).read(subject);
  // No kernel can be made for no elements, and a new empty array is stored from the start.
  if (x.size === 0 && source.kind !== "stored")
    return denseBlock(subject, arrayOf(engine, x.nodeFor(subject), x.shape));
  const isStored = source.kind === "stored" && (x.size === 0 || isRun(x.view));
  const node = isStored ? source : x.nodeFor(subject);
  engine.evaluate([node]);
  if (source.volatile) engine.runner.queue.flush();
  return {
    block: node.detail as Block,
    offset: isStored ? x.offset : 0,
    done: () => engine.runner.release(node),
  };
}

function partOf({ buffer, error }: Block, offset: number, size: number): DeviceBuffer {
  if (error !== undefined) throw error;
  return size === buffer.length ? buffer : buffer.subarray(offset, offset + size);
}

/** Calls core once the work that is waiting has been launched. */
function inTurn<R>(engine: Engine, signal: AbortSignal | undefined, action: () => Promise<R>): Promise<R> {
  const { queue } = engine.runner;
  if (queue.isEmpty) return action();
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal?.reason));
    queue.inTurn(action).then(resolve, reject).finally(stopListening);
  });
}

/** The elements as they lie in memory, in C's order: for the floats of 8 and 16 bits, their bits. */
export async function readBits<T extends DType>(x: NDArray<T>, options?: WaitOptions): Promise<HostArray<T>> {
  checkOptions("read", options, SIGNAL);
  const signal = checkSignal("read", options?.signal);
  const { block, offset, done } = denseBlock("read", x);
  const result = inTurn(x.engine, signal, async () => partOf(block, offset, x.size).read(options));
  done();
  return result as Promise<HostArray<T>>;
}

/** Like `readBits`, but it blocks. */
export function readBitsSync<T extends DType>(x: NDArray<T>): HostArray<T> {
  const { block, offset, done } = denseBlock("readSync", x);
  x.engine.runner.queue.flush();
  try {
    return partOf(block, offset, x.size).readSync() as HostArray<T>;
  } finally {
    done();
  }
}

function decoded<T extends DType>(type: NumberType, bits: HostArray<T>): ReadArray<T> {
  return (type.isSmallFloat ? decodeFloats(type.name as "f16", bits as Uint16Array) : bits) as ReadArray<T>;
}

/** The elements in a typed array, in C's order. */
export async function read<T extends DType>(x: NDArray<T>, options?: WaitOptions): Promise<ReadArray<T>> {
  return decoded(x.elementType, await readBits(x, options));
}

/** Like `read`, but it blocks. */
export function readSync<T extends DType>(x: NDArray<T>): ReadArray<T> {
  return decoded(x.elementType, readBitsSync(x));
}

function itemAt(
  subject: string,
  type: NumberType,
  elements: ArrayLike<number | bigint>,
  index: number,
): unknown {
  if (type.kind === "complex") return [elements[2 * index], elements[2 * index + 1]];
  const element = elements[index];
  if (typeof element === "number") return type.kind === "bool" ? element !== 0 : element;
  if (element <= 2 ** 53 && element >= -(2 ** 53)) return Number(element);
  throw new RangeError(
    `${subject}: ${element} is past 2^53, so a number cannot hold it. read() gives bigints.`,
  );
}

function nest(
  { shape, elementType }: NDArray,
  subject: string,
  elements: ArrayLike<number | bigint>,
): unknown {
  let next = 0;
  const along = (axis: number): unknown => {
    if (axis === shape.length) return itemAt(subject, elementType, elements, next++);
    const items = [];
    for (let i = 0; i < shape[axis]; i++) items.push(along(axis + 1));
    return items;
  };
  return along(0);
}

function checkAxes(subject: string, x: NDArray, ndim: number | undefined): void {
  if (ndim === undefined) return;
  checkInteger(`${subject}: ndim`, ndim, 0, Number.MAX_SAFE_INTEGER);
  if (ndim !== x.ndim)
    throw new RangeError(`${subject}: ndim is ${ndim}, but the array has the shape ${formatShape(x.shape)}.`);
}

/** The elements in nested lists. With `{ ndim: 1 }` the result is typed as a plain list, and so on. */
export async function toArray<T extends DType, N extends number = number>(
  x: NDArray<T>,
  options?: ToArrayOptions<N> & WaitOptions,
): Promise<Lists<Item<T>, N>> {
  checkOptions("toArray", options, ["ndim", "signal"]);
  checkAxes("toArray", x, options?.ndim);
  const elements = await read(x, { signal: options?.signal });
  return nest(x, "toArray", elements as Float64Array) as Lists<Item<T>, N>;
}

/** Like `toArray`, but it blocks. */
export function toArraySync<T extends DType, N extends number = number>(
  x: NDArray<T>,
  options?: ToArrayOptions<N>,
): Lists<Item<T>, N> {
  checkOptions("toArraySync", options, ["ndim"]);
  checkAxes("toArraySync", x, options?.ndim);
  return nest(x, "toArraySync", readSync(x) as Float64Array) as Lists<Item<T>, N>;
}

function checkSingle<T extends DType>(subject: string, x: NDArray<T>): NDArray<T> {
  if (x.size === 1) return x;
  throw new RangeError(
    `${subject} needs an array of one element, got the shape ${formatShape(x.shape)}. Use toArray() or read().`,
  );
}

/** The only element. */
export async function item<T extends DType>(x: NDArray<T>, options?: WaitOptions): Promise<Item<T>> {
  return itemAt(
    "item",
    x.elementType,
    (await read(checkSingle("item", x), options)) as Float64Array,
    0,
  ) as Item<T>;
}

/** Like `item`, but it blocks. */
export function itemSync<T extends DType>(x: NDArray<T>): Item<T> {
  return itemAt(
    "itemSync",
    x.elementType,
    readSync(checkSingle("itemSync", x)) as Float64Array,
    0,
  ) as Item<T>;
}

function nodesOn(engine: Engine, arrays: readonly NDArray[], nodes: readonly Node[]): Node[] {
  return nodes.filter((_, index) => arrays[index].engine === engine);
}

/** Queues the work that stores the arrays. Those on one device are planned together. */
function launchAll(subject: string, arrays: readonly NDArray[]): Node[] {
  const nodes = new Array<Node>(arrays.length);
  let isOneDevice = true;
  for (let i = 0; i < arrays.length; i++) {
    nodes[i] = checkArray(subject, arrays[i]).cellFor(subject).read(subject);
    isOneDevice &&= arrays[i].engine === arrays[0].engine;
  }
  for (let i = 0; i < arrays.length; i++) {
    const { engine } = arrays[i];
    if (nodes[i].kind !== "stored") engine.evaluate(isOneDevice ? nodes : nodesOn(engine, arrays, nodes));
  }
  return nodes;
}

/** Starts the work that stores the arrays, and does not wait for it. */
export function launch(...arrays: readonly NDArray[]): void {
  launchAll("launch", arrays);
}

function whenReady({ engine }: NDArray, { detail }: Node): Promise<void> {
  const block = detail as Block;
  const { queue } = engine.runner;
  const wait = (): Promise<void> => partOf(block, 0, block.buffer.length).ready();
  return queue.isEmpty && block.error === undefined ? block.buffer.ready() : queue.inTurn(wait);
}

/** Stores the arrays in device memory, and resolves when the GPU has done so. Arrays that are given together share kernels. */
export async function evaluate(...arrays: readonly NDArray[]): Promise<void> {
  const nodes = launchAll("evaluate", arrays);
  await (arrays.length === 1
    ? whenReady(arrays[0], nodes[0])
    : Promise.all(arrays.map((x, index) => whenReady(x, nodes[index]))));
}

/** Like `evaluate`, but it blocks. */
export function evaluateSync(...arrays: readonly NDArray[]): void {
  launchAll("evaluateSync", arrays).forEach(({ detail }, index) => {
    const block = detail as Block;
    arrays[index].engine.runner.queue.flush();
    partOf(block, 0, block.buffer.length).readySync();
  });
}
