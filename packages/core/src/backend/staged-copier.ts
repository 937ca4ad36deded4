import { availableParallelism } from "node:os";
import { isMainThread } from "node:worker_threads";
import { addon, type CopyFunctions } from "@cuda-node/native";
import type { Bindings13, ContextHandle, Copier, Custody, Releaser, StreamHandle } from "./port.ts";
import { statusError } from "./status-error.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

export const TUNING = {
  /** Below this, waking threads costs more than the driver's own staging. */
  stagedFrom: 4 * MIB,
  bytesPerThread: 1 * MIB,
  maxThreads: Math.min(availableParallelism(), 8),
  /** The driver downloads faster than fewer threads than this. */
  downloadThreads: 3,
  maxChunk: 1 * MIB,
  minChunk: 256 * KIB,
  /** Pinning blocks for half a millisecond a MiB, so lanes are added a few at a time. */
  bytesPerNewLane: 8 * MIB,
};

const LANE_WORDS = 5;

/** Copies ordinary arrays through pinned chunks on several threads, which the driver does on one. */
export class StagedCopier implements Copier {
  readonly #driver: Bindings13;
  readonly #context: ContextHandle;
  readonly #custody: Custody;
  readonly #functions: CopyFunctions;
  readonly #stream: StreamHandle;
  readonly #lanes = new BigUint64Array(TUNING.maxThreads * LANE_WORDS);
  #laneCount = 0;

  constructor(driver: Bindings13, context: ContextHandle, custody: Custody) {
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
    // Streams of one priority share hardware queues, where a copy could sit behind another's long wait.
    const { greatestPriority } = driver.ctxGetStreamPriorityRange();
    this.#stream = this.#own(
      "streamDestroy",
      driver.streamCreateWithPriority(driver.CUstream_flags.NON_BLOCKING, greatestPriority),
    );
  }

  toDevice(address: bigint, source: ArrayBufferView): void {
    this.#copy(true, address, source);
  }

  toHost(address: bigint, into: ArrayBufferView): void {
    this.#copy(false, address, into);
  }

  #copy(toDevice: boolean, address: bigint, view: ArrayBufferView): void {
    const bytes = view.byteLength;
    const wanted =
      bytes < TUNING.stagedFrom ? 1 : Math.min(TUNING.maxThreads, Math.ceil(bytes / TUNING.bytesPerThread));
    const threads = Math.min(wanted, this.#laneCount + Math.ceil(bytes / TUNING.bytesPerNewLane));
    while (this.#laneCount < threads) this.#addLane();

    const share = 2 ** Math.floor(Math.log2(bytes / threads / 4));
    const staged = threads >= (toDevice ? 2 : TUNING.downloadThreads);
    const plan = {
      functions: this.#functions,
      context: this.#context,
      lanes: this.#lanes.subarray(0, threads * LANE_WORDS),
      chunkBytes: staged ? Math.min(Math.max(share, TUNING.minChunk), TUNING.maxChunk) : 0,
    };
    const status = addon().copyStaged(plan, toDevice, address, view);
    if (status !== 0) throw statusError(this.#driver, status, "A staged copy");
  }

  #addLane(): void {
    const driver = this.#driver;
    const chunks = this.#own("memFreeHost", driver.memHostAlloc(2 * TUNING.maxChunk, 0));
    const events = [0, 1].map(() =>
      this.#own("eventDestroy", driver.eventCreate(driver.CUevent_flags.DISABLE_TIMING)),
    );
    this.#lanes.set(
      [this.#stream, chunks, chunks + BigInt(TUNING.maxChunk), ...events],
      this.#laneCount++ * LANE_WORDS,
    );
  }

  #own<Handle extends bigint>(releaser: Releaser, handle: Handle): Handle {
    if (!isMainThread) this.#custody.enter(this.#context, releaser, handle);
    return handle;
  }
}
