import type { Releaser } from "../backend/port.ts";
import type { Hooked } from "./access.ts";
import { afterCapture, isCaptureOpen } from "./capturing.ts";
import type { Context } from "./context.ts";
import type { Carrier, Doubt } from "./doubt.ts";
import { unwatchOwner, watchOwner } from "./owners.ts";
import { reaperOf } from "./reaper.ts";
import type { Timeline } from "./timeline.ts";
import { pendingUseIn, type Use } from "./uses.ts";

/** Something that reads a resource from the host over several turns of the event loop. */
export interface HostReader {
  /** Work that overwrites the resource is about to be put on `timeline`. */
  beforeWrite(timeline: Timeline): void;
}

/** A driver object that queued work may use. It is released when it has no holders and that work is done. */
export class Resource {
  readonly context: Context;
  /** At most one for each timeline. */
  uses: Use[] = [];
  /** Where memory that was allocated in stream order stops being its last owner's. */
  origin: { readonly timeline: Timeline; readonly position: number } | undefined = undefined;
  /** The owner, and whatever else has called `hold`. */
  holds = 1;
  closed = false;
  /** Why no work may be submitted for now, as it reads after "is". */
  busy: string | undefined = undefined;
  hostReaders: Set<HostReader> | undefined = undefined;
  /** For whoever made it `busy`, and may be waiting on something else. */
  onClose: (() => void) | undefined = undefined;
  hooks: Hooked["hooks"] = undefined;
  exposed = false;
  /** What keeps the doubt about its contents: itself, or what it shares memory with. Absent if it holds no results. */
  carrier: Carrier | undefined = this;
  doubt: Doubt | undefined = undefined;
  /** Its place among the resources that overlap it, once other code has learnt its addresses. */
  span: { leave(): void; outlastWraps(): void } | undefined = undefined;
  readonly release: () => void;

  constructor(context: Context, release: () => void) {
    this.context = context;
    this.release = release;
  }

  /** A resource for one driver handle. `offLoop` is for a releaser that waits for the whole device. */
  static owning(context: Context, releaser: Releaser, handle: bigint, { offLoop = false } = {}): Resource {
    const ticket = context.own(releaser, handle);
    return new Resource(context, () => {
      if (!context.disown(ticket)) return;
      if (offLoop) reaperOf(context).releaseOffLoop(releaser, handle);
      else context.driver[releaser](handle as never);
    });
  }

  /** Closes the resource if `owner` is collected first. `release` must not refer to `owner`. */
  closeWith(owner: object): this {
    watchOwner(owner, this);
    return this;
  }

  /** Gives up the owner's hold. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.onClose?.();
    unwatchOwner(this);
    this.drop();
  }

  /** Closes the resource for an owner that never did. */
  collect(): void {
    if (!this.closed) this.span?.outlastWraps();
    this.close();
  }

  hold(): void {
    this.holds++;
  }

  drop(): void {
    if (--this.holds !== 0) return;
    this.span?.leave();
    if (isCaptureOpen()) afterCapture(this.retire.bind(this));
    else this.retire();
  }

  /** What its release drops, once for each hold. */
  held(): Iterable<Resource> {
    return [];
  }

  /** The memory that its release gives back. `undefined` where only another library knows. */
  bytesFreed(): number | undefined {
    return 0;
  }

  /** Whether kernels of another device can reach this memory. */
  isOpenTo(_other: Context): boolean {
    return false;
  }

  /** Whether they once could, so that what was made then must not run. */
  isWithdrawnFrom(_other: Context): boolean {
    return false;
  }

  /** A use that is not known to have finished, on any timeline but `except`. Asks the driver nothing. */
  pendingUse(except?: Timeline): Use | undefined {
    return pendingUseIn(this.uses, except);
  }

  /** Whether all work on the resource has finished, after asking the driver. */
  isIdle(): boolean {
    return this.uses.every(({ timeline, touchedAt }) => timeline.hasReached(touchedAt));
  }

  protected retire(): void {
    reaperOf(this.context).releaseWhenIdle(this);
  }
}
