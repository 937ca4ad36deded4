import type { Device, DeviceBuffer, Stream, ValueOf } from "cuda-node";
import * as kernels from "./kernels.ts";

const { Match } = kernels;
export type Match = ValueOf<typeof Match>;

/** The rows that one warp picks its best from. A second pass picks from those picks. */
const CHUNK = 1024;
const STREAMS = 4;

/** A stream runs its searches in order, so they can share these buffers. */
interface Lane {
  readonly stream: Stream;
  readonly query: DeviceBuffer<"f32">;
  readonly all: DeviceBuffer<typeof Match>;
  /** What the two passes pick, for each `k` that has been asked for. */
  readonly lists: Map<number, DeviceBuffer<typeof Match>[]>;
}

const loadKernels = (gpu: Device) => Promise.all([kernels.score.load(gpu), kernels.shortlist.load(gpu)]);
type Kernels = Awaited<ReturnType<typeof loadKernels>>;

export function lengthOf(vector: Float32Array | readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < vector.length; i++) sum += vector[i] * vector[i];
  return Math.sqrt(sum);
}

export function normalise(vector: Float32Array | readonly number[]): Float32Array {
  const length = lengthOf(vector);
  const unit = new Float32Array(vector.length);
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
  #turn = 0;

  static async create(gpu: Device, vectors: Float32Array, width: number): Promise<VectorIndex> {
    return new VectorIndex(gpu, await loadKernels(gpu), vectors, width);
  }

  private constructor(gpu: Device, loaded: Kernels, vectors: Float32Array, width: number) {
    this.width = width;
    this.#gpu = gpu;
    this.#kernels = loaded;
    this.#vectors = gpu.from(vectors);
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
    const { stream, query, all, lists } = this.#lanes[this.#turn++ % STREAMS];
    const rows = all.length;
    const chunks = Math.ceil(rows / CHUNK);
    const [score, shortlist] = this.#kernels;

    const [picks, best] = lists.get(k) ?? [chunks * k, k].map((length) => this.#gpu.alloc(Match, length));
    if (!lists.has(k)) lists.set(k, [picks, best]);
    query.write(normalise(vector), { stream });
    score.launch({ threads: rows * 32, block: 256, stream }, this.#vectors, query, this.width, all);
    shortlist.launch({ grid: chunks, block: 32, stream }, all, CHUNK, k, picks);
    shortlist.launch({ grid: 1, block: 32, stream }, picks, picks.length, k, best);
    // It gives this search's matches, even if the next one has been queued by then.
    return [...(await best.read({ stream, signal }))].filter(({ id }) => id >= 0);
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
