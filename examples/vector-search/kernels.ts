import { pointer, struct } from "cuda-node";
import { kernel } from "cuda-node/kernels";

export const Match = struct({ id: "i32", score: "f32" });

const FLOATS = pointer("f32", { const: true });
/** Its score is below any cosine. */
const NO_MATCH = { id: -1, score: -2 };

/** Gives each row a warp, so that its 32 lanes read neighbouring memory. */
export const score = kernel(
  [FLOATS, FLOATS, "i32", pointer(Match)],
  (t, vectors, query, width, matches) => {
    const row = Math.floor(t.index.x / 32);
    if (row >= matches.length) return;
    const start = t.i32(row) * width;
    let sum = 0;
    for (let i = t.lane; i < width; i += 32) sum += vectors[start + i] * query[i];
    for (let step = 16; step > 0; step >>= 1) sum += t.shuffleDown(sum, step);
    if (t.lane === 0) matches[row] = { id: row, score: sum };
  },
  { fma: true },
);

/** Picks the best `k` of each block's candidates, best first. A block that runs out gives the id -1. */
export const shortlist = kernel(
  [pointer(Match, { const: true }), "i32", pointer(Match)],
  (t, candidates, k, picks) => {
    const i = t.index.x;
    let mine = i < candidates.length && !Number.isNaN(candidates[i].score) ? candidates[i] : NO_MATCH;
    for (let place = 0; place < k; place++) {
      const best = t.reduce(mine, (a, b) => (b.score > a.score ? b : a));
      if (t.threadIdx.x === 0) picks[t.blockIdx.x * k + place] = best;
      if (mine.id === best.id) mine = NO_MATCH;
    }
  },
  { uses: () => ({ NO_MATCH }) },
);
