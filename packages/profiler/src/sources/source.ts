// What the recorder needs from whatever runs the work. Times are by `performance.now()`.
import type { WorkKind } from "../types.ts";

/** A call that may have queued work. */
export interface Call {
  /** "" for the start of a promise form of the bindings, whose thread makes the calls. */
  readonly name: string;
  readonly correlationId: number;
  /** 0 for the profiled thread. */
  readonly thread: number;
  readonly start: number;
  readonly end: number;
  /** The number of the start that led to it, or 0. */
  readonly parentId: number;
  /** That of the kernel that it launched, which is surer than the activity's name. */
  readonly symbol?: string | undefined;
}

/** Work that has ended. */
export interface Activity {
  readonly kind: WorkKind;
  readonly name: string;
  readonly correlationId: number;
  readonly device: number;
  readonly stream: number;
  readonly start: number;
  readonly duration: number;
  readonly byteLength: number | undefined;
  readonly grid: readonly number[] | undefined;
  readonly block: readonly number[] | undefined;
  /** Whether it is a kernel that does less than it costs to launch. */
  readonly isTiny: boolean;
}

export interface Batch {
  readonly calls: readonly Call[];
  readonly activities: readonly Activity[];
  readonly dropped: number;
}

export interface Source {
  /** Whether so much is waiting that it must be taken soon. */
  readonly isCrowded: boolean;
  /** What has happened since the last batch. The last one counts unfinished work as dropped. */
  take(isLast: boolean): Batch;
  /** `mayDetach` is false when the process is ending, and has no more launches to slow. */
  close(mayDetach: boolean): void;
}

export function copyName(fromHost: boolean, toHost: boolean): string {
  if (fromHost) return toHost ? "copy on host" : "copy to device";
  return toHost ? "copy to host" : "copy on device";
}
