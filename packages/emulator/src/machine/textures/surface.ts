import { Status, Trap } from "../errors.ts";
import type { AccessSite } from "../memory-access.ts";
import type { Thread } from "../thread.ts";
import { clamp, objectAt, reachTexel } from "./texels.ts";

/** What an access outside a surface does. */
export const Outside = { trap: 0, clamp: 1, zero: 2 } as const;

const nowhere = new Uint8Array(16);
const NOWHERE = new DataView(nowhere.buffer);

/** Checks an access of a surface, whose `x` counts bytes, and returns its offset in `site.view`. */
export function reachSurface(
  site: AccessSite,
  thread: Thread,
  handle: number,
  outside: number,
  x: number,
  y: number,
  z: number,
): number {
  const texels = objectAt(thread.block.launch.objects?.surfaces, handle, "surface", site);
  const { width, height, depth, bytes } = texels;
  const lastX = width * bytes - site.bytes;
  const isInside = x >= 0 && x <= lastX && y >= 0 && y < height && z >= 0 && z < depth;
  if (isInside || (outside === Outside.clamp && lastX >= 0)) {
    const along = clamp(x, 0, lastX - (lastX % site.bytes));
    return reachTexel(site, thread, texels, along, clamp(y, 0, height - 1), clamp(z, 0, depth - 1));
  }
  if (outside === Outside.trap) {
    const where = `byte ${x} of row ${y} of slice ${z}, in a surface of ${width * bytes} bytes by ${height} by ${depth}`;
    throw new Trap(Status.ILLEGAL_ADDRESS, `a ${site.verb} is out of bounds: ${where}`, site.location);
  }
  nowhere.fill(0);
  site.forget(NOWHERE);
  return 0;
}
