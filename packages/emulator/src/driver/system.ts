import type * as Driver from "@cuda-node/bindings-13/driver";
import { AddressSpace } from "../machine/index.ts";
import { Context } from "./context.ts";
import { Device } from "./device.ts";
import type { Capture } from "./graph/capture.ts";
import type { Executable } from "./graph/executable.ts";
import type { Graph, GraphNode, Task } from "./graph/graph.ts";
import { Handles } from "./handles.ts";
import type { Entry, Module } from "./kernel.ts";
import { Memory } from "./memory/allocation.ts";
import type { TexelArray } from "./memory/array.ts";
import type { Pool } from "./memory/pool.ts";
import type { Settings } from "./options.ts";
import { refuse } from "./refusal.ts";
import type { Event } from "./work/event.ts";
import { Pacer } from "./work/pacer.ts";
import { type Action, type Operation, Scheduler } from "./work/scheduler.ts";
import { type Engine, start } from "./work/start.ts";
import { Siblings, type Stream } from "./work/stream.ts";

/** The real module, as CUDA 13 spells it. Only its constants are used. */
export type Bindings = typeof Driver;

const LEGACY_STREAM = 1n;
const PER_THREAD_STREAM = 2n;

/** All that one emulated driver knows. A reset makes a new one. */
export class System implements Engine {
  readonly bindings: Bindings;
  readonly version: number;
  readonly checks: boolean;
  readonly devices: readonly Device[];
  readonly memory = new Memory(new AddressSpace());
  readonly scheduler: Scheduler;
  readonly pacer: Pacer;

  readonly contexts = new Handles<Driver.CUcontext, Context>("context", "INVALID_CONTEXT");
  readonly streams = new Handles<Driver.CUstream, Stream>("stream");
  readonly events = new Handles<Driver.CUevent, Event>("event");
  readonly pools = new Handles<Driver.CUmemoryPool, Pool>("memory pool", "INVALID_VALUE");
  readonly arrays = new Handles<Driver.CUarray, TexelArray>("CUDA array");
  readonly mipmaps = new Handles<Driver.CUmipmappedArray, readonly TexelArray[]>("mipmapped array");
  readonly modules = new Handles<Driver.CUmodule, Module>("module");
  readonly entries = new Handles<Driver.CUfunction, Entry>("function");
  readonly graphs = new Handles<Driver.CUgraph, Graph>("graph", "INVALID_VALUE");
  readonly nodes = new Handles<Driver.CUgraphNode, GraphNode>("graph node", "INVALID_VALUE");
  readonly executables = new Handles<Driver.CUgraphExec, Executable>("executable graph", "INVALID_VALUE");

  /** The last is current. */
  readonly stack: Context[] = [];
  readonly captures = new Set<Capture>();
  /** Whether the thread has asked to make any call during a capture. */
  relaxed = false;
  readonly #primaries = new Map<Device, Context>();
  readonly #siblings = new WeakMap<Context, Siblings>();

  constructor(bindings: Bindings, { devices, driverVersion, seed, checks }: Settings) {
    this.checks = checks;
    this.bindings = bindings;
    this.version = driverVersion ?? bindings.HEADER_VERSION;
    this.devices = devices.map((options, ordinal) => new Device(ordinal, options));
    this.scheduler = new Scheduler(seed);
    this.pacer = new Pacer(this.scheduler);
  }

  device(ordinal: number | undefined = 0): Device {
    return this.devices[ordinal] ?? refuse("INVALID_DEVICE", `there is no device ${ordinal}.`);
  }

  primary(device: Device): Context {
    const context = this.#primaries.get(device) ?? new Context(device);
    this.#primaries.set(device, context);
    return context;
  }

  /** The current context, which must be sound. */
  current(): Context {
    return (this.stack.at(-1) ?? refuse("INVALID_CONTEXT", "no context is current.")).check();
  }

  checkCurrent(context: Context, what: string): void {
    if (this.current() !== context)
      refuse("INVALID_CONTEXT", `the context of ${what} is not the current one.`);
  }

  siblingsIn(context: Context): Siblings {
    const siblings = this.#siblings.get(context) ?? new Siblings(context);
    this.#siblings.set(context, siblings);
    return siblings;
  }

  stream(handle: bigint | null | undefined): Stream {
    if (!handle || handle === LEGACY_STREAM) return this.siblingsIn(this.current()).legacy;
    if (handle === PER_THREAD_STREAM) return this.siblingsIn(this.current()).perThread;
    const stream = this.streams.get(handle);
    stream.context.check();
    return stream;
  }

  /** A stream that is about to be given work. */
  target(handle: bigint | null | undefined): Stream {
    const stream = this.stream(handle);
    this.checkCurrent(stream.context, "the stream");
    for (const other of stream.isLegacy ? stream.siblings.blocking : []) {
      other.capture?.spoil(
        "STREAM_CAPTURE_IMPLICIT",
        "the null stream would wait for a stream that is capturing.",
      );
    }
    return stream;
  }

  event(handle: bigint | null | undefined): Event {
    const event = this.events.get(handle);
    event.context.check();
    return event;
  }

  entry(handle: bigint | null | undefined): Entry {
    const entry = this.entries.get(handle);
    entry.context.check();
    return entry;
  }

  /** Puts a task on a stream, or in the graph that the stream is capturing. */
  submit(stream: Stream, task: Task): void {
    if (stream.capture) {
      stream.capture.add(stream, task);
      return;
    }
    stream.tail = start(this, stream.context, task, stream.before);
    this.pacer.added();
  }

  /** Puts on a stream what no graph can hold. */
  enqueue(stream: Stream, action?: Action): Operation {
    stream.capture?.spoil("STREAM_CAPTURE_UNSUPPORTED", "this call cannot be captured.");
    stream.tail = this.scheduler.add(stream.context, stream.before, action);
    return stream.tail;
  }

  /** For a call that may wait for the device, which a capture forbids. */
  forbidDuringCapture(): void {
    for (const capture of this.relaxed ? [] : this.captures) {
      if (!capture.relaxed)
        capture.spoil("STREAM_CAPTURE_UNSUPPORTED", "this call is not allowed during a capture.");
    }
  }

  /** An operation that ends when all the work that a context now has does. */
  barrier(context: Context): Operation {
    return this.scheduler.add(context, [...context.pending]);
  }

  /** What follows a wait: it reports a fault, and pools give back what they need not keep. */
  afterWait(context: Context): void {
    context.check();
    for (const pool of this.pools.values()) pool.trimTo(Number(pool.releaseThreshold));
  }
}
