// What threads give each other at a meeting. Each brings `a`, `b` and `c`, and takes `result` and `flag`.
import { WARP_SIZE } from "./layout.ts";
import type { Doubt } from "./races/doubts.ts";
import type { Thread } from "./thread.ts";

export type Exchange = (threads: readonly Thread[]) => void;

const offered = new Int32Array(WARP_SIZE);

type Direction = "up" | "down" | "bfly" | "idx";

/** Leaves in `b` the lane that each thread took from. */
function shuffle(threads: readonly Thread[], direction: Direction): void {
  if (threads.length < WARP_SIZE) offered.fill(0);
  for (let at = 0; at < threads.length; at++) offered[threads[at].lane] = threads[at].a;
  for (let at = 0; at < threads.length; at++) {
    const thread = threads[at];
    const { lane, c } = thread;
    const b = thread.b & 31;
    // The bits of a lane's number that name its segment.
    const segment = (c >> 8) & 31;
    const limit = (lane & segment) | (c & 31 & ~segment);
    let from = lane ^ b;
    if (direction === "up") from = lane - b;
    else if (direction === "down") from = lane + b;
    else if (direction === "idx") from = (lane & segment) | (b & ~segment);
    thread.flag = (direction === "up" ? from >= limit : from <= limit) ? 1 : 0;
    thread.b = thread.flag ? from : lane;
    thread.result = offered[thread.b];
  }
}

export const SHUFFLES: Readonly<Record<Direction, Exchange>> = {
  up: (threads) => shuffle(threads, "up"),
  down: (threads) => shuffle(threads, "down"),
  bfly: (threads) => shuffle(threads, "bfly"),
  idx: (threads) => shuffle(threads, "idx"),
};

/** A shuffle that moves the doubts of the values with them. */
export function withDoubts(exchange: Exchange): Exchange {
  return (threads) => {
    exchange(threads);
    if (threads.every(({ doubt }) => doubt === 0)) return;
    const doubts: Doubt[] = [];
    for (const { lane, doubt } of threads) doubts[lane] = doubt;
    for (const thread of threads) thread.doubt = doubts[thread.b] ?? 0;
  };
}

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
  ballot: broadcast((threads) => threads.reduce((mask, { c, lane }) => mask | (c << lane), 0)),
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
