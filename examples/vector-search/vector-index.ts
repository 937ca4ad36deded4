import type { Device, DeviceBuffer, Stream, ValueOf } from "cuda-node";
import * as kernels from "./kernels.ts";

const { Match } = kernels;
export type Match = ValueOf<typeof Match>;

/** The candidates that one block picks its best from. The next pass picks from those picks. */
const CHUNK = 1024;
const STREAMS = 4;

/** A stream runs its searches in order, so they can share these buffers. */
interface Lane {
  readonly stream: Stream;
  readonly query: DeviceBuffer<"f32">;
  readonly all: DeviceBuffer<typeof Match>;
  /** What each pass picks, for each `k` that has been asked for. */
  readonly lists: Map<number, DeviceBuffer<typeof Match>[]>;
}

const loadKernels = (gpu: Device) => Promise.all([kernels.score.load(gpu), kernels.shortlist.load(gpu)]);
type Kernels = Awaited<ReturnType<typeof loadKernels>>;

export function lengthOf(vector: Float32Array | readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < vector.length; i++) sum += vector[i] * vector[i];
  return Math.sqrt(sum);
}

export function normalise(
  vector: Float32Array | readonly number[],
  unit: Float32Array = new Float32Array(vector.length),
): Float32Array {
  const length = lengthOf(vector);
  for (let i = 0; i < unit.length; i++) unit[i] = vector[i] / length;
  return unit;
}

/** Exact search by cosine similarity, over unit vectors that stay on the GPU. */
export class VectorIndex {
  readonly width: number;
  readonly #gpu: Device;
  readonly #kernels: Kernels;
  readonly #vectors: DeviceBuffer<"f32">;
  readonly #lanes: Lane[];
  /** `write` has taken its bytes when it returns, so one array serves every search. */
  readonly #unit: Float32Array;
  #turn = 0;

  static async create(gpu: Device, vectors: Float32Array, width: number): Promise<VectorIndex> {
    return new VectorIndex(gpu, await loadKernels(gpu), vectors, width);
  }

  private constructor(gpu: Device, loaded: Kernels, vectors: Float32Array, width: number) {
    this.width = width;
    this.#gpu = gpu;
    this.#kernels = loaded;
    this.#vectors = gpu.from(vectors);
    this.#unit = new Float32Array(width);
    // Searches only read the vectors, so those on different streams overlap.
    this.#lanes = Array.from({ length: STREAMS }, () => ({
      stream: gpu.createStream(),
      query: gpu.alloc("f32", width),
      all: gpu.alloc(Match, vectors.length / width),
      lists: new Map(),
    }));
  }

  /** The `k` nearest vectors, best first. */
  async search(vector: readonly number[], k: number, signal?: AbortSignal): Promise<Match[]> {
    if (vector.length !== this.width) throw new RangeError(`A vector must have ${this.width} numbers.`);
    const { stream, query, all, lists } = this.#lanes[this.#turn++ % STREAMS];
    const [score, shortlist] = this.#kernels;
    const passes = lists.get(k) ?? this.#allocateLists(all.length, k);
    lists.set(k, passes);

    query.write(normalise(vector, this.#unit), { stream });
    score.launch({ threads: all.length * 32, block: 256, stream }, this.#vectors, query, this.width, all);
    let best = all;
    for (const picks of passes) {
      const block = Math.min(CHUNK, 32 * Math.ceil(best.length / 32));
      shortlist.launch({ threads: best.length, block, stream }, best, k, picks);
      best = picks;
    }
    // It gives this search's matches, even if the next one has been queued by then.
    return [...(await best.read({ stream, signal }))].filter(({ id }) => id >= 0);
  }

  #allocateLists(candidates: number, k: number): DeviceBuffer<typeof Match>[] {
    // With more, a pass might leave as many chunks as it found.
    if (k > CHUNK / 2) throw new RangeError(`k must be at most ${CHUNK / 2}.`);
    const chunks = Math.ceil(candidates / CHUNK);
    return [this.#gpu.alloc(Match, chunks * k), ...(chunks > 1 ? this.#allocateLists(chunks * k, k) : [])];
  }

  [Symbol.dispose](): void {
    const lanes = this.#lanes.flatMap(({ stream, query, all, lists }) => [
      query,
      all,
      ...[...lists.values()].flat(),
      stream,
    ]);
    for (const resource of [...lanes, this.#vectors, ...this.#kernels]) resource.close();
  }
}
