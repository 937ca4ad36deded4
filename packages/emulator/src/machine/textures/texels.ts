import { WORD } from "../arithmetic/scratch.ts";
import { Status, Trap } from "../errors.ts";
import { type AccessSite, reach } from "../memory-access.ts";
import type { Thread } from "../thread.ts";
import type { Texels } from "./texture.ts";

export function objectAt<Item>(
  all: Map<number, Item> | undefined,
  handle: number,
  kind: string,
  site: AccessSite,
): Item {
  const found = all?.get(handle);
  if (found) return found;
  const problem = `0x${(handle >>> 0).toString(16)} is not a ${kind}, or is one that has been destroyed`;
  throw new Trap(Status.ILLEGAL_ADDRESS, problem, site.location);
}

/** Checks an access `x` bytes along a row, and returns its offset in `site.view`. */
export function reachTexel(
  site: AccessSite,
  thread: Thread,
  texels: Texels,
  x: number,
  y: number,
  z: number,
): number {
  const { address, pitch, height } = texels;
  return reach(site, thread, address | 0, (address / WORD) | 0, (z * height + y) * pitch + x);
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}
