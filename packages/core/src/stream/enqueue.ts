import type { StreamHandle } from "../backend/port.ts";
import { checkFinished, checkSynchronous } from "../checks/callback.ts";
import { checkOptions, checkString } from "../checks/options.ts";
import type { BufferSink } from "../elements/layout.ts";
import { beforeWork, whileNamed } from "../queue/access.ts";
import type { Context } from "../queue/context.ts";
import { type Nameable, noteNamed } from "../queue/naming.ts";
import type { Resource } from "../queue/resource.ts";
import { noteAfterForeignWork } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { submitWork } from "../queue/work.ts";

/** What `stream.enqueue` is told of another library's work. */
export interface ForeignWork {
  /** What errors and profiles call it. */
  readonly name: string;
  /** What it only reads. */
  readonly reads?: readonly Nameable[];
  /** What it writes, or both reads and writes. */
  readonly writes?: readonly Nameable[];
}

const KEYS = ["name", "reads", "writes"];

class Uses implements BufferSink {
  readonly context: Context;
  readonly reads: Resource[] = [];
  readonly writes: Resource[] = [];
  readonly kept: unknown[] = [];

  constructor(context: Context) {
    this.context = context;
  }

  use(resource: object, writes: boolean): void {
    (writes ? this.writes : this.reads).push(resource as Resource);
  }

  keep(buffer: unknown): void {
    this.kept.push(buffer);
  }
}

export function namedUses(context: Context, subject: string, work: Omit<ForeignWork, "name">): Uses {
  const uses = new Uses(context);
  noteNamed(uses, subject, "reads", work.reads);
  noteNamed(uses, subject, "writes", work.writes);
  return uses;
}

export function enqueueForeign<Result>(
  timeline: Timeline,
  work: ForeignWork,
  queue: (handle: StreamHandle) => Result,
): Result {
  checkOptions("enqueue", work, KEYS);
  const name = checkString("enqueue: name", work?.name);
  checkSynchronous(name, queue);
  const uses = namedUses(timeline.context, name, work);
  const { reads, writes } = uses;
  beforeWork(reads, writes);
  let result: Result | undefined;
  submitWork({ kind: "enqueue", name }, timeline, reads, writes, (handle) => {
    // The function may call core, and so close what it uses, or mark the stream ahead of its own work.
    const all = [...reads, ...writes];
    for (const resource of all) resource.hold();
    try {
      timeline.context.noteKernel(name);
      result = whileNamed(all, () => checkFinished(name, queue(handle)));
    } finally {
      noteAfterForeignWork(timeline, reads, writes);
      for (const resource of all) resource.drop();
    }
  });
  uses.kept.length = 0;
  return result as Result;
}
