import type { Context } from "./context.ts";
import { reserve } from "./submit.ts";
import type { Timeline } from "./timeline.ts";
import { signalOf, type WaitOptions, waitForAll, waitForSync } from "./wait.ts";

/** Waits for the work that is now in any of a context's streams. */
export async function synchronizeAll(context: Context, options?: WaitOptions): Promise<void> {
  const signal = signalOf("synchronize", options);
  await waitForAll(ends(context), signal);
}

export function synchronizeAllSync(context: Context): void {
  for (const [timeline, position] of ends(context)) waitForSync(timeline, position);
}

/** A new position on each open stream, because other code may have put work on its handle. */
function ends(context: Context): [Timeline, number][] {
  return Array.from(context.timelines, (timeline) => [
    timeline,
    timeline.closed ? timeline.submitted : reserve(timeline),
  ]);
}
