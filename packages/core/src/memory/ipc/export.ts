// Memory that other processes can import ends in a seal: random bytes that are also in its handle, and that are
// wiped when it is closed. The driver alone would let a stale handle open whatever lies there now.

import { alignUp } from "../../elements/layout.ts";
import type { ElementType } from "../../elements/types.ts";
import type { Context } from "../../queue/context.ts";
import type { Resource } from "../../queue/resource.ts";
import { NOTHING, submit } from "../../queue/submit.ts";
import { noteUse } from "../../queue/uses.ts";
import { waitFor } from "../../queue/wait.ts";
import { Allocation } from "../allocation/allocation.ts";
import { type Extent, offsetBy } from "../allocation/extent.ts";
import { quietTimeline } from "../allocation/pool-allocator.ts";
import { VirtualMemory } from "../allocation/virtual-memory.ts";
import { encodeData, type IpcHandle, makeHandle } from "./handle.ts";
import type { ExportedPiece, VirtualHandleType } from "./pieces.ts";

export const SEAL_BYTES = 16;

/** What `buffer.export()` gives, for `gpu.importBuffer`. */
export interface IpcBufferHandle<T extends ElementType = ElementType> extends IpcHandle<"buffer"> {
  /** The element type. */
  readonly type: T;
  /** The number of elements. */
  readonly length: number;
  /** The driver's `CUipcMemHandle`, or with `pool` its `CUmemPoolPtrExportData`, in hex. */
  readonly data: string;
  /** The bytes from the address that `data` opens to the first element. */
  readonly offset: number;
  /** The `id` of the pool that must be imported first. */
  readonly pool: string | null;
  /** What the memory holds at `sealOffset` until its owner closes it, in hex. */
  readonly seal: string;
  /** The bytes from the address that `data` opens to the seal. */
  readonly sealOffset: number;
  /** For a growable buffer, in place of `data`: its memory, in the order of its addresses. */
  readonly virtual?: { readonly type: VirtualHandleType; readonly pieces: readonly ExportedPiece[] };
}

interface Exportable {
  readonly pool: string | null;
  seal?: Uint32Array;
}

const exportables = new WeakMap<Resource, Exportable>();

/** The size of an allocation with room for a seal. */
export function withSeal(byteLength: number): number {
  return alignUp(byteLength, SEAL_BYTES) + SEAL_BYTES;
}

export function allowExport(allocation: Allocation, pool: string | null): Allocation {
  exportables.set(allocation, { pool });
  return allocation;
}

/** Makes the allocation's handles stale. Call it before the allocation is released. */
export function breakSeal(allocation: Allocation): void {
  if (exportables.get(allocation)?.seal === undefined) return;
  allocation.context.cleanUp(() => writeSeal(allocation, endOf(allocation), new Uint32Array(SEAL_BYTES / 4)));
}

function endOf({ block }: Allocation): bigint {
  return offsetBy(block.address, block.byteLength - SEAL_BYTES);
}

/** No buffer covers the seal, so this need not wait for their work. The release must wait for it. */
function writeSeal(allocation: Resource, start: bigint, words: Uint32Array): number {
  const { context } = allocation;
  const timeline = quietTimeline(context);
  const position = submit(timeline, NOTHING, NOTHING, (stream) => {
    for (const [index, word] of words.entries()) {
      context.driver.memsetD32Async(offsetBy(start, index * 4), word, 1, stream);
    }
  });
  noteUse(allocation.uses, timeline, position, false);
  return position;
}

/** The allocation itself must have finished. */
export async function exportBuffer<T extends ElementType>(
  type: T,
  extent: Extent,
): Promise<IpcBufferHandle<T>> {
  const { resource } = extent;
  const { context } = resource;
  const { start, ...fields } = placeOf(resource);
  const exportable = exportables.get(resource) ?? { pool: null };
  exportables.set(resource, exportable);
  exportable.seal ??= crypto.getRandomValues(new Uint32Array(SEAL_BYTES / 4));
  const { pool, seal } = exportable;
  const handle = makeHandle(context, "buffer", {
    type,
    length: extent.byteLength / extent.layout.size,
    offset: Number(extent.address - start),
    pool,
    seal: Buffer.from(seal.buffer).toString("hex"),
    ...fields,
  });
  await waitFor(quietTimeline(context), writeSeal(resource, offsetBy(start, fields.sealOffset), seal));
  return handle;
}

function placeOf(
  resource: Resource,
): Pick<IpcBufferHandle, "data" | "sealOffset" | "virtual"> & { start: bigint } {
  if (resource instanceof VirtualMemory && resource.settings.handleType !== undefined) {
    const virtual = {
      type: resource.settings.handleType,
      pieces: resource.exported.map((piece) => ({ ...piece })),
    };
    return { start: resource.reservation.address, data: "", sealOffset: 0, virtual };
  }
  const exportable = exportables.get(resource);
  if (exportable === undefined || !(resource instanceof Allocation)) {
    throw new TypeError(
      "export needs a buffer from gpu.allocIpc() or from an IpcPool, and one that is not empty, or a growable one with `ipc`.",
    );
  }
  const { context, block } = resource;
  block.shared = true;
  return {
    start: block.address,
    data: dataOf(context, resource, exportable.pool),
    sealOffset: block.byteLength - SEAL_BYTES,
  };
}

function dataOf(context: Context, { address }: Allocation, pool: string | null): string {
  const { ipcGetMemHandle, memPoolExportPointer } = context.driver;
  return encodeData(
    context.run(() => (pool === null ? ipcGetMemHandle(address) : memPoolExportPointer(address))),
  );
}
