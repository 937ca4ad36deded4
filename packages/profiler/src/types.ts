// What a trace holds. All times are in milliseconds.

/** The kinds of work that a GPU does. */
export type WorkKind = "kernel" | "copy" | "fill";

/** A stretch of time. */
export interface Span {
  /** When it began, from the start of the profile. */
  readonly start: number;
  /** How long it took. */
  readonly duration: number;
}

/** The driver call that queued some work. */
export interface HostCall extends Span {
  /** What the program called the work, or else the C function. */
  readonly name: string;
  /** 0 for the thread that was profiled. Others are numbered from 1. */
  readonly thread: number;
}

/** One kernel, copy or fill. */
export interface WorkEvent extends Span {
  /** Which of the three. */
  readonly kind: WorkKind;
  /** A kernel's name, or such as `"copy to host"`. */
  readonly name: string;
  /** The name of the library call that queued it, or `"graph"`. */
  readonly via: string | undefined;
  /** The device's index. */
  readonly device: number;
  /** A number for its stream. */
  readonly stream: number;
  /** The bytes that it moved, for a copy, a fill or a fused array kernel. */
  readonly byteLength: number | undefined;
  /** A kernel's blocks, as `[x, y, z]`. */
  readonly grid: readonly number[] | undefined;
  /** The threads of each block. */
  readonly block: readonly number[] | undefined;
  /** The line behind it, such as `"app.ts:12"`, if it is known. */
  readonly line: string | undefined;
  /** The innermost range in which it was asked for. */
  readonly range: string | undefined;
  /** The call that queued it. A graph's nodes share one. */
  readonly call: HostCall | undefined;
}

/** Something that the profiled thread did. */
export interface HostEvent extends Span {
  /** A range of the program's own, a wait for a device, or a compile. */
  readonly kind: "range" | "wait" | "compile";
  /** The range's name, `"wait"`, or the source's name. */
  readonly name: string;
  /** The line behind it, if it is known. */
  readonly line: string | undefined;
}

/** A change in how much memory a device's buffers hold. */
export interface MemoryEvent {
  /** Tells it from the other events. */
  readonly kind: "memory";
  /** When it changed, from the start of the profile. */
  readonly start: number;
  /** The device's index. */
  readonly device: number;
  /** The new total. */
  readonly byteLength: number;
}

/** An entry of a trace's timeline. */
export type TraceEvent = WorkEvent | HostEvent | MemoryEvent;

/** The totals of one kernel, copy or fill. */
export interface WorkRow {
  /** Which of the three. */
  readonly kind: WorkKind;
  /** A kernel's name, or such as `"copy to host"`. */
  readonly name: string;
  /** The name of the library call that queued it, or `"graph"`. */
  readonly via: string | undefined;
  /** The line behind it. If `sampled`, these are all the lines that were seen, the costliest first. */
  readonly lines: readonly string[];
  /** Whether it was queued so often that the line was read for only some of it. The totals are of all of it. */
  readonly sampled: boolean;
  /** How many times it ran. */
  readonly count: number;
  /** The time that those took on the GPU. */
  readonly time: number;
  /** Its part of all the rows' time, from 0 to 1. */
  readonly share: number;
  /** The bytes that they moved, if that is known. */
  readonly byteLength: number | undefined;
  /** In bytes a second, if that is known. */
  readonly bandwidth: number | undefined;
}

/** The totals of the ranges with one name. */
export interface RangeRow {
  /** Their name. */
  readonly name: string;
  /** How many there were. */
  readonly count: number;
  /** The time from each one's start to its end, or to the profile's. */
  readonly time: number;
  /** The time on the GPU of the work that was asked for inside them. */
  readonly gpuTime: number;
}

/** The totals of the compiles of one source's name from one line. */
export interface CompileRow {
  /** What messages call the source. */
  readonly name: string;
  /** The line behind them, if it is known. */
  readonly line: string | undefined;
  /** How many there were. */
  readonly count: number;
  /** How many of them the cache answered. */
  readonly cached: number;
  /** The time that they took. */
  readonly time: number;
}

/** How one device was used. */
export interface DeviceRow {
  /** Its index. */
  readonly index: number;
  /** Its name. */
  readonly name: string;
  /** Whether it is emulated, so that its times say nothing of a GPU's. */
  readonly emulated: boolean;
  /** How long it had any work running. */
  readonly busy: number;
  /** How long it had none, between its first work and its last. */
  readonly idle: number;
  /** The most bytes that the profiled thread's buffers and arrays held at once, without pinned ones. */
  readonly peakMemory: number;
}

/** A usual cause of a slow program. */
export interface Culprit {
  /** Waiting for the GPU in a loop, many tiny launches, or compiling again and again. */
  readonly kind: "waits" | "tiny-launches" | "compiles";
  /** The line that is most to blame, if it is known. */
  readonly line: string | undefined;
  /** What was seen, and what to do about it. */
  readonly message: string;
}

/** What a trace lacks. */
export interface Dropped {
  /** Events that are in the totals, but not in the timeline, which had reached `maxEvents`. */
  readonly events: number;
  /** Work that is in neither, because its record was lost or it had not ended. */
  readonly work: number;
}

/** What a profile found. */
export interface Findings {
  /** How long it lasted. */
  readonly duration: number;
  /** The devices that were used. */
  readonly devices: readonly DeviceRow[];
  /** The kernels, copies and fills, the costliest first. */
  readonly work: readonly WorkRow[];
  /** The program's ranges, in the order in which they first began. */
  readonly ranges: readonly RangeRow[];
  /** The compiles, the costliest first. */
  readonly compiles: readonly CompileRow[];
  /** The usual causes of slowness that it shows. */
  readonly culprits: readonly Culprit[];
  /** The timeline, in order of time. */
  readonly events: readonly TraceEvent[];
  /** What is missing. */
  readonly dropped: Dropped;
}
