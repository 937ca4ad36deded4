import type { Launcher, StreamHandle } from "../backend/port.ts";
import { beforeWork } from "../queue/access.ts";
import { isCapturing } from "../queue/capturing.ts";
import type { Check, Doubt } from "../queue/doubt.ts";
import { passOn } from "../queue/failures.ts";
import { noteNamed } from "../queue/naming.ts";
import { activeRecorder } from "../queue/recorder.ts";
import type { Resource } from "../queue/resource.ts";
import { StatusCell } from "../queue/status-cells.ts";
import { hasDoubts, openPage, pageFor } from "../queue/status-pages.ts";
import { takePositionAtOnce, type Used, useAtOnce } from "../queue/submit.ts";
import { defaultTimelineOf, type Timeline } from "../queue/timeline.ts";
import { isTimedByAll, timers } from "../queue/timers.ts";
import { announce, isWorkWatched, type Label, submitWork, timeIfHeard } from "../queue/work.ts";
import { type UsualPack, usualPackFor } from "../signature/fast-pack.ts";
import { Packer } from "../signature/packer.ts";
import type { Slot } from "../signature/slots.ts";
import { timelineOf } from "../stream/stream.ts";
import type { KernelFunction } from "./function.ts";
import { Shape } from "./shape.ts";
import { takeBuffer } from "./usual-arguments.ts";

function isNotUsual(): boolean {
  return false;
}

/** A checked and packed launch. A kernel fills the same one again and again; a graph's node keeps its own. */
export class Launch {
  readonly kernel: KernelFunction;
  readonly shape: Shape;
  /** The arguments' bytes, and all that the launch reads and writes, its module included. */
  readonly packer: Packer;
  isInUse = false;
  /** The one that its kernel takes while this is in use. */
  next: Launch | undefined = undefined;
  readonly #defaultTimeline: Timeline;
  readonly #label: Label;
  readonly #status: (Check & { readonly offset: number }) | undefined = undefined;
  /** Made with the launcher, so a kernel that is launched once never pays for it. */
  packUsual: UsualPack<Timeline> = isNotUsual;
  /** Whether `packUsual` lists the buffers, as it must from the first time that there are doubts to pass on. */
  #lists = false;
  #launcher: Launcher | undefined = undefined;
  #configuredFor: Timeline | undefined = undefined;
  #configuredRevision = 0;

  constructor(kernel: KernelFunction, slots: readonly Slot[]) {
    this.kernel = kernel;
    this.#defaultTimeline = defaultTimelineOf(kernel.context);
    this.#label = { kind: "kernel", name: kernel.name };
    this.shape = new Shape(kernel);
    this.packer = new Packer(kernel.name, slots, kernel.context);
    for (const { implicit, offset } of slots) {
      if (implicit?.kind === "status")
        this.#status = { kernel: kernel.name, messages: implicit.messages, offset };
    }
    this.#lists = this.#status !== undefined;
  }

  /** Reads the configuration. If that and the moment are usual, it takes a position and gives its timeline. */
  begin(config: unknown): Timeline | undefined {
    const { kernel, shape } = this;
    kernel.checkOpen();
    shape.read(config);
    if (shape.rare !== undefined || shape.isEmpty) return undefined;
    if (kernel.context.fault !== undefined || isCapturing()) return undefined;
    if (timers.length > 0) return undefined;
    if (!this.#lists && hasDoubts()) {
      this.#lists = true;
      if (this.#launcher !== undefined) this.#makePack();
    }
    const timeline = this.#timeline();
    timeline.submitted++;
    return timeline;
  }

  /** Launches what `packUsual` has packed. `false` means that nothing was launched. */
  finishUsual(timeline: Timeline): boolean {
    const { module, context, name } = this.kernel;
    const { resource } = module;
    if (
      resource.hooks !== undefined ||
      !useAtOnce(resource, timeline, timeline.submitted, module.hasVariables)
    )
      return false;
    context.noteKernel(name);
    const startedAt = timeIfHeard();
    if (!(this.#lists ? this.#launchListed(timeline) : this.#launchOn(timeline))) return false;
    if (startedAt > 0) announce(this.#label, timeline, startedAt);
    return true;
  }

  /** A new page may mark the timeline, at a position that this launch has yet to fill, so that is left to the full path. */
  #launchListed(timeline: Timeline): boolean {
    const { packer } = this;
    const status = this.#status;
    let own: Doubt | undefined;
    if (status !== undefined) {
      const page = openPage(timeline);
      if (page === undefined) return false;
      packer.writeAddress(status.offset, page.nextAddress);
      if (!this.#launchOn(timeline)) return false;
      own = page.add(status);
      own.position = timeline.submitted;
    } else if (!this.#launchOn(timeline)) return false;
    if (own !== undefined || hasDoubts()) {
      const { resource, hasVariables } = this.kernel.module;
      packer.use(resource, hasVariables);
      const { reads, writes, readCount, writeCount } = packer;
      passOn(timeline, reads as Resource[], writes as Resource[], readCount, writeCount, own);
    }
    packer.clear();
    return true;
  }

  finishUnusual(...args: readonly unknown[]): void {
    const { kernel, shape } = this;
    try {
      // The usual way may have listed some of the buffers.
      this.packer.clear();
      this.#pack(args);
      const timeline = this.#timeline();
      if (shape.isEmpty) return;
      if (this.#status !== undefined || isWorkWatched() || !this.#launchAtOnce(timeline, false))
        this.#submitInFull(args);
      kernel.context.noteKernel(kernel.name);
    } finally {
      // So that a kernel keeps none of the user's objects.
      this.packer.clear();
    }
  }

  #timeline(): Timeline {
    const { kernel } = this;
    const { stream } = this.shape;
    return stream === undefined ? this.#defaultTimeline : timelineOf(kernel.context, stream, kernel.name);
  }

  /** Checks everything, and runs whatever getters and methods the user's objects have. */
  fill(config: unknown, args: readonly unknown[]): void {
    this.kernel.checkOpen();
    this.shape.read(config);
    this.#pack(args);
  }

  #pack(args: readonly unknown[]): void {
    const { kernel, shape, packer } = this;
    packer.pack(args);
    packer.use(kernel.module.resource, kernel.module.hasVariables);
    if (shape.rare !== undefined) {
      packer.keep(args);
      noteNamed(packer, kernel.name, "reads", shape.rare.reads);
      noteNamed(packer, kernel.name, "writes", shape.rare.writes);
    }
  }

  #submitInFull(args: readonly unknown[]): void {
    const { shape, packer } = this;
    const { readCount, writeCount } = packer;
    const reads = packer.reads as Resource[];
    const writes = packer.writes as Resource[];
    // A hook may allocate, and so set off a collection.
    if (beforeWork(reads, writes, readCount, writeCount)) packer.keep(args);
    const timeline = this.#timeline();
    const own = this.#status && this.#takeStatus(this.#status, timeline);
    const startedAt = timeIfHeard();
    try {
      if (isTimedByAll(timeline) && this.#launchAtOnce(timeline, true)) {
        if (hasDoubts()) passOn(timeline, reads, writes, readCount, writeCount, own);
        announce(this.#label, timeline, startedAt);
      } else {
        submitWork(
          this.#label,
          timeline,
          reads,
          writes,
          this.#enqueue,
          packer.readCount,
          packer.writeCount,
          own,
        );
      }
    } catch (error) {
      throw shape.explain(error);
    } finally {
      if (own !== undefined) own.position = timeline.submitted;
    }
  }

  /** Gives a launch that becomes a graph's node its status, if the kernel has one. */
  takeCell(): void {
    if (this.#status === undefined) return;
    const cell = new StatusCell(this.kernel.context, this.#status);
    this.packer.writeAddress(this.#status.offset, Number(cell.address));
    this.packer.use(cell, true);
    this.packer.use(cell.page, false);
  }

  #takeStatus(status: Check & { readonly offset: number }, timeline: Timeline): Doubt | undefined {
    if (isCapturing()) return void this.takeCell();
    const page = pageFor(timeline, 1);
    this.packer.writeAddress(status.offset, page.nextAddress);
    return page.add(status);
  }

  /**
   * The usual launch waits for no other stream, and finds its context current. Asking the driver about
   * that would cost more than all the checks, and a launch in the wrong context fails and does nothing.
   */
  #launchAtOnce(timeline: Timeline, hooksHaveRun: boolean): boolean {
    const { shape, packer } = this;
    if (shape.attributes !== undefined || !takePositionAtOnce(timeline, packer as Used, hooksHaveRun))
      return false;
    return this.#launchOn(timeline);
  }

  #launchOn(timeline: Timeline): boolean {
    if (timeline !== this.#configuredFor || this.shape.revision !== this.#configuredRevision)
      this.#configure(timeline);
    // After a failure `submit` tries again, in the right context, and reports what is wrong.
    return (this.#launcher as Launcher).launch() === 0;
  }

  #makePack(): void {
    this.packUsual = usualPackFor(this.packer, takeBuffer, this.#lists) ?? isNotUsual;
  }

  #configure(timeline: Timeline): void {
    const { kernel, shape } = this;
    if (this.#launcher === undefined) {
      this.#launcher = kernel.context.port.services.createLauncher(kernel.handle, this.packer.bytes);
      this.#makePack();
    }
    this.#launcher.configure(shape.grid, shape.block, shape.sharedMemory, timeline.handle);
    this.#configuredFor = timeline;
    this.#configuredRevision = shape.revision;
  }

  readonly #enqueue = (stream: StreamHandle): void => {
    const { shape, kernel, packer } = this;
    const { grid, block } = shape;
    const { driver } = kernel.context;
    if (shape.attributes === undefined) {
      driver.launchKernel(
        kernel.handle,
        grid.x,
        grid.y,
        grid.z,
        block.x,
        block.y,
        block.z,
        shape.sharedMemory,
        stream,
        packer.bytes,
      );
    } else {
      if (shape.rare?.priority !== undefined) activeRecorder()?.prioritize();
      const values = isCapturing() ? packer.list() : packer.bytes;
      driver.launchKernelEx(shape.toDriver(stream), kernel.handle, values);
    }
  };
}
