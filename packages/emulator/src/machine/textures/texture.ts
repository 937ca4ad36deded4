// Textures and surfaces, as a kernel sees them.
import { WORD } from "../arithmetic/scratch.ts";
import { Status, Trap } from "../errors.ts";
import { type AccessSite, reach } from "../memory-access.ts";
import type { Thread } from "../thread.ts";

export type Channel = "u8" | "u16" | "u32" | "s8" | "s16" | "s32" | "f16" | "f32";
export type AddressMode = "wrap" | "clamp" | "mirror" | "border";

/** Rows of texels in ordinary memory. An absent axis has a size of 1, and layers and faces are the depth. */
export interface Texels {
  readonly address: number;
  readonly pitch: number;
  readonly width: number;
  readonly height: number;
  readonly depth: number;
  readonly channel: Channel;
  readonly channels: number;
  /** The size of one texel. */
  readonly bytes: number;
}

export interface Sampling {
  readonly addressModes: readonly AddressMode[];
  readonly filters: boolean;
  readonly normalizedCoordinates: boolean;
  /** Whether integers are read as they are, and not as fractions of their range. */
  readonly asIntegers: boolean;
  readonly srgb: boolean;
  readonly seamless: boolean;
  /** Four words. */
  readonly border: Int32Array;
  readonly anisotropy: number;
  readonly blendsLevels: boolean;
  readonly bias: number;
  readonly levelRange: readonly [first: number, last: number];
}

export interface Texture {
  readonly levels: readonly Texels[];
  readonly sampling: Sampling;
}

/** A context's objects, by their handles. */
export interface TextureObjects {
  readonly textures: Map<number, Texture>;
  readonly surfaces: Map<number, Texels>;
}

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
