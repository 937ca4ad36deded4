// Listens to core and to the sources for as long as a profile lasts.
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
import type { Origin } from "../summary/request.ts";
import { Summary } from "../summary/summary.ts";
import type { Findings } from "../types.ts";
import { Launches } from "./launches.ts";
import { Origins } from "./origins.ts";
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
  readonly origins: Origins;
  readonly #sources: Source[] = [];
  readonly #summary: Summary;
  readonly #launches = new Launches();
  readonly #timer: NodeJS.Timeout;
  /** The wait that no kernel has followed yet. */
  #wait: { readonly line: string | undefined } | undefined;
  /** A failure inside one of core's calls or a timer, which must not be thrown there. */
  #failure: { readonly error: unknown } | undefined;
  #submissions = 0;
  #isClosed = false;

  readonly #listeners: Record<string, (message: never) => void> = {
    "cuda-node:submit": (submission: Submission) => this.#submitted(submission),
    "cuda-node:wait": (wait: Wait) => this.#waited(wait),
    "cuda-node:defer": (deferral: Deferral) => this.origins.defer(deferral),
    "cuda-node:resume": (resumption: Resumption) => {
      this.origins.resumption = resumption.origin === undefined ? undefined : resumption;
    },
    "cuda-node:memory": ({ kind, memory, device, byteLength }: MemoryChange) => {
      if (memory !== "pinned") this.#summary.addMemory(device, kind === "free" ? -byteLength : byteLength);
    },
    "cuda-node:compile": ({ name, cached, duration, origin }: Compilation) => {
      // The gap that follows is the compiler's doing.
      this.#wait = undefined;
      this.#summary.addCompile(name, (origin as Origin | undefined)?.line || callingLine(), cached, duration);
    },
  };

  constructor({ everyLine = false, maxEvents = DEFAULT_MAX_EVENTS, load, devices }: Settings) {
    if (shared[ACTIVE] !== undefined)
      throw new CudaError(
        "ERR_PROFILER_BUSY",
        "A profile is running already. Mark a part of it with range().",
      );
    const held = devices
      .map((device) => device.memoryInfo())
      .map(({ unclosed, pinned }) => unclosed - pinned);
    if (load !== undefined) this.#sources.push(new CuptiSource(load));
    this.#sources.push(new EmulatorSource());
    this.#summary = new Summary(maxEvents);
    this.origins = new Origins(this.#summary, everyLine);
    for (const [index, device] of devices.entries()) this.#summary.addDevice(device, held[index]);
    for (const [name, listener] of Object.entries(this.#listeners)) subscribe(name, listener as () => void);
    this.#timer = setInterval(() => this.#drainIfCrowded(), CHECK_MS).unref();
    shared[ACTIVE] = this;
  }

  /** Work that has not ended counts as dropped. */
  finish(isExiting = false): Findings {
    this.origins.close();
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
    for (const [name, listener] of Object.entries(this.#listeners)) unsubscribe(name, listener as () => void);
    for (const source of this.#sources.reverse()) source.close(!isExiting);
  }

  #submitted({ kind, name, device, captured, startedAt }: Submission): void {
    if (captured || this.#failure !== undefined) return;
    const { line, range } = this.origins.of(name, startedAt);
    const wait = this.#wait;
    if (wait !== undefined && kind !== "copy" && kind !== "fill") {
      this.#summary.waits.add(wait.line);
      this.#wait = undefined;
    }
    this.#summary.noteDevice(device);
    const byteLength = this.origins.resumption?.byteLength;
    const request = { kind, name, line, range, byteLength, followsWait: wait !== undefined };
    this.#launches.submit(request, startedAt);
    // One launch of a graph may have thousands of records.
    if (++this.#submissions % CHECK_SUBMISSIONS === 0 || kind === "graph" || this.#launches.isFull)
      this.#drainIfCrowded();
  }

  #waited({ startedAt, pending }: Wait): void {
    const now = performance.now();
    const { line } = this.origins.of("wait", now);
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
