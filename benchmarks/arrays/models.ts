// npm run bench:models -- [--json FILE]
// Runs the examples' two models and transformers' own, in f32 and on the same seeded weights. It fails if they disagree.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as np from "cuda-node/array";
import { loadGPT2 } from "../../examples/models/gpt2.ts";
import { loadMiniLM } from "../../examples/models/minilm.ts";
import { printTables } from "../harness/markdown.ts";
import { describeRun, save } from "../harness/saved.ts";
import { median, timed } from "./clock.ts";
import { type ModelFigures, modelTables } from "./model-report.ts";

interface Peer {
  readonly versions: Record<string, string>;
  readonly gpt2: { prompt: number[]; count: number; text: number[]; logits: number[][]; seconds: number };
  readonly minilm: { sentences: number[][]; embeddings: number[]; seconds: number }[];
}

const [SECONDS, TOLERANCE] = [1, 1e-4];
const { values } = parseArgs({ options: { json: { type: "string", default: "build/bench-models.json" } } });

const folder = mkdtempSync(join(tmpdir(), "bench-models-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const peer: Peer = JSON.parse(
  execFileSync("python3", ["-B", fileURLToPath(new URL("models.py", import.meta.url)), folder], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: ["ignore", "pipe", "inherit"],
  }),
);

async function medianTime(work: () => Promise<unknown>, least: number): Promise<number> {
  const times: number[] = [];
  for (let spent = 0; times.length < least || spent < SECONDS; spent += times[times.length - 1])
    times.push((await timed(work))[0]);
  return median(times);
}

function distance(got: ArrayLike<unknown>, wanted: readonly number[]): number {
  return wanted.reduce((most, value, i) => Math.max(most, Math.abs(value - Number(got[i]))), 0);
}

const results: ModelFigures[] = [];

const { prompt, count, text, logits, seconds } = peer.gpt2;
const start = await loadGPT2(join(folder, "gpt2"));
const read = start();
const distances: number[] = [];
for (const [step, wanted] of logits.entries()) {
  const tokens = np.asarray(step === 0 ? prompt : [text[step - 1]], { dtype: "i64" });
  distances.push(distance(await read(tokens).read(), wanted));
}
async function generate(): Promise<void> {
  const read = start();
  let tokens: np.NDArray = np.asarray(prompt, { dtype: "i64" });
  for (let i = 0; i < count; i++) {
    tokens = read(tokens).argmax({ keepdims: true });
    await tokens.item();
  }
}
results.push({
  name: "GPT-2, each token",
  ours: (await medianTime(generate, 3)) / count,
  theirs: seconds,
  apart: Math.max(...distances),
});

const embed = await loadMiniLM(join(folder, "minilm"));
for (const { sentences, embeddings, seconds } of peer.minilm) {
  const call = () => embed(sentences).read();
  const apart = distance(await call(), embeddings);
  const name = `MiniLM, ${sentences.length} of ${sentences[0].length} tokens`;
  results.push({ name, ours: await medianTime(call, 15), theirs: seconds, apart });
}

const run = { versions: peer.versions, results };
console.log(`${describeRun(save(values.json, run))}\n`);
printTables(modelTables(run));
if (!results.every(({ apart }) => apart <= TOLERANCE))
  throw new Error(`The results differ by more than ${TOLERANCE}.`);
