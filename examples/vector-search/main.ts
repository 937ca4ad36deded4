// An HTTP service that finds the nearest vectors. Usage: main.ts [port]
// It checks itself with concurrent requests. Given a port, it then serves until SIGINT or SIGTERM.
import assert from "node:assert/strict";
import { once } from "node:events";
import { chooseDevice } from "../choose-device.ts";
import { serve } from "./service.ts";
import { type Match, normalise, VectorIndex } from "./vector-index.ts";

const [port] = process.argv.slice(2);
const { gpu, emulated } = chooseDevice();
const [rows, width, requests] = emulated ? [300, 48, 6] : [50_000, 128, 32];

const randomVector = () => Array.from({ length: width }, () => Math.random() - 0.5);
const vectors = new Float32Array(rows * width);
for (let row = 0; row < rows; row++) vectors.set(normalise(randomVector()), row * width);

using index = await VectorIndex.create(gpu, vectors, width);
const service = await serve(index, { port: Number(port ?? 0) });
try {
  await Promise.all(Array.from({ length: requests }, () => check(randomVector(), 5)));
  console.log(`${requests} concurrent searches of ${rows} vectors on ${gpu.name} agree with the CPU.`);
  if (port !== undefined) {
    const signalled = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    console.log(`POST { "vector": [${width} numbers], "k": 10 } to ${service.url}`);
    // A lost GPU never comes back, so fail and let a supervisor start a new process.
    await Promise.race([signalled, gpu.lost.then((error) => Promise.reject(error))]);
  }
} finally {
  await service.stop();
}
console.log("Stopped.");

async function check(vector: number[], k: number): Promise<void> {
  const response = await fetch(service.url, { method: "POST", body: JSON.stringify({ vector, k }) });
  assert.equal(response.status, 200);
  const { matches } = (await response.json()) as { matches: Match[] };

  const query = normalise(vector);
  const scores = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    for (let i = 0; i < width; i++) scores[row] += vectors[row * width + i] * query[i];
  }
  // Scores are compared, not ids, since rounding may swap two that are almost equal.
  const best = scores.toSorted().reverse();
  assert.equal(new Set(matches.map(({ id }) => id)).size, k);
  for (const [place, { id, score }] of matches.entries()) {
    const error = Math.max(Math.abs(score - best[place]), Math.abs(score - scores[id]));
    assert(error < 1e-5, `Match ${place}, vector ${id}, is off by ${error}.`);
  }
}
