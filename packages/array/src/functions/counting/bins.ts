import { atomic, type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { summed } from "../../array/dtypes.ts";
import { arrayOf, checkArray, checkSameDevice, type NDArray } from "../../array/ndarray.ts";
import { rangeOf, valueIn } from "../../array/scalars.ts";
import { formatShape, sameShape } from "../../array/shapes.ts";
import type { Block } from "../../graph/block.ts";
import { reducer } from "../../graph/reducers.ts";
import { type Binning, fillBins } from "../../primitives/binning.ts";
import { Inputs } from "../../primitives/inputs.ts";
import { castNode, constantNode, storedNode } from "../../record/nodes.ts";

const ATOMICS = { sum: "add", min: "minimum", max: "maximum" } as const;

/** Values for bins, of the keys' size. */
export interface Contents {
  readonly name: keyof typeof ATOMICS;
  readonly values: NDArray;
  /** The type to combine them in, which has 32 bits or more. */
  readonly type: NumberType;
}

/** The type in which to add a bin's values. They are added one by one, which would lose too many of an `f32`'s digits. */
export function addedIn(type: NumberType): NumberType {
  return type.kind === "complex" ? TYPES.c128 : type.kind === "float" ? TYPES.f64 : summed(type);
}

export function checkWeights(subject: string, x: NDArray, given: unknown): NDArray {
  const weights = checkArray(`${subject}: weights`, given);
  checkSameDevice(subject, x.engine, weights);
  if (sameShape(weights.shape, x.shape)) return weights;
  throw new RangeError(
    `${subject}: weights of shape ${formatShape(weights.shape)} do not fit ${formatShape(x.shape)}.`,
  );
}

function emptyBins(subject: string, { engine }: NDArray, length: number, contents?: Contents): Block {
  if (contents === undefined || contents.name === "sum" || length === 0)
    return engine.runner.allocate(contents?.type ?? TYPES.i64, length, true);
  const { name, type } = contents;
  const ends = type.isInteger ? rangeOf(type) : [-Infinity, Infinity];
  const node = constantNode(type, length, valueIn(subject, ends[name === "max" ? 0 : 1], type));
  engine.evaluate([node]);
  return node.detail as Block;
}

/** A block with the count of the keys in each bin, or with their values combined. */
export function binBlock(
  subject: string,
  keys: NDArray,
  job: Omit<Binning, "size" | "keyType" | "combining">,
  contents?: Contents,
): Block {
  const { engine, size, elementType: keyType } = keys;
  const roots = [keys.nodeFor(subject)];
  if (contents) roots.push(castNode(contents.values.nodeFor(subject), contents.type));
  const out = emptyBins(subject, keys, job.length + (job.notesGreatest ? 1 : 0), contents);
  if (size === 0) return out;
  const combining = contents && {
    reducer: reducer(contents.name, contents.type),
    atomic: atomic(ATOMICS[contents.name], contents.type),
  };
  const inputs = new Inputs(engine, roots);
  const { length, edges, notesGreatest, fault } = job;
  fillBins({ length, edges, notesGreatest, fault, size, keyType, combining }, inputs, out);
  inputs.release();
  return out;
}

/** Like `binBlock`, as an array. */
export function binned(...args: Parameters<typeof binBlock>): NDArray {
  const [, { engine }, { length }, contents] = args;
  return arrayOf(engine, storedNode(contents?.type ?? TYPES.i64, length, binBlock(...args)), [length]);
}
