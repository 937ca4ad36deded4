// The data of both contenders, with the CPU's answers. As a program, it prints them as JSON for the twin.
import assert from "node:assert/strict";

const [ROWS, WIDTH, QUERIES, K] = [50_000, 128, 16, 10];

/** @typedef {{ id: number, score: number }} Match */
/** @typedef {{ vector: number[], nearest: Match[] }} Query */
/** @typedef {ReturnType<typeof makeWorkload>} Workload */

/** The same on every call. A turn is `searches` searches, and `warmUps` turns go untimed. */
export function makeWorkload() {
  let state = 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32 - 0.5;
  };
  const vectors = new Float32Array(ROWS * WIDTH);
  for (let row = 0; row < ROWS; row++) {
    const vector = new Float64Array(WIDTH).map(random);
    const length = Math.sqrt(dot(vector, vector));
    for (let i = 0; i < WIDTH; i++) vectors[row * WIDTH + i] = vector[i] / length;
  }
  const queries = Array.from({ length: QUERIES }, () => {
    const vector = Array.from({ length: WIDTH }, random);
    return { vector, nearest: searchOnCpu(vectors, vector) };
  });
  return { vectors, width: WIDTH, k: K, queries, searches: 400, warmUps: 8 };
}

/**
 * Runs one turn, with one search in flight for each of `searchers`, and gives the seconds per search.
 * Every answer is checked once the clock has stopped.
 * @param {{ queries: Query[], searches: number }} workload
 * @param {((query: number) => Promise<Match[]>)[]} searchers
 */
export async function timeSearches({ queries, searches }, searchers) {
  /** @type {Match[][]} */
  const answers = new Array(searches);
  let next = 0;
  const start = performance.now();
  await Promise.all(
    searchers.map(async (search) => {
      for (let i = next++; i < searches; i = next++) answers[i] = await search(i % queries.length);
    }),
  );
  const seconds = (performance.now() - start) / 1e3;
  for (const [i, matches] of answers.entries()) checkMatches(matches, queries[i % queries.length].nearest);
  return seconds / searches;
}

/**
 * @param {Match[]} matches
 * @param {Match[]} nearest
 */
function checkMatches(matches, nearest) {
  const agrees =
    matches.length === nearest.length &&
    nearest.every(({ id, score }, i) => id === matches[i].id && Math.abs(score - matches[i].score) < 1e-5);
  assert(agrees, "A search disagrees with the CPU.");
}

/**
 * @param {ArrayLike<number>} a
 * @param {ArrayLike<number>} b
 */
function dot(a, b, start = 0) {
  let sum = 0;
  for (let i = 0; i < WIDTH; i++) sum += a[start + i] * b[i];
  return sum;
}

/**
 * @param {Float32Array} vectors
 * @param {number[]} vector
 */
function searchOnCpu(vectors, vector) {
  const length = Math.hypot(...vector);
  const scores = new Float64Array(ROWS).map((_, row) => dot(vectors, vector, row * WIDTH) / length);
  const best = scores.toSorted().reverse().subarray(0, K);
  return Array.from(best, (score) => ({ id: scores.indexOf(score), score }));
}

if (process.argv[1] === import.meta.filename) {
  const { vectors, ...rest } = makeWorkload();
  console.log(JSON.stringify({ ...rest, vectors: Buffer.from(vectors.buffer).toString("base64") }));
}
