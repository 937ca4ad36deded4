import type { Case, Contender } from "./case.ts";
import type { Worker } from "./worker.ts";

export interface Schedule {
  readonly rounds: number;
  /** The seconds that one contender runs for in one round. */
  readonly slice: number;
}

export interface Measurement {
  /** The seconds that one repetition took, in each round. */
  readonly samples: number[];
  readonly median: number;
  readonly repetitions: number;
}

export type Measurements = Partial<Record<Contender, Measurement>>;

interface Entrant {
  readonly worker: Worker;
  /** The repetitions in one turn. */
  count: number;
  readonly samples: number[];
}

const WARM_UP_SLICES = 6;
/** V8 optimises a function after some thousands of calls, and its young heap takes as long to be mapped. */
const WARM_UP_SLICES_IN_NODE = 24;
/** A slow case stops early: after this many slices for each round asked for, but not before the fewest rounds. */
const BUDGET_SLICES = 12;
const FEWEST_ROUNDS = 3;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Warms a prepared case up, and returns how many repetitions fill a slice. */
async function calibrate(worker: Worker, slice: number, slices: number): Promise<number> {
  let count = 1;
  // The first repetition pays for lazy loading, and would hide the rate.
  await worker.ask("run", count);
  for (let spent = 0; spent < slices * slice; ) {
    const seconds = Number(await worker.ask("run", count));
    spent += seconds;
    const each = seconds / count;
    // One repetition alone would mostly time the waking of threads and clocks.
    const fewest = each < 2 * slice ? 3 : 1;
    count = Math.max(fewest, Math.min(count * 8, Math.round(slice / each)));
  }
  return count;
}

/**
 * Times one case. The contenders take short turns, in an order that rotates, so that a slow moment
 * of the machine falls on all of them. One that fails is reported and leaves the case.
 */
export async function measure(
  workers: ReadonlyMap<Contender, Worker>,
  [folder, name, settings]: readonly [string, string, Case],
  { rounds, slice }: Schedule,
  fail: (contender: Contender, message: string) => void,
): Promise<Measurements> {
  const entrants = new Map<Contender, Entrant>(
    [...workers].map(([key, worker]) => [key, { worker, count: 1, samples: [] }]),
  );
  const inTurn = async (
    first: number,
    step: (entrant: Entrant, contender: Contender) => Promise<unknown>,
  ) => {
    const all = [...entrants];
    for (const index of all.keys()) {
      const [contender, entrant] = all[(first + index) % all.length];
      await step(entrant, contender).catch((error: Error) => {
        entrants.delete(contender);
        fail(contender, error.message);
      });
    }
  };

  await inTurn(0, async (entrant, contender) => {
    const reply = await entrant.worker.ask("prepare", folder, name, settings.gpu === false ? "host" : "gpu");
    const slices = contender === "core" || contender === "bindings" ? WARM_UP_SLICES_IN_NODE : WARM_UP_SLICES;
    if (reply === "absent") entrants.delete(contender);
    else if (!settings.once) entrant.count = await calibrate(entrant.worker, slice, slices);
  });
  const deadline = performance.now() + BUDGET_SLICES * rounds * slice * 1e3;
  const most = Math.min(rounds, settings.rounds ?? rounds);
  for (let round = 0; round < most && (round < FEWEST_ROUNDS || performance.now() < deadline); round++) {
    await inTurn(round, async ({ worker, count, samples }) => {
      // Another process had the GPU last. The switch back is not part of the case.
      if (count > 1) await worker.ask("run", 1);
      samples.push(Number(await worker.ask("run", count)) / count);
    });
  }
  await inTurn(0, ({ worker }) => worker.ask("release"));

  return Object.fromEntries(
    [...entrants].map(([key, { samples, count }]) => [
      key,
      { median: median(samples), repetitions: count, samples },
    ]),
  );
}
