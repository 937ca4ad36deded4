// search.ts [query] [--model NAME_OR_FOLDER] [--file LINES] [--save EMBEDDINGS.json]
// Finds the sentence that is nearest in meaning to a query, by their embeddings.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import * as np from "cuda-node/array";
import { chooseDevice } from "../choose-device.ts";
import { folderOf, loadTokenizer } from "./files.ts";
import { loadMiniLM } from "./minilm.ts";

const SENTENCES = [
  "The cat sleeps on the sofa.",
  "Shares fell sharply on Monday.",
  "Knead the dough for ten minutes.",
];
/** The model was trained on at most 256 tokens. */
const [MOST_TOKENS, BATCH] = [256, 256];

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "sentence-transformers/all-MiniLM-L6-v2" },
    file: { type: "string" },
    save: { type: "string" },
  },
});
const query = positionals.join(" ") || "How do I bake bread?";
const sentences = options.file
  ? readFileSync(options.file, "utf8").split(/\r?\n/).filter(Boolean)
  : SENTENCES;

const { gpu } = chooseDevice();
const folder = await folderOf(options.model);
const [tokenizer, model] = await Promise.all([loadTokenizer(folder), loadMiniLM(folder)]);

function tokensOf(text: string): number[] {
  const { ids } = tokenizer.encode(text);
  // The last token marks the end.
  return ids.length > MOST_TOKENS ? ids.toSpliced(MOST_TOKENS - 1, ids.length - MOST_TOKENS) : ids;
}

const texts = [query, ...sentences];
const batches = [];
for (let first = 0; first < texts.length; first += BATCH)
  batches.push(model(texts.slice(first, first + BATCH).map(tokensOf)));
const embeddings = np.concat(batches);

const best = embeddings.get("1:").matmul(embeddings.get(0)).topk(Math.min(sentences.length, 5));
const [scores, rows] = await Promise.all([best.values.read(), best.indices.read()]);
console.log(`On ${gpu.name}, the nearest to "${query}":`);
for (const [rank, row] of rows.entries())
  console.log(Number(scores[rank]).toFixed(3), sentences[Number(row)]);
if (options.save) writeFileSync(options.save, JSON.stringify(await embeddings.toArray()));
