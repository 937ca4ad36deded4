import { checkFunction } from "../../checks/callback.ts";
import { CudaError, OutOfMemoryError } from "../../checks/errors.ts";
import { isCaptureOpen, outsideCapture } from "../../queue/capturing.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { Hooks } from "../../queue/hooks.ts";
import { reaperOf } from "../../queue/reaper.ts";
import { bytesIn, closingIn, waitUntilClosed } from "./closing.ts";
import { collectorOf } from "./collector.ts";
import { callDueReleases } from "./user-releases.ts";

/** The `limit` of each kind of memory. */
export const LIMITS = {
  device: undefined,
  pinned: "the host can pin no more memory",
  managed: "the driver has no more managed memory",
} as const;

/**
 * Whom memory is for, and so how far core goes to find it. Core can do without `"optional"` memory, and asks
 * for `"scratch"` in the middle of calls, where the user's code must not run.
 */
export type Purpose = "optional" | "scratch" | "user";

export interface Request {
  readonly byteLength: number;
  readonly purpose: Purpose;
  /** For memory that the device's free bytes say nothing about. */
  readonly limit?: string;
}

/** The work may itself be waiting for this thread. */
const LONGEST_WAIT_MS = 30_000;

/** What gives unused memory back to the driver, for each allocator that keeps some. */
export const trimmersOf = perContext(() => new Set<() => void>());

const pressureHooksOf = perContext(() => new Hooks<void>());

export function onMemoryPressure(context: Context, hook: () => void): () => void {
  checkFunction("onMemoryPressure", hook);
  return pressureHooksOf(context).add(hook);
}

/** For the user's memory that no `Allocator` makes, and whose release is put off. */
export function allocateFromDriver<T>(context: Context, byteLength: number, allocate: () => T): T {
  collectorOf(context).keepUp();
  reaperOf(context).keepUp();
  return allocateOrReclaim(context, { byteLength, purpose: "user" }, () => context.run(allocate));
}

/** Calls an allocating function. While memory has run out, frees more and more and tries again. */
export function allocateOrReclaim<T>(context: Context, request: Request, allocate: () => T): T {
  reaperOf(context).reclaim();
  let remedies: Generator<void> | undefined;
  for (;;) {
    try {
      return outsideCapture(allocate);
    } catch (error) {
      if (!(error instanceof CudaError) || error.code !== "CUDA_ERROR_OUT_OF_MEMORY") throw error;
      remedies ??= makeRoom(context, request);
      if (!remedies.next().done) continue;
      const { unclosed } = collectorOf(context).tally;
      throw new OutOfMemoryError(
        { requested: request.byteLength, free: freeBytes(context), unclosed },
        {
          status: error.status,
          call: error.call,
          limit: request.limit,
          closing: bytesIn(closingIn(context)),
        },
      );
    }
  }
}

/** The same for a library, which has errors of its own and does not say how much it wanted. */
export function createOrReclaim<T>(
  context: Context,
  create: () => T,
  isShort: (error: unknown) => boolean,
): T {
  const remedies = makeRoom(context, { byteLength: 0, purpose: "user" });
  for (;;) {
    try {
      return outsideCapture(() => context.run(create));
    } catch (error) {
      if (!isShort(error) || remedies.next().done) throw error;
    }
  }
}

/** Pauses after each remedy, the cheapest first. */
function* makeRoom(context: Context, { byteLength, purpose, limit }: Request): Generator<void> {
  const collector = collectorOf(context);
  const { tally } = collector;
  const isHopeless = limit === undefined && byteLength > tally.total;
  // Nothing is released while a capture is open.
  if (isHopeless || purpose === "optional" || isCaptureOpen()) {
    yield releaseUnused(context);
    return;
  }
  let { unclosed } = tally;
  const hasClosedSome = (): boolean => {
    const before = unclosed;
    unclosed = tally.unclosed;
    return unclosed < before;
  };
  const releaseAll = (): void => {
    reaperOf(context).reclaim();
    // Adopted objects may hold memory that core knows nothing of.
    if (purpose === "user") callDueReleases();
    releaseUnused(context);
    // More work may have ended meanwhile.
    if (purpose === "user") callDueReleases();
  };
  collector.collectYoung();
  if (hasClosedSome()) yield;
  yield releaseAll();
  const hooks = pressureHooksOf(context);
  if (purpose === "user" && !hooks.isEmpty) {
    try {
      hooks.call();
    } catch (error) {
      context.warn(error);
    }
    yield releaseAll();
  }
  collector.collectAll();
  if (hasClosedSome()) yield releaseAll();
  const deadline = performance.now() + LONGEST_WAIT_MS;
  const goesByFreeBytes = limit === undefined && !mayExceedFreeBytes(context);
  const closing = closingIn(context);
  const sized = closing.filter((each) => each.byteLength !== undefined);
  const foreign = purpose === "user" ? closing.filter((each) => each.byteLength === undefined) : [];
  let missing = byteLength - (goesByFreeBytes ? freeBytes(context) : 0);
  if (goesByFreeBytes && foreign.length === 0 && bytesIn(sized) < missing) return;
  for (const each of [...sized, ...foreign]) {
    if (!waitUntilClosed(each, deadline)) return;
    missing -= each.byteLength ?? Number.POSITIVE_INFINITY;
    if (missing <= 0 || each === sized.at(-1)) yield releaseAll();
  }
}

export function freeBytes(context: Context): number {
  return context.run(() => context.driver.memGetInfo()).free;
}

/** Whether the system can make room that it does not count as free: by dropping its caches, or by paging. */
export function mayExceedFreeBytes(context: Context): boolean {
  return (
    context.attribute("INTEGRATED") !== 0 ||
    (process.platform === "win32" && !context.attribute("TCC_DRIVER"))
  );
}

function releaseUnused(context: Context): void {
  reaperOf(context).reclaim();
  for (const trim of trimmersOf(context)) outsideCapture(trim);
  reaperOf(context).reclaimUrgently();
}
