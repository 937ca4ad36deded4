import { addon, type CopyFunctions } from "@cuda-node/native/internal";
import { builtin } from "../platform/builtin.ts";
import { BLOCK_BYTES, splitOf } from "./copy-split.ts";
import type { Bindings13, ContextHandle, Copier, Custody, Releaser, StreamHandle } from "./port.ts";
import { statusError } from "./status-error.ts";

/** Pinning a block takes 2 ms, so they are added a few at a time. */
const BYTES_PER_NEW_BLOCK = 32 << 20;
const EVENTS = 8;
/** A little less than the addon's helpers stay awake for. */
const RUN_GAP_MS = 0.15;
/** A run of new arrays is interrupted by the garbage collector, which does not end it. */
const PAUSE_MS = 10;

/** Copies ordinary arrays through pinned memory on several threads, which the driver does on one. */
export class StagedCopier implements Copier {
  readonly #driver: Bindings13;
  readonly #context: ContextHandle;
  readonly #custody: Custody;
  readonly #functions: CopyFunctions;
  readonly #stream: StreamHandle;
  readonly #events: BigUint64Array;
  readonly #cores = builtin("node:os").availableParallelism();
  #blocks = new BigUint64Array(0);
  #run = 0;
  #hasPaused = false;
  #lastEnd = 0;

  constructor(driver: Bindings13, context: ContextHandle, stream: StreamHandle, custody: Custody) {
    this.#driver = driver;
    this.#context = context;
    this.#custody = custody;
    this.#functions = {
      memcpyHtoDAsync: driver.functionAddress("memcpyHtoDAsync"),
      memcpyDtoHAsync: driver.functionAddress("memcpyDtoHAsync"),
      eventRecord: driver.functionAddress("eventRecord"),
      eventQuery: driver.functionAddress("eventQuery"),
    };
    this.#stream = stream;
    this.#events = BigUint64Array.from({ length: EVENTS }, () =>
      this.#own("eventDestroy", driver.eventCreate(driver.CUevent_flags.DISABLE_TIMING)),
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
    const split = splitOf(bytes, this.#extendRun(bytes), this.#cores);
    const most = this.#blocks.length + Math.ceil(bytes / BYTES_PER_NEW_BLOCK);
    const blocks = Math.min(split.blocks, most);
    while (this.#blocks.length < blocks) this.#addBlock();
    const plan = {
      functions: this.#functions,
      stream: this.#stream,
      events: this.#events,
      blocks: this.#blocks.subarray(0, blocks),
      blockBytes: BLOCK_BYTES,
      pieceBytes: split.pieceBytes,
      piecesPerTransfer: split.piecesPerTransfer,
      pastCaches: split.pastCaches,
      threads: split.threads,
    };
    const status = addon().copyStaged(plan, toDevice, address, view);
    this.#lastEnd = performance.now();
    if (status !== 0) throw statusError(this.#driver, status, "A staged copy");
  }

  #extendRun(bytes: number): number {
    const gap = performance.now() - this.#lastEnd;
    const goesOn = gap < (this.#hasPaused ? RUN_GAP_MS : PAUSE_MS);
    this.#hasPaused = gap >= RUN_GAP_MS;
    this.#run = bytes + (goesOn ? this.#run : 0);
    return this.#run;
  }

  #addBlock(): void {
    const block = this.#own("memFreeHost", this.#driver.memHostAlloc(BLOCK_BYTES, 0));
    this.#blocks = BigUint64Array.of(...this.#blocks, block);
  }

  #own<Handle extends bigint>(releaser: Releaser, handle: Handle): Handle {
    if (!builtin("node:worker_threads").isMainThread) this.#custody.enter(this.#context, releaser, handle);
    return handle;
  }
}
