// What a workload is, and its inputs. peer.py makes the same ones.
import * as np from "cuda-node/array";

type Array = np.NDArray;
/** Returns every array that its user would keep. */
type Step = (...inputs: Array[]) => Array | Array[] | Promise<Array>;
type Built = [step: Step, inputs: Array[]];
export type Workload = () => Built | Promise<Built>;

let drawn = 0;

/** Starts a workload's inputs again, so that they are the same whatever ran before. */
export function resetInputs(): void {
  drawn = 0;
}

/** Evenly spread values from a hash of the index, which every library works out alike. */
export function uniform(low: number, high: number, shape: number | number[], dtype: np.DType = "f32"): Array {
  const size = [shape].flat().reduce((a, b) => a * b);
  let bits: Array = np.arange(size).add(++drawn * 1_000_003);
  for (let round = 0; round < 3; round++)
    bits = bits.bitwiseXor(bits.bitwiseRightShift(16)).mul(0x45d9f3b).bitwiseAnd(0xffffffff);
  return bits
    .div(2 ** 32)
    .mul(high - low)
    .add(low)
    .astype(dtype)
    .reshape(shape);
}
