import { addon, CudaError } from "@cuda-node/native/internal";

/** The part of the bindings' `cupti` module that an {@link ActivityCollector} uses. */
export interface CuptiBindings {
  functionAddress(name: string): bigint;
  subscribe(callback: bigint): bigint;
  unsubscribe(subscriber: bigint): void;
  getCallbackName(domain: number, id: number): string;
  enableCallback(enable: number, subscriber: bigint, domain: number, id: number): void;
  activityRegisterCallbacks(request: bigint, complete: bigint): void;
  activityEnable(kind: number): void;
  activityDisable(kind: number): void;
  activityFlushAll(flags: number): void;
  activityGetNumDroppedRecords(context: null, stream: number): number;
  getTimestamp(): bigint;
  getVersion(): number;
}

/** What an {@link ActivityCollector} collects. */
export interface ActivityOptions {
  /** The kinds of activity record, from `CUpti_ActivityKind`. */
  readonly kinds: readonly number[];
  /** Matches the names of the driver's and the runtime's functions whose calls are logged. */
  readonly calls?: RegExp;
}

/** One call of the driver or the runtime. */
export interface LoggedCall {
  /** The C function, or `""` where this thread started a promise form of the bindings. */
  readonly name: string;
  /** That of the activity records that the call led to. */
  readonly correlationId: number;
  /** 0 for the collector's own thread. The others are numbered from 1. */
  readonly thread: number;
  /** When it began, by `performance.now()`. */
  readonly start: number;
  /** When it returned. */
  readonly end: number;
  /** For a call that such a promise form made, the `correlationId` of its start. Otherwise 0. */
  readonly parentId: number;
  /** That of the kernel that it launched. The record's may be that of a kernel whose module was unloaded. */
  readonly symbol: string | undefined;
}

/** What has been collected since the last batch. */
export interface ActivityBatch {
  /** The activity records, laid out as the installed CUPTI's header has them. Each starts with its kind. */
  readonly records: DataView;
  /** Where each record starts. */
  readonly offsets: Uint32Array;
  /** The calls, in the order in which they returned. */
  readonly calls: readonly LoggedCall[];
  /** How many records were lost. */
  readonly dropped: number;
}

/** The driver and the runtime. */
const DOMAINS = [1, 2];
const CTX_GET_CURRENT = 304;
/** CUPTI numbers each domain's functions from 1, and has no call that counts them. */
const MOST_UNNAMED = 8;
const DRIVER = process.platform === "win32" ? "nvcuda.dll" : "libcuda.so.1";
/** CUDA 12.6's CUPTI. Earlier ones crash on a graph once they have been detached. */
const FIRST_TO_DETACH = 24;
const FORCED = 1;
const DOUBLES_PER_CALL = 8;

/** The function names of each CUPTI, by domain and number. */
const knownNames = new WeakMap<CuptiBindings, string[][]>();

/** CUPTI refuses a function's number if either it or the driver lacks that function. */
function unlessUnknown(action: () => void): void {
  try {
    action();
  } catch (error) {
    if ((error as CudaError).code !== "CUPTI_ERROR_INVALID_PARAMETER") throw error;
  }
}

function namesIn(cupti: CuptiBindings, domain: number): string[] {
  const names: string[] = [];
  for (let id = 1; id <= names.length + MOST_UNNAMED; id++) {
    unlessUnknown(() => {
      names[id] = cupti.getCallbackName(domain, id);
    });
  }
  return names;
}

/** A reading of another clock, and `performance.now()` at that moment. The quickest of a few tries is the truest. */
function compare<Reading>(read: () => Reading): { reading: Reading; now: number } {
  const tries = Array.from({ length: 8 }, () => {
    const before = performance.now();
    const reading = read();
    const took = performance.now() - before;
    return { reading, now: before + took / 2, took };
  });
  return tries.reduce((best, each) => (each.took < best.took ? each : best));
}

function busy(message: string, cause?: unknown): CudaError {
  return new CudaError("ERR_PROFILER_BUSY", message, { cause });
}

/**
 * Subscribes to CUPTI, and queues its activity records and API calls for JavaScript. CUPTI's callbacks run on
 * any thread and cannot wait for the event loop, so this has C++ ones. A process can have one at a time.
 *
 * ```ts
 * using collector = new ActivityCollector(cupti, { kinds: [cupti.CUpti_ActivityKind.CONCURRENT_KERNEL] });
 * // Launch kernels, and wait for them.
 * const { records, offsets } = collector.finish();
 * ```
 */
export class ActivityCollector {
  readonly #cupti: CuptiBindings;
  readonly #kinds: number[] = [];
  #names: string[][] = [];
  #subscriber: bigint | undefined;
  #closed = false;
  #clockOffset = 0;
  #epoch = { high: 0, low: 0, now: 0 };

  /** Throws `ERR_PROFILER_BUSY` if another collector or another tool has CUPTI. */
  constructor(cupti: CuptiBindings, { kinds, calls }: ActivityOptions) {
    this.#cupti = cupti;
    if (!addon().activity.claim(cupti.functionAddress("activityGetNextRecord")))
      throw busy("This process is being profiled already, and CUPTI serves one profile at a time.");
    try {
      this.#subscribe(calls);
      this.#enable(kinds);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** How much is waiting to be taken, from 0 to 1, at which more is dropped. */
  get fullness(): number {
    return this.#closed ? 0 : addon().activity.fullness();
  }

  /** Takes what has arrived. Once 64 MiB of records are waiting, more are dropped and counted. */
  take(): ActivityBatch {
    this.#checkOpen();
    this.#cupti.activityFlushAll(0);
    return this.#batch();
  }

  /** Stops recording, and takes the rest. Work that has not ended is among it, with an end time of zero. */
  finish(): ActivityBatch {
    this.#checkOpen();
    this.#disable();
    return this.#batch();
  }

  /** The timestamp at an offset of a batch's records, by `performance.now()`. It is `NaN` if it is zero. */
  timeAt(records: DataView, offset: number): number {
    const low = records.getUint32(offset, true);
    const high = records.getUint32(offset + 4, true);
    const epoch = this.#epoch;
    if (low === 0 && high === 0) return Number.NaN;
    return epoch.now + ((high - epoch.high) * 2 ** 32 + (low - epoch.low)) / 1e6;
  }

  /** The text behind a record's `const char*`, such as a kernel's name. It must be read before `close`. */
  textAt(records: DataView, offset: number): string {
    this.#checkOpen();
    const address = records.getBigUint64(offset, true);
    return address === 0n ? "" : addon().readString(address);
  }

  /**
   * Closes it, and takes CUPTI out of the driver, where it slows each launch even while it records nothing. All the
   * recorded work must have ended, and it blocks while other threads keep the GPU busy. Before CUDA 12.6 this only closes.
   */
  detach(): void {
    this.#checkOpen();
    try {
      this.#disable();
      const cupti = this.#cupti;
      const driver = addon().findLoaded(DRIVER);
      if (driver === 0n || cupti.getVersion() < FIRST_TO_DETACH) return;
      // With other threads in the driver, the end of a callback is the only place where NVIDIA allows it.
      cupti.enableCallback(1, this.#subscriber as bigint, DOMAINS[0], CTX_GET_CURRENT);
      if (
        addon().activity.detach(cupti.functionAddress("finalize"), addon().symbol(driver, "cuCtxGetCurrent"))
      )
        this.#subscriber = undefined;
    } finally {
      this.close();
    }
  }

  /** Stops recording, and leaves CUPTI to other tools. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    try {
      this.#disable();
    } finally {
      try {
        if (this.#subscriber !== undefined) this.#cupti.unsubscribe(this.#subscriber);
      } finally {
        addon().activity.release();
      }
    }
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  #checkOpen(): void {
    if (this.#closed) throw new TypeError("The collector is closed.");
  }

  #ifAbandoned(name: string, argument: number | bigint): void {
    addon().activity.callIfAbandoned(this.#cupti.functionAddress(name), BigInt(argument));
  }

  #subscribe(calls: RegExp | undefined): void {
    const cupti = this.#cupti;
    let subscriber: bigint;
    try {
      subscriber = cupti.subscribe(addon().activity.logCall);
    } catch (error) {
      if (!(error instanceof CudaError) || !error.code.includes("MULTIPLE_SUBSCRIBERS")) throw error;
      throw busy("Another tool has CUPTI, such as Nsight, compute-sanitizer or PyTorch's profiler.", error);
    }
    this.#subscriber = subscriber;
    this.#ifAbandoned("unsubscribe", subscriber);
    if (calls === undefined) return;
    this.#names = knownNames.get(cupti) ?? [[], ...DOMAINS.map((domain) => namesIn(cupti, domain))];
    knownNames.set(cupti, this.#names);
    for (const domain of DOMAINS) {
      this.#names[domain].forEach((name, id) => {
        if (name.search(calls) >= 0) unlessUnknown(() => cupti.enableCallback(1, subscriber, domain, id));
      });
    }
  }

  #enable(kinds: readonly number[]): void {
    const cupti = this.#cupti;
    const { activity } = addon();
    cupti.activityRegisterCallbacks(activity.requestBuffer, activity.completeBuffer);
    this.#ifAbandoned("activityFlushAll", FORCED);
    // Reading the count resets it, so that an earlier trace's losses are not this one's.
    cupti.activityGetNumDroppedRecords(null, 0);
    const clock = compare(activity.clock);
    this.#clockOffset = clock.now - clock.reading;
    const { reading, now } = compare(cupti.getTimestamp);
    this.#epoch = { high: Number(reading >> 32n), low: Number(reading & 0xffffffffn), now };
    for (const kind of kinds) {
      cupti.activityEnable(kind);
      this.#kinds.push(kind);
      this.#ifAbandoned("activityDisable", kind);
    }
  }

  #disable(): void {
    if (this.#kinds.length === 0) return;
    for (const kind of this.#kinds.splice(0)) this.#cupti.activityDisable(kind);
    this.#cupti.activityFlushAll(FORCED);
  }

  #batch(): ActivityBatch {
    const lost = this.#cupti.activityGetNumDroppedRecords(null, 0);
    const taken = addon().activity.take();
    const numbers = new Float64Array(taken.calls);
    const calls: LoggedCall[] = [];
    for (let at = 0; at < numbers.length; at += DOUBLES_PER_CALL) {
      calls.push({
        name: numbers[at + 1] === 0 ? "" : this.#names[numbers[at + 1]][numbers[at + 2]],
        correlationId: numbers[at],
        thread: numbers[at + 3],
        start: numbers[at + 4] + this.#clockOffset,
        end: numbers[at + 5] + this.#clockOffset,
        parentId: numbers[at + 6],
        symbol: taken.symbols[numbers[at + 7]],
      });
    }
    const records = new DataView(taken.records);
    return { records, offsets: new Uint32Array(taken.offsets), calls, dropped: taken.dropped + lost };
  }
}
