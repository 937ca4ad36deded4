import type { StreamHandle } from "../backend/port.ts";
import { misuse } from "../checks/misuse.ts";
import { checkBoolean, checkChoice, checkInteger, checkOptions } from "../checks/options.ts";
import type { Context } from "../queue/context.ts";
import { Resource } from "../queue/resource.ts";
import { Timeline, timelinesOf } from "../queue/timeline.ts";
import { timers } from "../queue/timers.ts";
import { Stream } from "./stream.ts";

/** Options of `gpu.wrapStream`. */
export interface WrapStreamOptions {
  /** With `"manual"`, core makes this stream wait for no other. Others still wait for it. */
  readonly ordering?: "automatic" | "manual";
}

/** Options of `gpu.createStream`. */
export interface StreamOptions extends WrapStreamOptions {
  /** `"high"` is the device's greatest priority. As a number, lower runs first, and 0 is the default. */
  readonly priority?: "normal" | "high" | number;
  /** Makes it take turns with CUDA's legacy default stream, for libraries that put their work there. */
  readonly blocking?: boolean;
}

/** `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`. */
const DEFAULT_STREAMS = { legacy: 1n, "per-thread": 2n };

/** One of CUDA's own default streams. */
export type DefaultStream = keyof typeof DEFAULT_STREAMS;

/** Something other than the whole device that streams can be made in. They keep it alive. */
export interface StreamParent {
  readonly resource: Resource;
  create(flags: number, priority: number): StreamHandle;
}

class StreamResource extends Resource {
  readonly #timeline: Timeline;

  constructor(timeline: Timeline, release: () => void) {
    super(timeline.context, () => {
      timelinesOf(timeline.context).delete(timeline);
      release();
    });
    this.#timeline = timeline;
  }

  protected override retire(): void {
    const timeline = this.#timeline;
    for (const timer of timers) timeline.context.cleanUp(() => timer.leave(timeline));
    timeline.close();
    this.uses = [{ timeline, touchedAt: timeline.submitted, wroteAt: 0 }];
    super.retire();
  }
}

export function createStream(context: Context, options?: StreamOptions, parent?: StreamParent): Stream {
  checkOptions("createStream", options, ["ordering", "priority", "blocking"]);
  const manual = isManual("createStream", options);
  const priority = priorityOf(context, options?.priority);
  const blocking = checkBoolean("createStream: blocking", options?.blocking);
  if (blocking && parent !== undefined)
    throw new TypeError("createStream: a partition has no blocking streams.");
  const { driver } = context;
  const make = parent?.create ?? driver.streamCreateWithPriority;
  const handle = context.run(() => make(blocking ? 0 : driver.CUstream_flags.NON_BLOCKING, priority));
  const ticket = context.own("streamDestroy", handle);
  const held = parent?.resource;
  held?.hold();
  return streamOver(new Timeline(context, handle, manual), () => {
    if (context.disown(ticket)) driver.streamDestroy(handle);
    held?.drop();
  });
}

/** Takes in another library's stream, which must outlive the wrapper. */
export function wrapStream(
  context: Context,
  given: bigint | DefaultStream,
  options?: WrapStreamOptions,
): Stream {
  checkOptions("wrapStream", options, ["ordering"]);
  const manual = isManual("wrapStream", options);
  const handle = typeof given === "string" ? DEFAULT_STREAMS[given] : given;
  if (typeof handle !== "bigint")
    throw misuse("wrapStream", 'a CUstream as a bigint, "legacy" or "per-thread"', given);
  const stream = handle as StreamHandle;
  if (context.run(() => context.driver.streamGetCtx(stream)) !== context.handle) {
    throw new TypeError(`wrapStream needs a stream of device ${context.index}'s primary context.`);
  }
  const ticket = context.borrowStream();
  return streamOver(new Timeline(context, stream, manual), () => context.disown(ticket));
}

function streamOver(timeline: Timeline, release: () => void): Stream {
  return new Stream(timeline, new StreamResource(timeline, release));
}

function isManual(subject: string, options: WrapStreamOptions | undefined): boolean {
  return (
    checkChoice(`${subject}: ordering`, options?.ordering ?? "automatic", ["automatic", "manual"]) ===
    "manual"
  );
}

function priorityOf(context: Context, priority: unknown = "normal"): number {
  if (priority === "normal") return 0;
  const { leastPriority, greatestPriority } = context.run(() => context.driver.ctxGetStreamPriorityRange());
  if (typeof priority === "number") {
    return checkInteger("createStream: priority", priority, greatestPriority, leastPriority);
  }
  if (priority === "high") return greatestPriority;
  throw misuse("createStream: priority", '"normal", "high" or a number', priority);
}
