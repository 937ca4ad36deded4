// Listens to core and to the sources for as long as a profile lasts.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import {
  type Compilation,
  CudaError,
  type Device,
  type MemoryChange,
  type Submission,
  type Wait,
} from "@cuda-node/core";
import type { Deferral, Resumption } from "@cuda-node/core/extend";
import { CuptiSource, type Loader } from "../sources/cupti.ts";
import { EmulatorSource } from "../sources/emulator.ts";
import type { Source } from "../sources/source.ts";
import type { Origin, Range } from "../summary/request.ts";
import { Summary } from "../summary/summary.ts";
import type { Findings } from "../types.ts";
import { Launches } from "./launches.ts";
import { Sampler } from "./sampler.ts";
import { callingLine } from "./stack.ts";

export interface Settings {
  readonly everyLine?: boolean;
  readonly maxEvents?: number;
  /** Gives the bindings through which CUPTI is reached. Without it, only the emulator's work is seen. */
  readonly load: Loader | undefined;
  /** The devices that have been used already. */
  readonly devices: readonly Device[];
}

const DEFAULT_MAX_EVENTS = 200_000;
/** Reading records holds the program up, so they wait until there are many. That is checked at these intervals. */
const CHECK_MS = 50;
const CHECK_SUBMISSIONS = 64;

/** On the global object, since a loader such as tsx may evaluate this package twice. */
const ACTIVE: unique symbol = Symbol.for("cuda-node.profiler.recorder");
const shared = globalThis as { [ACTIVE]?: Recorder };

export function activeRecorder(): Recorder | undefined {
  return shared[ACTIVE];
}

export class Recorder {
  readonly #sources: Source[] = [];
  readonly #summary: Summary;
  readonly #sampler: Sampler;
  readonly #launches = new Launches();
  readonly #ranges = new AsyncLocalStorage<Range>();
  readonly #timer: NodeJS.Timeout;
  #resumption: Resumption | undefined;
  /** The wait that no kernel has followed yet. */
  #wait: { readonly line: string | undefined } | undefined;
  /** A failure inside one of core's calls or a timer, which must not be thrown there. */
  #failure: { readonly error: unknown } | undefined;
  #submissions = 0;
  #isClosed = false;

  readonly #listeners: Record<string, (message: never) => void> = {
    "cuda-node:submit": (submission: Submission) => this.#submitted(submission),
    "cuda-node:wait": (wait: Wait) => this.#waited(wait),
    "cuda-node:defer": (deferral: Deferral) => this.#deferred(deferral),
    "cuda-node:resume": (resumption: Resumption) => {
      this.#resumption = resumption.origin === undefined ? undefined : resumption;
    },
    "cuda-node:memory": ({ kind, device, byteLength }: MemoryChange) =>
      this.#summary.addMemory(device, kind === "free" ? -byteLength : byteLength),
    "cuda-node:compile": ({ name, cached, duration }: Compilation) => {
      // The gap that follows is the compiler's doing.
      this.#wait = undefined;
      this.#summary.addCompile(name, callingLine(), cached, duration);
    },
  };

  constructor({ everyLine = false, maxEvents = DEFAULT_MAX_EVENTS, load, devices }: Settings) {
    if (shared[ACTIVE] !== undefined)
      throw new CudaError(
        "ERR_PROFILER_BUSY",
        "A profile is running already. Mark a part of it with range().",
      );
    const held = devices.map((device) => device.memoryInfo().unclosed);
    if (load !== undefined) this.#sources.push(new CuptiSource(load));
    this.#sources.push(new EmulatorSource());
    this.#sampler = new Sampler(everyLine);
    this.#summary = new Summary(maxEvents);
    for (const [index, device] of devices.entries()) this.#summary.addDevice(device, held[index]);
    for (const [name, listener] of Object.entries(this.#listeners)) subscribe(name, listener as () => void);
    this.#timer = setInterval(() => this.#drainIfCrowded(), CHECK_MS).unref();
    shared[ACTIVE] = this;
  }

  /** Opens a range. What is called through `run`, and all that it awaits, is inside it until `end`. */
  beginRange(name: string): { run<Result>(action: () => Result): Result; end(): void } {
    const start = performance.now();
    const { line, range: parent } = this.#here("range", start);
    const own = this.#summary.ranges.of(name);
    const around = parent?.totals ?? [];
    const isOutermost = !around.includes(own);
    const range = { name, parent, totals: isOutermost ? [...around, own] : around, hasEnded: false };
    own.count++;
    return {
      run: (action) => this.#ranges.run(range, action),
      end: () => {
        const end = performance.now();
        range.hasEnded = true;
        if (this.#isClosed) return;
        if (isOutermost) own.time += end - start;
        this.#summary.addSpan("range", name, line, start, end);
      },
    };
  }

  /** Work that has not ended counts as dropped. */
  finish(isExiting = false): Findings {
    const endedAt = performance.now();
    try {
      if (this.#failure !== undefined) throw this.#failure.error;
      this.#drain(true);
    } finally {
      this.#close(isExiting);
    }
    return this.#summary.finish(endedAt);
  }

  #close(isExiting: boolean): void {
    this.#isClosed = true;
    shared[ACTIVE] = undefined;
    clearInterval(this.#timer);
    // While it is in use, every promise of the thread pays for it.
    this.#ranges.disable();
    for (const [name, listener] of Object.entries(this.#listeners)) unsubscribe(name, listener as () => void);
    for (const source of this.#sources.reverse()) source.close(!isExiting);
  }

  #here(name: string, now: number): Origin {
    let range = this.#ranges.getStore();
    // A timer that was set in a range outlives it.
    while (range?.hasEnded) range = range.parent;
    return { line: this.#sampler.lineFor(name, now), range };
  }

  #originOf(name: string, now: number): Origin {
    return (this.#resumption?.origin as Origin | undefined) ?? this.#here(name, now);
  }

  #deferred(deferral: Deferral): void {
    const { name } = deferral;
    const earlier = deferral.origin as Origin | undefined;
    deferral.origin = earlier
      ? { line: this.#sampler.lineAfter(name, earlier.line), range: earlier.range }
      : this.#originOf(name, performance.now());
  }

  #submitted({ kind, name, device, captured, startedAt }: Submission): void {
    if (captured || this.#failure !== undefined) return;
    const end = performance.now();
    const { line, range } = this.#originOf(name, end);
    const wait = this.#wait;
    if (wait !== undefined && kind !== "copy" && kind !== "fill") {
      this.#summary.waits.add(wait.line);
      this.#wait = undefined;
    }
    this.#summary.noteDevice(device);
    const byteLength = this.#resumption?.byteLength;
    const request = { kind, name, line, range, byteLength, followsWait: wait !== undefined };
    this.#launches.submit(request, startedAt, end);
    // One launch of a graph may have thousands of records.
    if (++this.#submissions % CHECK_SUBMISSIONS === 0 || kind === "graph" || this.#launches.isFull)
      this.#drainIfCrowded();
  }

  #waited({ startedAt, pending }: Wait): void {
    const now = performance.now();
    const { line } = this.#originOf("wait", now);
    if (!this.#wait?.line) this.#wait = { line };
    const note = (end: number): void => {
      if (!this.#isClosed) this.#summary.addSpan("wait", "wait", line, startedAt, end);
    };
    const noteNow = (): void => note(performance.now());
    if (pending === undefined) note(now);
    else pending.then(noteNow, noteNow);
  }

  #drainIfCrowded(): void {
    if (!this.#launches.isFull && !this.#sources.some((source) => source.isCrowded)) return;
    try {
      if (this.#failure === undefined) this.#drain(false);
    } catch (error) {
      this.#failure = { error };
    }
  }

  #drain(isLast: boolean): void {
    const batches = this.#sources.map((source) => source.take(isLast));
    // A thread's devices are all real or all emulated, so at most one source has calls of its own.
    const [first, ...rest] = batches.map(({ calls }) => calls);
    this.#launches.add(first.concat(...rest));
    for (const { activities, dropped } of batches) {
      this.#summary.droppedWork += dropped;
      for (const activity of activities) {
        const launch = this.#launches.take(activity.correlationId);
        this.#summary.addWork(activity, launch?.call, launch?.request);
      }
    }
  }
}
