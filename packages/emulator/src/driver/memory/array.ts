import type { Channel, Texels } from "../../machine/index.ts";
import type { Context } from "../context.ts";
import { invalid } from "../refusal.ts";
import type { Memory } from "./allocation.ts";

/** An array's sizes as the driver has them: an absent axis is 0, and layers and faces are the depth. */
export interface ArrayShape {
  readonly sizes: readonly [width: number, height: number, depth: number];
  readonly layered: boolean;
  readonly cubemap: boolean;
  readonly surface: boolean;
  readonly gather: boolean;
  readonly channel: Channel;
  readonly channels: number;
}

export function texelBytes({ channel, channels }: Pick<Texels, "channel" | "channels">): number {
  return (channels * Number(channel.slice(1))) / 8;
}

/** A CUDA array, or one level of a mipmapped one. Its texels are dense rows in an allocation of its own. */
export class TexelArray {
  readonly context: Context;
  readonly shape: ArrayShape;
  readonly texels: Texels;
  /** Its `Format` and `Flags`, as they were given. */
  readonly given: { readonly Format: number; readonly Flags: number };
  readonly isLevel: boolean;

  constructor(
    memory: Memory,
    context: Context,
    shape: ArrayShape,
    given: TexelArray["given"],
    isLevel: boolean,
  ) {
    const [width, height, depth] = shape.sizes.map((size) => size || 1);
    const { channel, channels } = shape;
    const bytes = texelBytes(shape);
    const address = memory.allocate(width * height * depth * bytes, { kind: "device", context });
    this.context = context;
    this.shape = shape;
    this.given = given;
    this.isLevel = isLevel;
    this.texels = {
      address: Number(address),
      pitch: width * bytes,
      width,
      height,
      depth,
      channel,
      channels,
      bytes,
    };
  }

  free(memory: Memory): void {
    memory.startingAt(BigInt(this.texels.address)).promiseDeparture()();
  }
}

/** The axes that a mipmap halves. */
export function rankOf({ sizes: [, height, depth], layered, cubemap }: ArrayShape): number {
  return height === 0 ? 1 : depth === 0 || layered || cubemap ? 2 : 3;
}

export function levelOf(shape: ArrayShape, level: number): ArrayShape {
  const [width, height, depth] = shape.sizes.map((size, axis) =>
    axis < rankOf(shape) ? Math.max(size >> level, 1) : size,
  );
  return { ...shape, sizes: [width, height, depth] };
}

export function checkShape(shape: ArrayShape, { device }: Context, mipmapped: boolean): void {
  const { sizes, layered, cubemap, surface, gather } = shape;
  const [width, height, depth] = sizes;
  const rank = rankOf(shape);
  const isWhole = width > 0 && (layered || cubemap ? depth > 0 : height > 0 || depth === 0);
  const isCube = width === height && (layered ? depth % 6 === 0 : depth === 6);
  if (!isWhole || (cubemap && !isCube) || (gather && (rank !== 2 || depth > 0)))
    invalid(`${sizes.join("×")} is not a size for this kind of array.`);
  let family = `${surface ? "SURFACE" : "TEXTURE"}${cubemap ? "CUBEMAP" : `${rank}D`}`;
  if (layered) family += "_LAYERED";
  else if (gather) family = "TEXTURE2D_GATHER";
  else if (mipmapped && !surface && !cubemap && rank < 3) family += "_MIPMAPPED";
  const limits: Readonly<Record<string, number | undefined>> = device.attributes;
  for (const [at, axis] of ["WIDTH", "HEIGHT", layered ? "LAYERS" : "DEPTH"].entries()) {
    const name = `MAXIMUM_${family}_${axis}`;
    if (sizes[at] > (limits[name] ?? sizes[at])) invalid(`${sizes[at]} is past ${name}, ${limits[name]}.`);
  }
}
