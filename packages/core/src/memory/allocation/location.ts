import type { MemoryLocation, PoolHandle } from "../../backend/port.ts";
import { UnsupportedError } from "../../checks/errors.ts";
import { misuse } from "../../checks/misuse.ts";
import { checkInteger } from "../../checks/options.ts";
import { Context } from "../../queue/context.ts";
import type { Device } from "../../queue/device-of.ts";

/** Where managed memory can live: a `Device`, the host, or one of the host's NUMA nodes. */
export type ManagedLocation = Device | "host" | { readonly numaNode: number };

export function contextOf(subject: string, device: unknown): Context {
  const context = (device as Partial<Device> | undefined)?.context;
  if (context instanceof Context) return context;
  throw misuse(subject, "a Device", device);
}

export function locationOf({ driver, device }: Context): MemoryLocation {
  return { type: driver.CUmemLocationType.DEVICE, id: device };
}

export function checkLocation(
  subject: string,
  { driver }: Context,
  location: ManagedLocation,
): MemoryLocation {
  const { HOST, HOST_NUMA } = driver.CUmemLocationType;
  if (location === "host") return { type: HOST, id: 0 };
  if (typeof location === "object" && location !== null) {
    if ("numaNode" in location)
      return { type: HOST_NUMA, id: checkInteger(`${subject}: numaNode`, location.numaNode) };
    if (location.context instanceof Context) return locationOf(location.context);
  }
  throw misuse(subject, 'a Device, "host" or { numaNode }', location);
}

/** Lets every device that has pools reach a pool of the host's memory. It starts none of them. */
export function openToAllDevices({ driver }: Context, pool: PoolHandle): void {
  const grants = Array.from({ length: driver.deviceGetCount() }, (_, index) => driver.deviceGet(index))
    .filter((id) => driver.deviceGetAttribute(driver.CUdevice_attribute.MEMORY_POOLS_SUPPORTED, id))
    .map((id) => ({
      location: { type: driver.CUmemLocationType.DEVICE, id },
      flags: driver.CUmemAccess_flags.READWRITE,
    }));
  driver.memPoolSetAccess(pool, grants);
}

export function requirePeerAccess(user: Context, owner: Context): void {
  if (canAccessPeer(user, owner)) return;
  throw new UnsupportedError(
    `Device ${user.index} cannot reach the memory of device ${owner.index}. Use copyFrom().`,
  );
}

export function canAccessPeer(context: Context, peer: Context): boolean {
  return context === peer || context.driver.deviceCanAccessPeer(context.device, peer.device) !== 0;
}
