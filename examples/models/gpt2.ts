// GPT-2, with a cache of the keys and values of the tokens so far.
import * as np from "cuda-node/array";
import { readJson } from "./files.ts";
import { attention, layerNorm, linear } from "./layers.ts";

/** Attention looks at a multiple of this many places of the cache, so that most tokens repeat the shapes of the last. */
const WINDOW = 128;

const gelu = (x: np.NDArray) =>
  x.mul(0.5).mul(
    x
      .pow(3)
      .mul(0.044715)
      .add(x)
      .mul(Math.sqrt(2 / Math.PI))
      .tanh()
      .add(1),
  );

/** Takes the next tokens of a text, and gives a logit for each token that could follow them. */
export type Reader = (tokens: np.NDArray) => np.NDArray;

/** Gives a function that starts a new text. */
export async function loadGPT2(folder: string): Promise<() => Reader> {
  const { n_layer: depth, n_head: heads, layer_norm_epsilon } = await readJson(folder, "config");
  const file = await np.load(`${folder}/model.safetensors` as const);
  const array = (name: string) => file[name] ?? file[`transformer.${name}`];
  const norm = (name: string) =>
    layerNorm(array(`${name}.weight`), array(`${name}.bias`), layer_norm_epsilon);
  const dense = (name: string) => linear(array(`${name}.weight`), array(`${name}.bias`));

  const [words, places] = [array("wte.weight"), array("wpe.weight")];
  const [mostTokens, width] = places.shape;
  const lastNorm = norm("ln_f");
  const layers = Array.from({ length: depth }, (_, i) => ({
    firstNorm: norm(`h.${i}.ln_1`),
    project: dense(`h.${i}.attn.c_attn`),
    merge: dense(`h.${i}.attn.c_proj`),
    secondNorm: norm(`h.${i}.ln_2`),
    widen: dense(`h.${i}.mlp.c_fc`),
    narrow: dense(`h.${i}.mlp.c_proj`),
  }));

  return () => {
    const caches = layers.map(() => np.zeros([2, heads, mostTokens, width / heads], { dtype: words.dtype }));
    let stop = 0;
    return (tokens) => {
      if (stop + tokens.size > mostTokens)
        throw new RangeError(`The model reads at most ${mostTokens} tokens.`);
      const start = stop;
      stop += tokens.size;
      const seen = Math.min(Math.ceil(stop / WINDOW) * WINDOW, mostTokens);
      const visible = np.arange(seen).le(np.arange(start, stop).expandDims(-1));

      let x = words.get(tokens).add(places.get({ start, stop }));
      for (const [i, { firstNorm, project, merge, secondNorm, widen, narrow }] of layers.entries()) {
        const parts = project(firstNorm(x)).reshape([tokens.size, 3, heads, -1]).permuteDims([1, 2, 0, 3]);
        caches[i].set(":", ":", { start, stop }, parts.get("1:"));
        const [keys, values] = caches[i].get(":", ":", { stop: seen });
        x = x.add(merge(attention(parts.get(0), keys, values, visible).swapaxes(0, 1).reshape(x.shape)));
        x = x.add(narrow(gelu(widen(secondNorm(x)))));
      }
      return words.matmul(lastNorm(x.get(-1)));
    };
  };
}
