// Both kernels give one warp to each piece of work, so that its 32 lanes read neighbouring memory.
import { pointer, struct } from "cuda-node";
import { kernel } from "cuda-node/kernels";

export const Match = struct({ id: "i32", score: "f32" });

const FLOATS = pointer("f32", { const: true });
/** Below any cosine. */
const TAKEN = -2;

export const score = kernel(
  [FLOATS, FLOATS, "i32", pointer(Match)],
  (t, vectors, query, width, matches) => {
    const row = Math.floor(t.index.x / 32);
    if (row >= matches.length) return;
    let sum = 0;
    for (let i = t.lane; i < width; i += 32) sum += vectors[t.i32(row) * width + i] * query[i];
    for (let step = 16; step > 0; step >>= 1) sum += t.shuffleDown(sum, step);
    if (t.lane === 0) matches[row] = { id: row, score: sum };
  },
  { fma: true },
);

/** Takes the best `k` of each block's chunk out of `all`, best first. A chunk that runs out gives the id -1. */
export const shortlist = kernel(
  [pointer(Match), "i32", "i32", pointer(Match)],
  (t, all, chunk, k, picks) => {
    const matches = all.subarray(t.blockIdx.x * chunk, (t.blockIdx.x + 1) * chunk);
    for (let place = 0; place < k; place++) {
      let [best, highest] = [-1, TAKEN];
      for (let i = t.lane; i < matches.length; i += 32) {
        const { score } = matches[i];
        if (score > highest) [best, highest] = [t.i32(i), score];
      }
      for (let step = 16; step > 0; step >>= 1) {
        const other = t.shuffleDown({ best, highest }, step);
        if (other.highest > highest) ({ best, highest } = other);
      }
      if (t.lane === 0) {
        picks[t.blockIdx.x * k + place] = { id: best < 0 ? -1 : matches[best].id, score: highest };
        if (best >= 0) matches[best].score = TAKEN;
      }
      t.syncWarp();
    }
  },
  { uses: () => ({ TAKEN }) },
);
