// all-MiniLM-L6-v2, a small BERT that turns a sentence into a vector of length 1.
import * as np from "cuda-node/array";
import { readJson } from "./files.ts";
import { attention, layerNorm, linear } from "./layers.ts";

/** Sentences are padded to a multiple of this many tokens, so that few different shapes are ever planned. */
const PADDING = 16;

const gelu = (x: np.NDArray) => x.mul(0.5).mul(x.mul(Math.SQRT1_2).erf().add(1));

/** Gives a function from the tokens of some sentences to an array with a row for each. */
export async function loadMiniLM(folder: string): Promise<(sentences: readonly number[][]) => np.NDArray> {
  const {
    num_hidden_layers: depth,
    num_attention_heads: heads,
    layer_norm_eps,
  } = await readJson(folder, "config");
  const file = await np.load(`${folder}/model.safetensors` as const);
  const norm = (name: string) => layerNorm(file[`${name}.weight`], file[`${name}.bias`], layer_norm_eps);
  /** Several layers with the same input are one wider layer. */
  const dense = (...names: string[]) => {
    const [weight, bias] = ["weight", "bias"].map((part) =>
      np.concat(names.map((name) => file[`${name}.${part}`])),
    );
    np.launch(weight, bias);
    return linear(weight.T, bias);
  };

  const [words, positions, types] = ["word", "position", "token_type"].map(
    (name) => file[`embeddings.${name}_embeddings.weight`],
  );
  const firstNorm = norm("embeddings.LayerNorm");
  const layers = Array.from({ length: depth }, (_, i) => `encoder.layer.${i}`).map((layer) => ({
    project: dense(...["query", "key", "value"].map((part) => `${layer}.attention.self.${part}`)),
    merge: dense(`${layer}.attention.output.dense`),
    middleNorm: norm(`${layer}.attention.output.LayerNorm`),
    widen: dense(`${layer}.intermediate.dense`),
    narrow: dense(`${layer}.output.dense`),
    lastNorm: norm(`${layer}.output.LayerNorm`),
  }));

  return (sentences) => {
    const count = sentences.length;
    const length = Math.ceil(Math.max(...sentences.map((tokens) => tokens.length)) / PADDING) * PADDING;
    // The padding, -1, looks up the last word, which nothing then attends to.
    const padded = new Int32Array(count * length).fill(-1);
    for (const [row, tokens] of sentences.entries()) padded.set(tokens, row * length);
    const tokens = np.asarray(padded).reshape([count, length]);
    const isToken = tokens.ge(0);
    const visible = isToken.reshape([count, 1, 1, length]);

    let x = firstNorm(
      words
        .get(tokens)
        .add(types.get(0))
        .add(positions.get({ stop: length })),
    );
    for (const { project, merge, middleNorm, widen, narrow, lastNorm } of layers) {
      const [queries, keys, values] = project(x)
        .reshape([count, length, 3, heads, -1])
        .permuteDims([2, 0, 3, 1, 4]);
      const attended = attention(queries, keys, values, visible).swapaxes(1, 2).reshape(x.shape);
      x = middleNorm(merge(attended).add(x));
      x = lastNorm(narrow(gelu(widen(x))).add(x));
    }
    const pooled = x.mul(isToken.expandDims(-1)).sum({ axis: 1 });
    return pooled.div(pooled.square().sum({ axis: 1, keepdims: true }).sqrt());
  };
}
