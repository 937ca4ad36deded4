import { beforeBlockingWait, beforeWait } from "./boundary.ts";
import type { Context } from "./context.ts";
import { throwIfUnreported } from "./failures.ts";
import { runHostCalls } from "./host-calls.ts";
import { reserve } from "./submit.ts";
import type { Timeline } from "./timeline.ts";
import { timelinesOf } from "./timeline.ts";
import { signalOf, type WaitOptions, waitForAll, waitForSync } from "./wait.ts";

/** Waits for the work that is now in any of a context's streams. */
export async function synchronizeAll(context: Context, options?: WaitOptions): Promise<void> {
  const signal = signalOf("synchronize", options);
  const hooks = beforeWait(context, signal);
  if (hooks !== undefined) await hooks;
  await waitForAll(endsOf(context), signal);
  throwIfUnreported(context);
  runHostCalls();
}

export function synchronizeAllSync(context: Context): void {
  beforeBlockingWait(context);
  for (const [timeline, position] of endsOf(context)) waitForSync(timeline, position);
  throwIfUnreported(context);
  runHostCalls();
}

export function endsOf(context: Context): [Timeline, number][] {
  return Array.from(timelinesOf(context), (timeline) => [timeline, endOf(timeline)]);
}

/** A new position on an open stream, because other code may have put work on its handle. */
export function endOf(timeline: Timeline): number {
  return timeline.closed ? timeline.submitted : reserve(timeline);
}
