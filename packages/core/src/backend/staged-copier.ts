import { addon, type CopyFunctions } from "@cuda-node/native/internal";
import { builtin } from "../base/builtin.ts";
import type { Bindings13, ContextHandle, Copier, Custody, Releaser, StreamHandle } from "./port.ts";
import { statusError } from "./status-error.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

/** Below these, waking threads costs more than it saves. */
const THREADED_UPLOAD_FROM = 4 * MIB;
const THREADED_DOWNLOAD_FROM = MIB;
const BYTES_PER_THREAD = 2 * MIB;
const MOST_THREADS = 12;
/** One large page, so that each page of a new array is faulted in by one thread. */
const LARGEST_CHUNK = 2 * MIB;
const SMALLEST_CHUNK = 256 * KIB;
/** Pinning a lane's chunks blocks for 2 ms, so lanes are added a few at a time. */
const BYTES_PER_NEW_LANE = 32 * MIB;

const LANE_WORDS = 5;

function uploadThreads(bytes: number): number {
  return bytes < THREADED_UPLOAD_FROM ? 1 : Math.ceil(bytes / BYTES_PER_THREAD);
}

/** A download gains from threads sooner, because the array's memory is cold or not yet mapped. */
function downloadThreads(bytes: number): number {
  if (bytes < THREADED_DOWNLOAD_FROM) return 1;
  return Math.max(bytes < 4 * MIB ? 4 : 8, Math.ceil(bytes / BYTES_PER_THREAD));
}

/** Copies ordinary arrays through pinned chunks on several threads, which the driver does on one. */
export class StagedCopier implements Copier {
  readonly #driver: Bindings13;
  readonly #context: ContextHandle;
  readonly #custody: Custody;
  readonly #functions: CopyFunctions;
  readonly #stream: StreamHandle;
  readonly #mostThreads = Math.min(builtin("node:os").availableParallelism(), MOST_THREADS);
  readonly #lanes = new BigUint64Array(MOST_THREADS * LANE_WORDS);
  #laneCount = 0;

  constructor(driver: Bindings13, context: ContextHandle, stream: StreamHandle, custody: Custody) {
    this.#driver = driver;
    this.#context = context;
    this.#custody = custody;
    this.#functions = {
      ctxSetCurrent: driver.functionAddress("ctxSetCurrent"),
      memcpyHtoDAsync: driver.functionAddress("memcpyHtoDAsync"),
      memcpyDtoHAsync: driver.functionAddress("memcpyDtoHAsync"),
      eventRecord: driver.functionAddress("eventRecord"),
      eventSynchronize: driver.functionAddress("eventSynchronize"),
    };
    this.#stream = stream;
  }

  toDevice(address: bigint, source: ArrayBufferView): void {
    this.#copy(true, address, source);
  }

  toHost(address: bigint, into: ArrayBufferView): void {
    this.#copy(false, address, into);
  }

  #copy(toDevice: boolean, address: bigint, view: ArrayBufferView): void {
    const bytes = view.byteLength;
    const wanted = Math.min(this.#mostThreads, toDevice ? uploadThreads(bytes) : downloadThreads(bytes));
    const threads = Math.min(wanted, this.#laneCount + Math.ceil(bytes / BYTES_PER_NEW_LANE));
    while (this.#laneCount < threads) this.#addLane();

    const chunksPerThread = toDevice || threads < 3 ? 4 : 1;
    const share = 2 ** Math.floor(Math.log2(bytes / threads / chunksPerThread));
    // With fewer threads the driver's own staging is faster, except for a small download.
    const staged = toDevice ? threads >= 2 : threads >= 3 || bytes <= THREADED_DOWNLOAD_FROM;
    const plan = {
      functions: this.#functions,
      context: this.#context,
      lanes: this.#lanes.subarray(0, threads * LANE_WORDS),
      chunkBytes: staged ? Math.min(Math.max(share, SMALLEST_CHUNK), LARGEST_CHUNK) : 0,
    };
    const status = addon().copyStaged(plan, toDevice, address, view);
    if (status !== 0) throw statusError(this.#driver, status, "A staged copy");
  }

  #addLane(): void {
    const driver = this.#driver;
    const chunks = this.#own("memFreeHost", driver.memHostAlloc(2 * LARGEST_CHUNK, 0));
    const events = [0, 1].map(() =>
      this.#own("eventDestroy", driver.eventCreate(driver.CUevent_flags.DISABLE_TIMING)),
    );
    this.#lanes.set(
      [this.#stream, chunks, chunks + BigInt(LARGEST_CHUNK), ...events],
      this.#laneCount++ * LANE_WORDS,
    );
  }

  #own<Handle extends bigint>(releaser: Releaser, handle: Handle): Handle {
    if (!builtin("node:worker_threads").isMainThread) this.#custody.enter(this.#context, releaser, handle);
    return handle;
  }
}
