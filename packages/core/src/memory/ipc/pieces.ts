// Virtual memory goes to another process piece by piece, each with a handle of the operating system's.
import { CudaError, UnsupportedError } from "../../checks/errors.ts";
import { builtin } from "../../platform/builtin.ts";
import type { Context } from "../../queue/context.ts";
import type { PhysicalMemory } from "../allocation/reservation.ts";

/** The driver's name for each kind of handle, and the attribute that says whether a device has it. */
export const HANDLE_TYPES = {
  fd: ["POSIX_FILE_DESCRIPTOR", "HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED"],
  fabric: ["FABRIC", "HANDLE_TYPE_FABRIC_SUPPORTED"],
  win32: ["WIN32_KMT", "HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED"],
} as const;

/** How another process gets at a growable buffer's memory. */
export type VirtualHandleType = keyof typeof HANDLE_TYPES;

/** One piece of a growable buffer's memory. */
export interface ExportedPiece {
  /** Its size in bytes. */
  readonly size: number;
  /** A descriptor's number in the exporter, a global Windows handle, or a fabric handle in hex. */
  readonly name: string;
}

export function driverTypeOf(context: Context, type: VirtualHandleType): number {
  const [name, attribute] = HANDLE_TYPES[type];
  if (context.attribute(attribute)) return context.driver.CUmemAllocationHandleType[name];
  throw new UnsupportedError(`Device ${context.index} has no handles of the type "${type}" on this system.`);
}

export function exportPiece(context: Context, type: VirtualHandleType, memory: PhysicalMemory): string {
  const handle: unknown = context.driver.memExportToShareableHandle(
    memory,
    driverTypeOf(context, type) as never,
    0,
  );
  return typeof handle === "object"
    ? Buffer.from((handle as { data: Uint8Array }).data).toString("hex")
    : `${handle}`;
}

export function importPiece(context: Context, type: VirtualHandleType, name: string): PhysicalMemory {
  const handle =
    type === "fabric" ? { data: Buffer.from(name, "hex") } : type === "fd" ? Number(name) : BigInt(name);
  return context.driver.memImportFromShareableHandle(handle as never, driverTypeOf(context, type) as never);
}

export function closePieces(type: VirtualHandleType, pieces: readonly ExportedPiece[]): void {
  if (type === "fd") for (const { name } of pieces) builtin("node:fs").closeSync(Number(name));
}

/** A device reports fabric handles even where this user has no channel for them. */
export function explainRefusal(type: VirtualHandleType | undefined, cause: unknown): unknown {
  const isRefusal = cause instanceof CudaError && /_NOT_(PERMITTED|SUPPORTED)$/.test(cause.code);
  if (type !== "fabric" || !isRefusal) return cause;
  return new UnsupportedError(
    "Fabric handles need NVIDIA's IMEX service, and access to one of its channels.",
    { cause },
  );
}
