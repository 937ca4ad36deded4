import type { DeviceAddress } from "../../backend/port.ts";
import { CudaError, UnsupportedError } from "../../checks/errors.ts";
import { misuse } from "../../checks/misuse.ts";
import { checkInteger, checkOptions } from "../../checks/options.ts";
import { elementLayout } from "../../elements/element-types.ts";
import type { ElementType } from "../../elements/types.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { reaperOf } from "../../queue/reaper.ts";
import { Resource } from "../../queue/resource.ts";
import { NOTHING, submit } from "../../queue/submit.ts";
import { Stream } from "../../stream/stream.ts";
import type { Block } from "../allocation/allocation.ts";
import { Extent, type MemoryKind, offsetBy } from "../allocation/extent.ts";
import { quietTimeline } from "../allocation/pool-allocator.ts";
import { Reservation, requireVirtualMemory } from "../allocation/reservation.ts";
import { bufferFor, checkLength } from "../buffers/create.ts";
import { DeviceBuffer } from "../buffers/device-buffer.ts";
import { reviveType } from "../interop/open.ts";
import { joinOverlapping } from "../interop/overlaps.ts";
import { type IpcBufferHandle, SEAL_BYTES } from "./export.ts";
import { decodeData, invalidHandle, openHandle, readHandle, staleHandle } from "./handle.ts";
import { importPiece } from "./pieces.ts";
import { ImportedPool } from "./pool.ts";

/** Options of `gpu.importBuffer`. */
export interface ImportBufferOptions {
  /** For a buffer from an `IpcPool`: that pool, from `gpu.importPool`. */
  readonly pool?: ImportedPool;
  /** For a growable buffer with `{ ipc: "fd" }`: the number that the first of its `fds` has here. The rest follow it. */
  readonly fd?: number;
}

/** Another process's allocation, opened once however many buffers are imported from it. */
interface Mapping {
  readonly address: DeviceAddress;
  readonly byteLength: number;
  /** Each buffer holds it. */
  readonly resource: Resource;
}

const SUBJECT = "importBuffer";

/** By their seals. */
const mappingsOf = perContext(() => new Map<string, Mapping>());

export async function importBuffer<T extends ElementType>(
  context: Context,
  given: IpcBufferHandle<T>,
  options: ImportBufferOptions | undefined,
): Promise<DeviceBuffer<T>> {
  checkOptions(SUBJECT, options, ["pool", "fd"]);
  const handle = readHandle(SUBJECT, context, "buffer", given);
  const type = reviveType(handle.type) as T;
  const layout = elementLayout(type, `${SUBJECT}: type`);
  const byteLength = checkLength(SUBJECT, handle.length, layout) * layout.size;
  const offset = checkInteger(`${SUBJECT}: offset`, handle.offset);
  const sealOffset = checkInteger(`${SUBJECT}: sealOffset`, handle.sealOffset);
  const size = handle.virtual?.pieces.reduce((sum, piece) => sum + piece.size, 0) ?? sealOffset;
  if (offset + byteLength > size || offset % layout.alignment)
    throw invalidHandle(SUBJECT, "describes elements that its memory does not hold");

  const pool = checkPool(handle, options?.pool);
  const mapping = holdMapping(context, handle, size, () =>
    handle.virtual === undefined
      ? openWhole(context, handle, pool)
      : openPieces(context, handle, size, options?.fd),
  );
  const kind = pool?.kind ?? "device";
  const resource = new Imported(mapping, kind);
  try {
    await checkSeal(context, handle, mapping, kind);
  } catch (error) {
    resource.close();
    throw error;
  }
  joinOverlapping(resource, resource.block);
  const address = offsetBy(mapping.address, offset);
  resource.exposed = true;
  return bufferFor(type, new Extent({ resource, kind, address }, layout, byteLength));
}

class Imported extends Resource {
  readonly block: Pick<Block, "kind" | "address" | "byteLength">;

  constructor({ resource, address, byteLength }: Mapping, kind: MemoryKind) {
    super(resource.context, () => resource.drop());
    this.block = { kind, address, byteLength };
  }

  override isOpenTo(): boolean {
    return this.block.kind === "pinned";
  }
}

function checkPool(handle: IpcBufferHandle, pool: unknown): ImportedPool | undefined {
  if (handle.pool === null) return undefined;
  if (!(pool instanceof ImportedPool))
    throw misuse(`${SUBJECT}: pool`, "the result of gpu.importPool()", pool);
  if (pool.id !== handle.pool)
    throw new TypeError(`${SUBJECT}: the buffer is from another pool than this one.`);
  if (pool.closed) throw new TypeError(`${SUBJECT}: the pool is closed.`);
  return pool;
}

interface Opened {
  readonly address: DeviceAddress;
  unmap(): void;
}

function holdMapping(
  context: Context,
  { seal }: IpcBufferHandle,
  byteLength: number,
  open: () => Opened,
): Mapping {
  const mappings = mappingsOf(context);
  // An import that was closed may still be waiting for its work.
  if ((mappings.get(seal)?.byteLength ?? byteLength) < byteLength) reaperOf(context).reclaim();
  const known = mappings.get(seal);
  if (known !== undefined && known.resource.holds > 0) {
    // Two mappings of one memory would not be ordered.
    if (known.byteLength < byteLength)
      throw new TypeError(
        `${SUBJECT}: the buffer has grown since it was imported. Await ready() of that import and close it first.`,
      );
    known.resource.hold();
    return known;
  }
  const { address, unmap } = open();
  const resource = new Resource(context, () => {
    if (mappings.get(seal)?.resource === resource) mappings.delete(seal);
    unmap();
  });
  const mapping: Mapping = { address, byteLength, resource };
  mappings.set(seal, mapping);
  return mapping;
}

function openWhole(context: Context, handle: IpcBufferHandle, pool: ImportedPool | undefined): Opened {
  const data = decodeData(SUBJECT, handle.data);
  const { driver } = context;
  const address = openHandle(SUBJECT, context, handle, () =>
    pool === undefined
      ? driver.ipcOpenMemHandle(data, driver.CUipcMem_flags.LAZY_ENABLE_PEER_ACCESS)
      : driver.memPoolImportPointer(pool.handle, data),
  );
  return {
    address,
    unmap: pool === undefined ? plainRelease(context, address) : poolRelease(pool.resource, address),
  };
}

function openPieces(
  context: Context,
  handle: IpcBufferHandle,
  byteLength: number,
  fd: number | undefined,
): Opened {
  const { type, pieces } = handle.virtual as NonNullable<IpcBufferHandle["virtual"]>;
  const first = type === "fd" ? checkInteger(`${SUBJECT}: fd`, fd, 0, 2 ** 31 - 1 - pieces.length) : 0;
  requireVirtualMemory(context);
  const reservation = new Reservation(context, byteLength, 1);
  try {
    for (const [index, { size, name }] of pieces.entries()) {
      context.run(() => {
        const memory = importPiece(context, type, type === "fd" ? `${first + index}` : name);
        try {
          reservation.append(memory, size);
        } finally {
          context.driver.memRelease(memory);
        }
      });
    }
  } catch (cause) {
    context.cleanUp(() => reservation.release());
    if (!(cause instanceof CudaError) || cause instanceof UnsupportedError || context.fault !== undefined)
      throw cause;
    throw type === "fd" ? wrongDescriptors(cause) : staleHandle(SUBJECT, handle, cause);
  }
  return { address: reservation.address, unmap: () => reservation.release() };
}

function wrongDescriptors(cause?: CudaError): CudaError {
  const message = `${SUBJECT}: the descriptors are not this buffer's. This process must inherit all of buffer.fds, in order, through stdio.`;
  return new CudaError("ERR_INVALID_HANDLE", message, { cause });
}

function plainRelease(context: Context, address: DeviceAddress): () => void {
  return Resource.owning(context, "ipcCloseMemHandle", address, { offLoop: true }).release;
}

function poolRelease(pool: Resource, address: DeviceAddress): () => void {
  const { context } = pool;
  const ticket = context.own("memFree", address);
  pool.hold();
  return () => {
    if (context.disown(ticket))
      submit(quietTimeline(context), [pool], NOTHING, (stream) =>
        context.driver.memFreeAsync(address, stream),
      );
    pool.drop();
  };
}

async function checkSeal(
  context: Context,
  handle: IpcBufferHandle,
  mapping: Mapping,
  kind: MemoryKind,
): Promise<void> {
  const address = offsetBy(mapping.address, handle.sealOffset);
  const { base, size } = openHandle(SUBJECT, context, handle, () =>
    context.driver.memGetAddressRange(mapping.address),
  );
  if (offsetBy(address, SEAL_BYTES) > offsetBy(base, size)) throw staleHandle(SUBJECT, handle);
  const extent = new Extent({ resource: mapping.resource, kind, address }, elementLayout("u8"), SEAL_BYTES);
  const found = await new DeviceBuffer("u8", extent, mapping).read({
    stream: new Stream(quietTimeline(context)),
  });
  if (Buffer.from(found).toString("hex") === handle.seal) return;
  throw handle.virtual?.type === "fd" ? wrongDescriptors() : staleHandle(SUBJECT, handle);
}
