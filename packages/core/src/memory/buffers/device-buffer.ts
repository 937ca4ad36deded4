import type { DeviceAddress } from "../../backend/port.ts";
import { checkSignal, checkSignalType } from "../../checks/abort.ts";
import { checkFunction } from "../../checks/callback.ts";
import { article, misuse, NOUN } from "../../checks/misuse.ts";
import { checkInteger, checkOptions } from "../../checks/options.ts";
import { difference } from "../../elements/compatibility.ts";
import { elementLayout } from "../../elements/element-types.ts";
import { hostArrayOver, hostMemoryOf } from "../../elements/host-arrays.ts";
import { type BufferOf, REGION } from "../../elements/region.ts";
import { encodeValue } from "../../elements/struct-array.ts";
import type { ElementType, HostArray, HostArrayFor, InputOf } from "../../elements/types.ts";
import {
  type AccessHooks,
  beforeAccess,
  beforeWork,
  closeAfterHooks,
  hooksOf,
  type MemoryAccess,
} from "../../queue/access.ts";
import { isCapturing, refuseInCapture } from "../../queue/capturing.ts";
import { type Device, deviceOf } from "../../queue/device-of.ts";
import type { Doubt } from "../../queue/doubt.ts";
import { throwIfFailed } from "../../queue/failures.ts";
import { runHostCalls } from "../../queue/host-calls.ts";
import type { Resource } from "../../queue/resource.ts";
import { noteReplaced } from "../../queue/submit.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { signalOf, type WaitOptions, waitFor, waitForAll, waitForSync } from "../../queue/wait.ts";
import { type EnqueueOptions, timelineOf } from "../../stream/stream.ts";
import { Extent } from "../allocation/extent.ts";
import { offerBuffer, type SharedBufferHandle } from "../interop/offer.ts";
import { coversGroup } from "../interop/overlaps.ts";
import { exportBuffer, type IpcBufferHandle } from "../ipc/export.ts";
import { copyBytes, watchPinnedCopy } from "../transfers/copy.ts";
import { COPY_OPTIONS, type CopyOptions, hintsOf } from "../transfers/copy-hints.ts";
import { Download } from "../transfers/download.ts";
import { fill } from "../transfers/fill.ts";
import { HostRange } from "../transfers/host-range.ts";
import { upload } from "../transfers/upload.ts";
import { write } from "../transfers/write.ts";

/** Options of a copy that is awaited. */
export interface TransferOptions extends EnqueueOptions, WaitOptions {}

/** Options of a `read` that fills an array of yours. */
export interface IntoArrayOptions<A> {
  /** An array of the buffer's length to fill and return, in place of a new one. */
  readonly into: A;
}

/** Of memory that something else owns, such as a module. */
const hooksOfOtherOwners = new WeakMap<object, AccessHooks>();

const STREAM = ["stream"];
const UPLOAD = ["stream", "signal"];
const READ_SYNC = ["stream", "into"];
const READ = ["stream", "into", "signal"];

/**
 * Typed memory that kernels can use. Work on it happens in the order of the calls, whatever the streams.
 *
 * ```ts
 * using x = gpu.from(new Float32Array([1, 2, 3]));
 * x.subarray(1).fill(0);
 * await x.read(); // Float32Array [1, 0, 0]
 * ```
 */
export class DeviceBuffer<T extends ElementType = ElementType> implements BufferOf<T> {
  /** The element type. */
  readonly type: T;
  /** @internal */
  [REGION]: Extent;
  /** What owns the memory, when this is only a view of it. A view keeps it from the garbage collector. */
  #owner: object | undefined;
  /** Kept here, since the resource refers to them weakly. A WeakMap's values would survive minor collections. */
  #hooks: AccessHooks | undefined = undefined;

  /** @internal */
  constructor(type: T, extent: Extent, owner?: object) {
    this.type = type;
    this[REGION] = extent;
    this.#owner = owner;
    if (owner === undefined) extent.resource.closeWith(this);
  }

  /** @internal Unlike `regionOf`, it sets off no getter and no proxy's trap. */
  static extentOf(value: unknown): Extent | undefined {
    return typeof value === "object" && value !== null && #owner in value ? value[REGION] : undefined;
  }

  /** The number of elements. */
  get length(): number {
    const { byteLength, layout } = this[REGION];
    return byteLength / layout.size;
  }

  /** The size in bytes. */
  get byteLength(): number {
    return this[REGION].byteLength;
  }

  /** The address of the first element. Core does not know of work that reaches the buffer through it. */
  get address(): DeviceAddress {
    this.open("address").beforeExport();
    return this.open("address").address;
  }

  /** The device that it was made on. */
  get device(): Device {
    return deviceOf(this[REGION].resource.context);
  }

  /** The driver's `CUdeviceptr`, which is the address. */
  get handle(): DeviceAddress {
    return this.address;
  }

  /** Whether code that core cannot see may use the memory: it came from elsewhere, or has been exported. */
  get exposed(): boolean {
    return this[REGION].resource.exposed;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this[REGION].closed;
  }

  /** A view of the elements from `start` up to `end`. Negative numbers count from the end. */
  subarray(start = 0, end = this.length): DeviceBuffer<T> {
    const { length } = this;
    const [from, to] = [start, end].map((index, which) => {
      checkInteger(`subarray: ${which === 0 ? "start" : "end"}`, index, -length, length);
      return index < 0 ? index + length : index;
    });
    if (to < from) throw new RangeError(`subarray: the end, ${to}, is before the start, ${from}.`);
    const extent = this.open("subarray");
    const { size } = extent.layout;
    return this.#view(this.type, extent.slice(from * size, (to - from) * size));
  }

  /** A view of the same bytes as elements of another type. */
  as<U extends ElementType>(type: U): DeviceBuffer<U> {
    const layout = elementLayout(type, "as: type");
    const extent = this.open("as");
    if (extent.byteLength % layout.size !== 0) {
      throw misuse(`as: ${layout.name}`, `a multiple of ${layout.size} bytes`, extent.byteLength, RangeError);
    }
    if (extent.addressLow % layout.alignment !== 0) {
      throw new RangeError(`as: ${layout.name} needs an address that is a multiple of ${layout.alignment}.`);
    }
    return this.#view(type, extent.slice(0, extent.byteLength, layout));
  }

  /** Copies an array of the same length in. It returns once the array may be changed again. */
  write(source: HostArrayFor<T>, options?: EnqueueOptions): void {
    const timeline = this.timelineFor("write", options, STREAM);
    const range = this.#rangeOf(source, "write");
    const extent = this.usable("write", "write");
    const view = range.view();
    if (extent.byteLength > 0) write(timeline, extent, view);
    this.noteOverwritten();
  }

  /**
   * Fills the buffer from an array, or from chunks such as a file stream's, without holding up the event
   * loop. Until it resolves, the buffer cannot be used, and an array of over 16 MiB must not change. A
   * failure closes the source.
   */
  async upload(
    source: HostArrayFor<T> | AsyncIterable<HostArrayFor<T> | Uint8Array>,
    options?: TransferOptions,
  ): Promise<void> {
    const timeline = this.timelineFor("upload", options, UPLOAD);
    // Even with a signal that has aborted, the upload begins, so that it closes its source.
    const signal = checkSignalType("upload", options?.signal);
    const chunks =
      Symbol.asyncIterator in Object(source)
        ? (source as AsyncIterable<unknown>)
        : this.#rangeOf(source, "upload");
    await upload(timeline, this.usable("upload", "write"), chunks, signal);
    // Until here the buffer must not look forgotten to the collector.
    this.open("upload");
    this.noteOverwritten();
    runHostCalls();
  }

  /** Like a plain `read`, but it fills `into` and resolves to that. */
  read<A extends HostArrayFor<T>>(options: TransferOptions & IntoArrayOptions<A>): Promise<A>;
  /** The contents after the work that has been asked for so far. Later work does not show in them. */
  read(options?: TransferOptions): Promise<HostArray<T>>;
  async read(options?: TransferOptions & Partial<IntoArrayOptions<unknown>>): Promise<unknown> {
    const timeline = this.timelineFor("read", options, READ);
    const signal = checkSignal("read", options?.signal);
    const { download, into } = this.#download("read", timeline, options?.into);
    const doubt = this.#doubt;
    await download?.finish(signal);
    throwIfFailed(doubt);
    runHostCalls();
    return into;
  }

  /** Like `read({ into })`, but it blocks. */
  readSync<A extends HostArrayFor<T>>(options: EnqueueOptions & IntoArrayOptions<A>): A;
  /** Like `read`, but it blocks. */
  readSync(options?: EnqueueOptions): HostArray<T>;
  readSync(options?: EnqueueOptions & Partial<IntoArrayOptions<unknown>>): unknown {
    const timeline = this.timelineFor("readSync", options, READ_SYNC);
    const { download, into } = this.#download("readSync", timeline, options?.into);
    download?.finishSync();
    throwIfFailed(this.#doubt);
    runHostCalls();
    return into;
  }

  /** Copies from a buffer of the same type and length, on any device. The two may overlap. */
  copyFrom(source: BufferOf<T>, options?: CopyOptions): void {
    const timeline = this.timelineFor("copyFrom", options, COPY_OPTIONS);
    const hints = hintsOf("copyFrom", timeline.context, options);
    const [to, from] = copyEnds("copyFrom", this, source, true);
    if (to.byteLength === 0) return;
    const position = copyBytes(timeline, to, from, to.byteLength, hints);
    this.noteOverwritten(from.resource);
    if (to.kind === "pinned" || from.kind === "pinned") watchPinnedCopy(timeline, position, to.byteLength);
  }

  /** Sets every element. */
  fill(value: InputOf<T>, options?: EnqueueOptions): void {
    const timeline = this.timelineFor("fill", options, STREAM);
    const element = encodeValue(this[REGION].layout, value, "fill: value");
    const extent = this.usable("fill", "write");
    if (extent.byteLength > 0) fill(timeline, extent, element);
    this.noteOverwritten();
  }

  /**
   * Stops the failures of the work that has been asked for so far from rejecting waits on this memory, through any
   * view. Call it before a kernel overwrites all of it, or to read what a kernel that failed has left.
   */
  clearFailure(): void {
    noteReplaced(this.usable("clearFailure", "write").resource);
  }

  /** Resolves when the work that has been asked of this memory so far has finished. */
  async ready(options?: WaitOptions): Promise<void> {
    await this.#ready("ready", "read", options);
  }

  /** Like `ready`, but it blocks. */
  readySync(): void {
    refuseInCapture();
    for (const use of this.usable("readySync", "read").resource.uses)
      waitForSync(use.timeline, use.touchedAt);
    throwIfFailed(this.#doubt);
    runHostCalls();
  }

  /**
   * A handle that `postMessage` can carry to `gpu.open` in another thread, once the buffer is ready. The
   * memory lasts until the handle has been opened and every thread has closed its buffer.
   */
  async share(options?: WaitOptions): Promise<SharedBufferHandle<T>> {
    await this.#ready("share", "export", options);
    return offerBuffer(this.type, this.usable("share"));
  }

  /**
   * A handle that JSON can carry to `gpu.importBuffer` in another process, once the buffer is ready. The memory
   * must be from `gpu.allocIpc`, an `IpcPool` or `gpu.allocGrowable` with `ipc`, and must stay open here for as long as
   * others use it.
   */
  async export(options?: WaitOptions): Promise<IpcBufferHandle<T>> {
    await this.#ready("export", "export", options);
    return exportBuffer(this.type, this.usable("export"));
  }

  /**
   * Lets a library queue the work that it has put off, before core uses this memory through any view. The hook
   * lasts until the memory is closed or collected. Returns the function that unsubscribes.
   */
  beforeAccess(hook: (access: MemoryAccess) => void): () => void {
    checkFunction("beforeAccess", hook);
    const { resource } = this.open("beforeAccess");
    const { owner } = this;
    if (owner instanceof DeviceBuffer) {
      owner.#hooks = hooksOf(resource);
      return owner.#hooks.add(hook);
    }
    const hooks = hooksOf(resource);
    hooksOfOtherOwners.set(owner, hooks);
    return hooks.add(hook);
  }

  /**
   * Returns at once. The memory is released after the work that uses it. Closing a buffer closes its views;
   * closing a view closes nothing else.
   */
  close(): void {
    if (this.#owner === undefined) closeAfterHooks(this[REGION].resource);
    else {
      this[REGION].viewClosed = true;
      // It no longer keeps its parent, and is still a view.
      this.#owner = this;
    }
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `${this.constructor.name}<${this[REGION].layout.name}>(${this.length})${this.closed ? " closed" : ""}`;
  }

  /** @internal */
  [NOUN](): string {
    return `${this[REGION].layout.name} buffer`;
  }

  /** @internal What keeps the memory from the garbage collector. */
  get owner(): object {
    return this.#owner ?? this;
  }

  /** @internal Whether it covers all the memory that shares its failures. For a graph, it must always do so. */
  isWhole(forGraph: boolean): boolean {
    const { owner } = this;
    const { resource, byteLength } = this[REGION];
    if (!(owner instanceof DeviceBuffer)) return false;
    if (resource.carrier !== resource && (forGraph || !coversGroup(resource, byteLength))) return false;
    return owner.byteLength === byteLength && !(forGraph && "maxLength" in owner);
  }

  /** @internal Call it once every element has been set, from the host or from `source`. */
  noteOverwritten(source?: Resource): void {
    if (this.isWhole(isCapturing())) noteReplaced(this[REGION].resource, source);
  }

  /** @internal */
  get viewClass(): unknown {
    return this.constructor;
  }

  /** @internal */
  open(subject: string): Extent {
    const extent = this[REGION];
    if (extent.closed) throw new TypeError(`${subject}: the buffer is closed.`);
    return extent;
  }

  /**
   * Call it after reading the user's arguments, whose getters could close the buffer, and before anything has
   * begun: with `access`, the memory's hooks run.
   * @internal
   */
  usable(subject: string, access?: MemoryAccess): Extent {
    if (access === "export" || (access !== undefined && this[REGION].resource.hooks !== undefined))
      beforeAccess(this.usable(subject).resource, access);
    const extent = this.open(subject);
    const { busy, context } = extent.resource;
    if (busy !== undefined) throw new TypeError(`${subject}: the buffer is ${busy}.`);
    context.throwIfLost();
    return extent;
  }

  /** @internal Checks a method's options, and returns the timeline that they ask for. */
  timelineFor(subject: string, options: EnqueueOptions | undefined, known: readonly string[]): Timeline {
    checkOptions(subject, options, known);
    const { resource } = this[REGION];
    const stream = options?.stream;
    const other = stream?.timeline?.context;
    return timelineOf(other && resource.isOpenTo(other) ? other : resource.context, stream, subject);
  }

  async #ready(subject: string, access: MemoryAccess, options: WaitOptions | undefined): Promise<void> {
    const signal = signalOf(subject, options);
    const { uses } = this.usable(subject, access).resource;
    const doubt = this.#doubt;
    // Each promise more would come between the end of the work and the caller.
    await (uses.length === 1
      ? waitFor(uses[0].timeline, uses[0].touchedAt, signal)
      : waitForAll(
          uses.map((use) => [use.timeline, use.touchedAt]),
          signal,
        ));
    throwIfFailed(doubt);
    runHostCalls();
  }

  get #doubt(): Doubt | undefined {
    return this[REGION].resource.carrier?.doubt;
  }

  #view<U extends ElementType>(type: U, extent: Extent): DeviceBuffer<U> {
    return new (this.viewClass as typeof DeviceBuffer<U>)(type, extent, this.owner);
  }

  #rangeOf(array: unknown, subject: string): HostRange {
    const { layout, byteLength } = this[REGION];
    const range = new HostRange(hostMemoryOf(layout, array, subject), subject);
    if (range.byteLength !== byteLength)
      throw wrongLength(subject, byteLength, range.byteLength, layout.size);
    return range;
  }

  #download(subject: string, timeline: Timeline, given: unknown): { download?: Download; into: unknown } {
    let into = given;
    const range =
      given === undefined || given === null ? undefined : this.#rangeOf(given, `${subject}: into`);
    const extent = this.usable(subject, "read");
    const { resource, byteLength, layout } = extent;
    const newRange = (): HostRange => {
      const memory = resource.context.port.services.allocateArray(byteLength);
      into = hostArrayOver(this.type, memory, 0, byteLength / layout.size);
      return new HostRange(new DataView(memory), subject);
    };
    const destination = (): HostRange => range ?? newRange();
    if (byteLength > 0) return { download: new Download(timeline, extent, destination), into };
    destination();
    return { into };
  }
}

/** The two ends of a copy, which must agree in type and length. `now` is false for a graph's node. */
export function copyEnds(
  subject: string,
  destination: unknown,
  source: unknown,
  now = false,
): [Extent, Extent] {
  if (!(destination instanceof DeviceBuffer)) throw misuse(subject, "a buffer", destination);
  if (!(source instanceof DeviceBuffer)) throw misuse(subject, "a buffer", source);
  if (now) beforeWork([source.open(`${subject}: source`).resource], [destination.open(subject).resource]);
  const [to, from] = [destination.usable(subject), source.usable(`${subject}: source`)];
  if (difference(to.layout, from.layout) !== undefined)
    throw misuse(subject, `${article(to.layout.name)} buffer`, source);
  if (to.byteLength !== from.byteLength)
    throw wrongLength(subject, to.byteLength, from.byteLength, to.layout.size);
  return [to, from];
}

function wrongLength(subject: string, wanted: number, got: number, size: number): RangeError {
  return new RangeError(
    `${subject} needs ${wanted / size} elements, got ${got / size}. For a part, use subarray().`,
  );
}

/** A view of device memory inside another resource, such as a module's variable. */
export function bufferOver<T extends ElementType>(
  type: T,
  length: number,
  address: bigint,
  resource: Resource,
  owner: object,
): DeviceBuffer<T> {
  const layout = elementLayout(type);
  const place = { resource, kind: "device", address: address as DeviceAddress } as const;
  return new DeviceBuffer(type, new Extent(place, layout, length * layout.size), owner);
}
