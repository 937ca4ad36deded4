// Adds up what happened as it comes, so that the totals are whole however little of the timeline is kept.
import type { Device } from "@cuda-node/core";
import { nameOfSymbol } from "@cuda-node/core/extend";
import type { Activity, Call } from "../sources/source.ts";
import type { DeviceRow, Findings, HostCall, HostEvent, WorkEvent } from "../types.ts";
import { BusyTime, type Pause } from "./busy.ts";
import { findCulprits } from "./culprits.ts";
import type { RangeTotals, Request } from "./request.ts";
import { Rows } from "./rows.ts";
import { LineCount, MOST_NAMES, Tally } from "./tally.ts";
import { Timeline } from "./timeline.ts";

interface Usage {
  /** Unknown if only other threads or addons used it. */
  device: Device | undefined;
  readonly time: BusyTime;
  memory: number;
  peakMemory: number;
  isUsed: boolean;
}

/** Times come in by `performance.now()`. */
export class Summary {
  readonly ranges = new Tally<RangeTotals>((name) => ({ name, count: 0, time: 0, gpuTime: 0 }));
  /** The waits that more kernels followed. */
  readonly waits = new LineCount();
  droppedWork = 0;
  readonly #startedAt = performance.now();
  readonly #timeline: Timeline;
  readonly #rows = new Rows();
  readonly #compiles = new Tally(
    (name) => new Tally((line) => ({ name, line, count: 0, cached: 0, time: 0 })),
  );
  readonly #tinyLaunches = new LineCount();
  readonly #usages: Usage[] = [];
  readonly #names = new Map<string, string>();
  #lastCall: { readonly call: Call; readonly shown: HostCall } | undefined;

  constructor(maxEvents: number) {
    this.#timeline = new Timeline(maxEvents);
  }

  /** `memory` is what its buffers hold already. */
  addDevice(device: Device, memory: number): void {
    Object.assign(this.#usageOf(device.index), { device, memory, peakMemory: memory });
  }

  noteDevice(device: Device): void {
    this.#usageOf(device.index).device = device;
  }

  addWork(activity: Activity, call: Call | undefined, request: Request | undefined): void {
    const { kind, start, duration } = activity;
    const isItself = kind === "kernel" && request?.kind === "kernel";
    const via = request?.kind === "enqueue" || request?.kind === "graph" ? request.name : undefined;
    const event: WorkEvent = {
      kind,
      name: isItself
        ? request.name
        : kind === "kernel" && call?.symbol
          ? this.#nameOf(call.symbol)
          : activity.name,
      via,
      start: start - this.#startedAt,
      duration,
      device: activity.device,
      stream: activity.stream,
      byteLength: isItself ? request.byteLength : activity.byteLength,
      grid: activity.grid,
      block: activity.block,
      line: request?.line || undefined,
      range: request?.range?.name,
      call: call && this.#show(call, request),
    };
    this.#timeline.add(event);
    this.#rows.add(event, request === undefined ? "" : request.line);
    if (request?.range !== undefined) for (const totals of request.range.totals) totals.gpuTime += duration;
    // The program cannot merge the launches of one long call of a library.
    const isTiny = activity.isTiny && request?.kind !== "graph" && !call?.parentId;
    if (isTiny) this.#tinyLaunches.add(request?.line);
    const usage = this.#usageOf(activity.device);
    usage.isUsed = true;
    usage.time.add(start, start + duration, request?.followsWait ? "wait" : isTiny ? "launch" : "other");
  }

  addSpan(kind: HostEvent["kind"], name: string, line: string | undefined, start: number, end: number): void {
    const from = Math.max(start, this.#startedAt);
    this.#timeline.add({
      kind,
      name,
      line: line || undefined,
      start: from - this.#startedAt,
      duration: end - from,
    });
  }

  addCompile(name: string, line: string, cached: boolean, duration: number): void {
    const totals = this.#compiles.of(name).of(line);
    totals.count++;
    totals.cached += Number(cached);
    totals.time += duration;
    const now = performance.now();
    this.addSpan("compile", name, line, now - duration, now);
  }

  addMemory(device: Device, change: number): void {
    const usage = this.#usageOf(device.index);
    usage.device = device;
    usage.isUsed = true;
    usage.memory += change;
    usage.peakMemory = Math.max(usage.peakMemory, usage.memory);
    const start = performance.now() - this.#startedAt;
    this.#timeline.add({ kind: "memory", start, device: device.index, byteLength: usage.memory });
  }

  finish(endedAt: number): Findings {
    const duration = endedAt - this.#startedAt;
    const times = { busy: 0, wait: 0, launch: 0, other: 0 };
    const devices = this.#usages.flatMap(({ device, time, peakMemory, isUsed }, index): DeviceRow[] => {
      if (!isUsed) return [];
      time.finish();
      const { busy } = time;
      const { wait, launch, other } = time.idle;
      times.busy += busy;
      for (const pause of Object.keys(time.idle) as Pause[]) times[pause] += time.idle[pause];
      const { name = "GPU", emulated = false } = device ?? {};
      return [{ index, name, emulated, busy, idle: wait + launch + other, peakMemory }];
    });
    const compiles = this.#compiles
      .list()
      .flatMap((lines) => lines.list().map((row) => ({ ...row, line: row.line || undefined })))
      .sort((a, b) => b.time - a.time);
    return {
      duration,
      devices,
      work: this.#rows.list(),
      ranges: this.ranges.list().map((totals) => ({ ...totals })),
      compiles,
      culprits: findCulprits({
        duration,
        times: devices.some(({ emulated }) => emulated) ? undefined : times,
        waits: this.waits,
        tinyLaunches: this.#tinyLaunches,
        compiles,
      }),
      events: this.#timeline.list().splice(0),
      dropped: { events: this.#timeline.dropped, work: this.droppedWork },
    };
  }

  #nameOf(symbol: string): string {
    if (this.#names.size >= MOST_NAMES) this.#names.clear();
    if (!this.#names.has(symbol)) this.#names.set(symbol, nameOfSymbol(symbol));
    return this.#names.get(symbol) as string;
  }

  #usageOf(index: number): Usage {
    this.#usages[index] ??= {
      device: undefined,
      time: new BusyTime(),
      memory: 0,
      peakMemory: 0,
      isUsed: false,
    };
    return this.#usages[index];
  }

  #show(call: Call, request: Request | undefined): HostCall {
    if (this.#lastCall?.call !== call) {
      const { thread, start, end } = call;
      const name = request?.name ?? call.name;
      this.#lastCall = {
        call,
        shown: { name, thread, start: start - this.#startedAt, duration: end - start },
      };
    }
    return this.#lastCall.shown;
  }
}
