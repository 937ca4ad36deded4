// npm run bench:models
// Runs the examples' two models and transformers' own, in f32 and on the same seeded weights. It fails if they disagree.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as np from "cuda-node/array";
import { loadGPT2 } from "../../examples/models/gpt2.ts";
import { loadMiniLM } from "../../examples/models/minilm.ts";
import { describeMachine } from "../harness/report.ts";
import { median, timed } from "./clock.ts";

interface Peer {
  readonly versions: string;
  readonly gpt2: { prompt: number[]; count: number; text: number[]; logits: number[][]; seconds: number };
  readonly minilm: { sentences: number[][]; embeddings: number[]; seconds: number }[];
}

const [SECONDS, TOLERANCE] = [1, 1e-4];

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

const rows: [name: string, ours: number, theirs: number, distance: number][] = [];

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
rows.push(["GPT-2, each token", (await medianTime(generate, 3)) / count, seconds, Math.max(...distances)]);

const embed = await loadMiniLM(join(folder, "minilm"));
for (const { sentences, embeddings, seconds } of peer.minilm) {
  const call = () => embed(sentences).read();
  const apart = distance(await call(), embeddings);
  rows.push([
    `MiniLM, ${sentences.length} of ${sentences[0].length} tokens`,
    await medianTime(call, 15),
    seconds,
    apart,
  ]);
}

const { gpu, driver, node } = describeMachine();
console.log(`${gpu}, driver ${driver}, Node ${node}, ${peer.versions}\n`);
console.log(
  "| Model, ms | cuda-node | transformers | Times as fast | Greatest difference |\n|---|--:|--:|--:|--:|",
);
for (const [name, ours, theirs, apart] of rows) {
  const figures = [ours * 1e3, theirs * 1e3, theirs / ours].map((value) => value.toPrecision(3));
  console.log(`| ${[name, ...figures, apart.toExponential(1)].join(" | ")} |`);
}
if (!rows.every(([, , , apart]) => apart <= TOLERANCE))
  throw new Error(`The results differ by more than ${TOLERANCE}.`);
