import type { Layout } from "./layout.ts";

/** The key under which a buffer keeps its {@link Region}. */
export const REGION: unique symbol = Symbol("cuda-node.region");

/** What the layers below `memory/` know of a buffer. Launches read it, so one class implements it. */
export interface Region {
  readonly layout: Layout;
  readonly byteLength: number;
  /** The halves of the device address, as signed 32-bit numbers: a `bigint` or a larger number would be boxed. */
  readonly addressLow: number;
  readonly addressHigh: number;
  /** What the queue orders work by, and keeps alive. */
  readonly resource: object;
  /**
   * Why a kernel on `context` (or on any, without one) cannot be given this buffer, as it reads after
   * "got": "a closed buffer", "a buffer on device 1". `undefined` when it can.
   */
  obstacle(context: object | undefined): string | undefined;
  /** Its address is about to go where core cannot follow it. */
  beforeExport(): void;
}

/** Any buffer of `T` that a kernel can be given. */
export interface BufferOf<T = unknown> {
  /** The element type. */
  readonly type: T;
  /** The device address of the first element. */
  readonly address: bigint;
  /** @internal */
  readonly [REGION]: Region;
}

export function regionOf(value: unknown): Region | undefined {
  return (value as Partial<BufferOf> | null | undefined)?.[REGION];
}
