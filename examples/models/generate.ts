// generate.ts [prompt] [--model NAME_OR_FOLDER] [--tokens 50] [--temperature 0] [--seed 1]
// Continues a text with GPT-2. At the temperature 0, it takes the likeliest token each time.
import { parseArgs } from "node:util";
import * as np from "cuda-node/array";
import { chooseDevice } from "../choose-device.ts";
import { folderOf, loadTokenizer } from "./files.ts";
import { loadGPT2 } from "./gpt2.ts";

const { emulated } = chooseDevice();
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "openai-community/gpt2" },
    tokens: { type: "string", default: emulated ? "3" : "50" },
    temperature: { type: "string", default: "0" },
    seed: { type: "string", default: "1" },
  },
});
const prompt = positionals.join(" ") || "The meaning of life is";

const folder = await folderOf(options.model);
const [tokenizer, start] = await Promise.all([loadTokenizer(folder), loadGPT2(folder)]);
const random = np.random.generator(Number(options.seed));
const read = start();

/** With Gumbel's noise added, the greatest logit is a sample of their softmax. */
function noisy(logits: np.NDArray): np.NDArray {
  const temperature = Number(options.temperature);
  return temperature === 0 ? logits : logits.sub(random.exponential(1, logits.shape).log().mul(temperature));
}

const text = tokenizer.encode(prompt).ids;
let tokens = np.asarray(text, { dtype: "i64" });
for (let count = 0; count < Number(options.tokens); count++) {
  tokens = noisy(read(tokens)).argmax({ keepdims: true });
  text.push(await tokens.item());
}
console.log(tokenizer.decode(text));
