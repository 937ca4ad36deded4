// What threads give each other at a meeting. Each brings `a`, `b` and `c`, and takes `result` and `flag`.
import { type Thread, WARP_SIZE } from "./thread.ts";

export type Exchange = (threads: readonly Thread[]) => void;

const offered = new Int32Array(WARP_SIZE);

/** `source` picks the lane to read, given the bits of the lane number that name its segment. */
function shuffle(source: (lane: number, b: number, segment: number) => number, upward = false): Exchange {
  return (threads) => {
    offered.fill(0);
    for (const thread of threads) offered[thread.lane] = thread.a;
    for (const thread of threads) {
      const { lane, b, c } = thread;
      const segment = (c >> 8) & 31;
      const limit = (lane & segment) | (c & 31 & ~segment);
      const from = source(lane, b & 31, segment);
      thread.flag = (upward ? from >= limit : from <= limit) ? 1 : 0;
      thread.result = offered[thread.flag ? from : lane];
    }
  };
}

export const SHUFFLES = {
  up: shuffle((lane, b) => lane - b, true),
  down: shuffle((lane, b) => lane + b),
  bfly: shuffle((lane, b) => lane ^ b),
  idx: shuffle((lane, b, segment) => (lane & segment) | (b & ~segment)),
};

/** Gives every thread the same result. */
function broadcast(compute: (threads: readonly Thread[]) => number | boolean): Exchange {
  return (threads) => {
    const result = Number(compute(threads)) | 0;
    for (const thread of threads) thread.result = result;
  };
}

function lanesWhere(threads: readonly Thread[], test: (thread: Thread) => unknown): number {
  return threads.reduce((mask, thread) => (test(thread) ? mask | (1 << thread.lane) : mask), 0);
}

export const VOTES = {
  all: broadcast((threads) => threads.every(({ c }) => c)),
  any: broadcast((threads) => threads.some(({ c }) => c)),
  uni: broadcast((threads) => threads.every(({ c }) => c === threads[0].c)),
  ballot: broadcast((threads) => lanesWhere(threads, ({ c }) => c)),
};

export const BARRIER_VOTES = {
  and: VOTES.all,
  or: VOTES.any,
  popc: broadcast((threads) => threads.filter(({ c }) => c).length),
};

export const activeMask = broadcast((threads) => lanesWhere(threads, () => true));

export const MATCHES = {
  any(threads) {
    for (const thread of threads)
      thread.result = lanesWhere(threads, ({ a, b }) => a === thread.a && b === thread.b);
  },
  all(threads) {
    const agree = threads.every(({ a, b }) => a === threads[0].a && b === threads[0].b);
    const lanes = lanesWhere(threads, () => agree);
    for (const thread of threads) {
      thread.flag = agree ? 1 : 0;
      thread.result = lanes;
    }
  },
} satisfies Record<string, Exchange>;

const COMBINERS = {
  add: (a, b) => a + b,
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
} satisfies Record<string, (a: number, b: number) => number>;

function reductions(read: (thread: Thread) => number): Record<string, Exchange> {
  return Object.fromEntries(
    Object.entries(COMBINERS).map(([name, combine]) => [
      name,
      broadcast((all) => all.map(read).reduce(combine)),
    ]),
  );
}

export const SIGNED_REDUCTIONS = reductions(({ a }) => a);
export const UNSIGNED_REDUCTIONS = reductions(({ a }) => a >>> 0);
