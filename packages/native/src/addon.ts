import { CudaError } from "./errors.ts";
import { requireAt } from "./require-at.ts";

/**
 * How a C function takes its arguments and returns its result, such as `"i(i,i,f,s64)"`.
 *
 * Arguments: `i` is any integer or pointer, `f` a float, `d` a double, `c` and `z` complex numbers of those, and `sN` a struct of N bytes
 * of integers, by value. Results: `i` is a 32-bit integer, `v` nothing, and `sN` any N bytes of
 * integers (`s8` for a pointer).
 *
 * Argument k is read from the eight bytes at offset 8k of the frame. The slot of a `c`, `z` or `sN` argument
 * holds the struct's address. A function with an `sN` result has one more slot, after the last
 * argument, with the address at which to store it; such a call, like a `v` one, returns 0.
 */
export type Shape = string;

/** Reads a view's address at the moment of the call: view, frame offset to store it at, least bytes. */
export type ViewArguments = (ArrayBufferView | number)[];

export interface OpenOptions {
  /** Offer the library's symbols to those loaded later. */
  readonly global?: boolean;
  /** Prefer the library's own symbols to global ones. */
  readonly deepBind?: boolean;
}

export interface BackgroundRequest {
  readonly address: bigint;
  readonly shape: Shape;
  /** Laid out like the frame, argument slots first. The thread works on a copy, aligned to 128. */
  readonly block: Uint8Array;
  /** Offsets of eight-byte fields that hold an offset into `block`, and must become addresses. */
  readonly relocations: Uint32Array;
  /** The address of `cuCtxSetCurrent` and the context that the thread must have, or 0n for both. */
  readonly setContext: bigint;
  readonly context: bigint;
  /** Whether an exiting process waits for the call, for a bounded time, or abandons it. */
  readonly drain: boolean;
  /** Whether the thread needs the stack of a compiler. */
  readonly deepStack?: boolean;
  /** Whether it runs on this environment's strand, after the calls that are there already. */
  readonly onStrand?: boolean;
  /** A status that means "not yet": the call is repeated, after pauses of at most 1 ms, while it gives it. */
  readonly repeatWhile?: number;
  /** The milliseconds for which the caller blocks if the call has not ended. It hears of the end as usual. */
  readonly headStart?: number;
  /** Whether the caller wants a function that blocks until the call has ended. It hears of the end as usual. */
  readonly joinable?: boolean;
}

export interface FinishedCall {
  readonly status: number;
  readonly block: Uint8Array;
}

/** What a thread reports: a finished call's status and block, or a callback's arguments. */
export interface Listener {
  /** The fields named by `relocations` hold offsets again, unless C changed them. */
  finished(id: number, status: number, block: Uint8Array): void;
  notified(id: number, values: (bigint | Uint8Array | null)[]): void;
}

/** The addresses of the driver functions that staged copies call. */
export interface CopyFunctions {
  readonly memcpyHtoDAsync: bigint;
  readonly memcpyDtoHAsync: bigint;
  readonly eventRecord: bigint;
  readonly eventQuery: bigint;
}

export interface CopyPlan {
  readonly functions: CopyFunctions;
  readonly stream: bigint;
  /** One for each transfer that may be under way. */
  readonly events: BigUint64Array;
  /** The pinned memory of the ring. */
  readonly blocks: BigUint64Array;
  readonly blockBytes: number;
  /** What a thread copies at a time. Zero leaves the staging to the driver. */
  readonly pieceBytes: number;
  readonly piecesPerTransfer: number;
  /** Whether a download writes the array past the processor's caches. */
  readonly pastCaches: boolean;
  /** The caller is one of them. */
  readonly threads: number;
}

/**
 * Counts the environments that hold a driver object. When one is torn down, the addon calls `finish(handle)`
 * for all that it held, and then `release(handle, argument)` for what it alone held.
 */
export interface Ledger {
  /**
   * Enters an object that this environment holds, and returns its id. The functions are addresses, or 0n. If one of
   * them `synchronizes` the whole context, they are called only while no environment is capturing.
   */
  enter(
    ctxSetCurrent: bigint,
    context: bigint,
    finish: bigint,
    release: bigint,
    handle: bigint,
    argument: number,
    synchronizes?: boolean,
  ): number;
  /** Says whether this environment has a capture open. It waits for a call that `synchronizes` to end. */
  capturing(isOpen: boolean): void;
  /**
   * Adds a count, so that the object outlives this environment, and writes its number into `lease`: the one word of a
   * growable SharedArrayBuffer. The count lapses when that is freed or overwritten.
   */
  offer(id: number, lease: BigUint64Array): boolean;
  /** Adds this environment as a holder, in the lease's place. False when the id does not name that handle any more. */
  take(id: number, handle: bigint, lease: bigint): boolean;
  /** Drops one of this environment's counts. True when it was the last, and the caller must release. */
  leave(id: number): boolean;
}

/** Numbered weak references. Any collection clears them at once, even a minor one inside a synchronous loop. */
export interface WeakSlots {
  /** `slot` is one that has been used before, or the next after those. */
  watch(slot: number, target: object): void;
  unwatch(slot: number): void;
  target(slot: number): object | undefined;
  /** Empties those of `slots` whose targets have been collected, writes them at its front, and counts them. */
  sweep(slots: Uint32Array): number;
}

/** CUPTI's callbacks, and the queue that they fill. One environment of the process has them at a time. */
export interface ActivityQueue {
  readonly requestBuffer: bigint;
  readonly completeBuffer: bigint;
  readonly logCall: bigint;
  /** Takes the address of `cuptiActivityGetNextRecord`. Only after `true` may the next four be called. */
  claim(nextRecord: bigint): boolean;
  /** Adds a call to make, before those added earlier, if this environment ends with the claim. */
  callIfAbandoned(address: bigint, argument: bigint): void;
  /** Calls `cuCtxGetCurrent`, and `cuptiFinalize` from its callback. False if no callback came. */
  detach(finalize: bigint, ctxGetCurrent: bigint): boolean;
  release(): void;
  /** The records' bytes, a 32-bit offset for each record, eight doubles for each call, and the calls' symbols. */
  take(): {
    records: ArrayBuffer;
    offsets: ArrayBuffer;
    symbols: string[];
    calls: ArrayBuffer;
    dropped: number;
  };
  /** From 0 to 1, at which more is dropped. */
  fullness(): number;
  /** The clock of the calls' times, in milliseconds. */
  clock(): number;
}

/** The functions of the C++ addon. */
export interface Addon {
  /** Loads a library by path or bare name. Throws the system's message. It is never unloaded. */
  open(path: string, options: OpenOptions): bigint;
  /** The handle of a library that is already in the process, or 0n. */
  findLoaded(name: string): bigint;
  pathOf(handle: bigint): string;
  /** The address of an exported symbol, or 0n. */
  symbol(handle: bigint, name: string): bigint;

  /** Makes `frame` this environment's frame, once, and returns its address. */
  setFrame(frame: Uint8Array): number;
  /** A function that calls `address` with the frame's arguments. Throws for an unknown shape. */
  bind(address: bigint, shape: Shape): () => number;
  /** The same, after storing the addresses of views. Throws a RangeError when one is too short. */
  bindWithViews(address: bigint, shape: Shape): (...views: ViewArguments) => number;
  /** The same on a thread that has the stack of a compiler. The caller blocks until it ends. */
  bindOnDeepStack(address: bigint, shape: Shape): (...views: ViewArguments) => number;
  /**
   * The same on this environment's strand: one such thread, which is always the same. Given the addresses of
   * `cuCtxGetCurrent` and `cuCtxSetCurrent`, the call has the caller's context.
   */
  bindOnStrand(address: bigint, shape: Shape, ...context: bigint[]): (...views: ViewArguments) => number;
  /** Has the strand call `release` if this environment ends before it drops the handle. */
  holdOnStrand(handle: bigint, release: bigint, takesItsAddress: boolean): void;
  dropFromStrand(handle: bigint): void;

  /** Like `bind`, over a block of its own that stays filled between calls, and must never be detached. */
  bindToBlock(address: bigint, shape: Shape, block: ArrayBufferView): () => number;
  /** Valid for as long as the view is kept and not detached. */
  addressOf(view: ArrayBufferView): bigint;

  /** Sets this environment's listener, once. */
  listen(listener: Listener): void;
  /** Whether the event loop stays alive for reports from threads. It starts as false. */
  keepAlive(alive: boolean): void;
  /** Starts a call on a thread of its own. */
  callInBackground(id: number, request: BackgroundRequest): (() => FinishedCall) | undefined;
  /** Starts to load a library on a thread of its own, and reports the end as that of a call. */
  preload(id: number, path: string): void;
  /** Lets draining calls finish, for a bounded time. For the process's `exit` event. */
  drain(): void;

  /**
   * A C function that any thread may call. It copies its arguments, posts them to the event loop and
   * returns 0. Argument `userData` must be a value from {@link Addon.callbackToken}. `copies` has an
   * entry for each argument, six at most: 0 passes its 64 bits (junk above a narrower integer), -1 the
   * string that it points to, and N that many bytes. A null pointer arrives as `null`.
   */
  notifier(userData: number, copies: readonly number[]): bigint;
  /** The user data that leads a notifier to `id` in this environment. */
  callbackToken(id: number): bigint;
  /** A notifier of one argument, its token, that also leaves the token for {@link Addon.takeArrival}. */
  arrivalNotifier(): bigint;
  /** The oldest token that was left for this environment, or 0. It need not wait for the event loop. */
  takeArrival(): bigint;
  /**
   * A C function of one `int` that runs `handler` at once, when this thread calls it from inside a
   * bound call. `handler` must not throw. It replaces the last one; `null` clears it.
   */
  inlineCallback(handler: ((value: number) => number) | null): bigint;

  /** The zero-terminated UTF-8 text at an address. */
  readString(address: bigint): string;
  /** Fills a view from an address. */
  readMemory(address: bigint, into: ArrayBufferView): void;
  /** Copies a view to an address. */
  writeMemory(address: bigint, from: ArrayBufferView): void;
  /**
   * An ArrayBuffer over native memory. The callback token is notified once nothing can reach the memory
   * through it or an alias. Throws where the runtime forbids such buffers.
   */
  externalBuffer(address: bigint, byteLength: number, token: bigint): ArrayBuffer;
  detach(buffer: ArrayBuffer): void;
  /** Tells the garbage collector of native memory that JavaScript objects keep alive. */
  adjustExternalMemory(change: number): void;
  /** Asks for large pages under an untouched array, which makes its first write much faster. */
  adviseHugePages(view: ArrayBufferView): void;

  /** Copies a whole view to or from a device, and returns the driver's status. The context must be current. */
  copyStaged(plan: CopyPlan, toDevice: boolean, address: bigint, view: ArrayBufferView): number;
  readonly ledger: Ledger;
  readonly weak: WeakSlots;
  readonly activity: ActivityQueue;
  /** The first handle other than 0n that any thread of the process has given under this name, or else 0n. */
  singleton(name: string, candidate: bigint): bigint;

  /**
   * Makes a `DLManagedTensorVersioned` from the bytes of one that are followed by its shape and its strides.
   * The addon fills in the pointers. Its deleter notifies the callback token.
   */
  exportTensor(bytes: Uint8Array, token: bigint): bigint;
  /** Calls the deleter of a `DLManagedTensorVersioned`. */
  releaseTensor(address: bigint): void;
}

let loaded: Addon | undefined;

/** The addon, loaded on first use. */
export function addon(): Addon {
  loaded ??= load();
  return loaded;
}

function load(): Addon {
  // An `import` of this would cost every program some milliseconds, whether or not it loads the addon.
  const { existsSync } = process.getBuiltinModule("node:fs");
  const target = `${process.platform}-${process.arch}`;
  try {
    // Found by name, since a bundler may have moved this code away from its package.
    const manifest = requireAt(import.meta.filename).resolve("@cuda-node/native/package.json");
    const home = manifest.replace(/package\.json$/, "");
    // A checkout has its own build. A published package has only the prebuilt ones.
    const built = `${home}build/${target}/cuda_node.node`;
    // Not `require`, which caches: tsx and Jest evaluate this package many times, and each copy needs
    // a frame and a listener of its own.
    const native = { exports: {} };
    const { toNamespacedPath } = process.getBuiltinModule("node:path");
    process.dlopen(
      native,
      toNamespacedPath(existsSync(built) ? built : `${home}prebuilds/${target}/cuda_node.node`),
    );
    return native.exports as Addon;
  } catch (cause) {
    throw new CudaError(
      "ERR_ADDON_UNAVAILABLE",
      `The cuda-node addon for ${target} did not load: ${String((cause as Error).message).split("\n")[0]}\n` +
        "It runs on Linux (x64, arm64) and Windows (x64). In a checkout, `npm run build` builds it.",
      { cause },
    );
  }
}
