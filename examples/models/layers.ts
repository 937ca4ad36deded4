// What the two transformers have in common. Each function makes a layer from its weights.
import * as np from "cuda-node/array";

export type Layer = (x: np.NDArray) => np.NDArray;

/** `weight` has the shape `[inputs, outputs]`. */
export function linear(weight: np.NDArray, bias: np.NDArray): Layer {
  return (x) => x.matmul(weight).add(bias);
}

export function layerNorm(gain: np.NDArray, bias: np.NDArray, epsilon: number): Layer {
  const rows = { axis: -1, keepdims: true };
  return (x) => {
    const centred = x.sub(x.mean(rows));
    return centred.div(centred.square().mean(rows).add(epsilon).sqrt()).mul(gain).add(bias);
  };
}

/** The last two axes of each array are the tokens and their features. A query attends only to the keys that are `visible`. */
export function attention(
  queries: np.NDArray,
  keys: np.NDArray,
  values: np.NDArray,
  visible: np.NDArray,
): np.NDArray {
  const scores = queries.matmul(keys.mT).mul(keys.shape[keys.ndim - 1] ** -0.5);
  return np.where(visible, scores, -np.inf).softmax().matmul(values);
}
