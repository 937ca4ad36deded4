import { misuse } from "../../checks/misuse.ts";
import { checkInteger, checkOptions } from "../../checks/options.ts";
import { elementLayout } from "../../elements/element-types.ts";
import { convertValues, elementTypeOf } from "../../elements/host-arrays.ts";
import type { Layout } from "../../elements/layout.ts";
import { REGION } from "../../elements/region.ts";
import type { ElementType } from "../../elements/types.ts";
import { isCapturing } from "../../queue/capturing.ts";
import type { Context } from "../../queue/context.ts";
import { noteReplaced } from "../../queue/submit.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { type EnqueueOptions, timelineOf } from "../../stream/stream.ts";
import { Allocation } from "../allocation/allocation.ts";
import { deviceAllocator, managedAllocator, pinnedAllocator } from "../allocation/allocators.ts";
import { clear, queueZeros, type UnsafeOptions, wantsClearing } from "../allocation/clear.ts";
import { collectorOf } from "../allocation/collector.ts";
import { Extent, type MemoryKind } from "../allocation/extent.ts";
import type { MemoryPool } from "../allocation/memory-pool.ts";
import { allocatorOf, type MemoryResource } from "../allocation/memory-resource.ts";
import { HostRange } from "../transfers/host-range.ts";
import { write } from "../transfers/write.ts";
import { DeviceBuffer } from "./device-buffer.ts";
import { PinnedBuffer } from "./host-buffer.ts";
import { ManagedBuffer } from "./managed-buffer.ts";

/** Options of `gpu.alloc`, `gpu.zeros` and the like. */
export interface AllocOptions extends EnqueueOptions {
  /** Where the memory comes from, in place of the device's own pool. */
  readonly memory?: MemoryPool | MemoryResource;
}

/** Options of `gpu.from`, for values that it converts. */
export interface FromOptions<T extends ElementType> extends AllocOptions {
  /** The element type to convert the values to. */
  readonly type: T;
}

const ALLOC = ["stream", "memory"];
const ALLOC_OR_UNSAFE = [...ALLOC, "unsafe"];
const FROM = [...ALLOC, "type"];
const CLASSES = { device: DeviceBuffer, pinned: PinnedBuffer, managed: ManagedBuffer };
const ALLOCATORS = { device: deviceAllocator, pinned: pinnedAllocator, managed: managedAllocator };

/** The buffer that owns an extent's resource, of the class that suits its kind. */
export function bufferFor<T extends ElementType>(type: T, extent: Extent): DeviceBuffer<T> {
  return new CLASSES[extent.kind](type, extent);
}

export function checkLength(subject: string, length: unknown, layout: Layout): number {
  const bytes = Number.isInteger(length) ? (length as number) * layout.size : -1;
  if (bytes >= 0 && bytes <= Number.MAX_SAFE_INTEGER) return length as number;
  return checkInteger(`${subject}: length`, length, 0, Math.floor(Number.MAX_SAFE_INTEGER / layout.size));
}

function create<T extends ElementType>(
  kind: MemoryKind,
  subject: string,
  type: T,
  length: number,
  timeline: Timeline,
  memory: AllocOptions["memory"],
): DeviceBuffer<T> {
  const { context } = timeline;
  const layout = elementLayout(type, subject);
  const byteLength = checkLength(subject, length, layout) * layout.size;
  collectorOf(context).keepUp();
  const allocator =
    memory === undefined ? ALLOCATORS[kind](context) : allocatorOf(subject, context, kind, memory);
  const allocation =
    byteLength === 0 ? Allocation.empty(context, kind) : allocator.allocate(byteLength, timeline, "user");
  return bufferFor(type, new Extent(allocation, layout, byteLength));
}

export function alloc<T extends ElementType>(
  context: Context,
  kind: MemoryKind,
  type: T,
  length: number,
  options: (AllocOptions & UnsafeOptions) | undefined,
  subject = "alloc",
): DeviceBuffer<T> {
  checkOptions(subject, options, subject === "alloc" ? ALLOC : ALLOC_OR_UNSAFE);
  const timeline = timelineOf(context, options?.stream, subject);
  const clears = wantsClearing(subject, options);
  const buffer = create(kind, subject, type, length, timeline, options?.memory);
  return clears ? prepare(buffer, (extent) => clear(timeline, extent)) : buffer;
}

/** Also for core's own buffers, which must be overwritten whole before the user can read them. */
export function allocUnsafe<T extends ElementType>(
  context: Context,
  type: T,
  length: number,
  options: AllocOptions | undefined,
): DeviceBuffer<T> {
  checkOptions("allocUnsafe", options, ALLOC);
  const timeline = timelineOf(context, options?.stream, "allocUnsafe");
  return create("device", "allocUnsafe", type, length, timeline, options?.memory);
}

export function zeros<T extends ElementType>(
  context: Context,
  type: T,
  length: number,
  options: AllocOptions | undefined,
): DeviceBuffer<T> {
  checkOptions("zeros", options, ALLOC);
  const timeline = timelineOf(context, options?.stream, "zeros");
  return prepare(create("device", "zeros", type, length, timeline, options?.memory), (extent) => {
    clear(timeline, extent);
    if (!isCapturing()) return;
    queueZeros(timeline, extent, extent.byteLength);
    noteReplaced(extent.resource);
  });
}

export function from<T extends ElementType>(
  context: Context,
  values: unknown,
  options: Partial<FromOptions<T>> | undefined,
): DeviceBuffer<T> {
  checkOptions("from", options, FROM);
  const timeline = timelineOf(context, options?.stream, "from");
  const type = options?.type ?? (elementTypeOf(values) as T | undefined);
  if (type === undefined)
    throw misuse("from", "a typed array, a StructArray, or values and a `type`", values);
  const layout = elementLayout(type, "from: type");
  const range = new HostRange(convertValues(layout, values, "from"), "from");
  const buffer = create("device", "from", type, range.byteLength / layout.size, timeline, options?.memory);
  return prepare(buffer, (extent) => write(timeline, extent, range.view()));
}

/** Gives a new buffer its first contents. If that fails, nobody gets to see the old ones. */
export function prepare<T extends ElementType>(
  buffer: DeviceBuffer<T>,
  work: (extent: Extent) => void,
): DeviceBuffer<T> {
  try {
    if (buffer.byteLength > 0) work(buffer[REGION]);
    return buffer;
  } catch (error) {
    buffer.close();
    throw error;
  }
}
