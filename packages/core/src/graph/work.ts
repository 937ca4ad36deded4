// The driver's parameters for the nodes that do work, checked as the same call on a stream would be.

/** @ts-ignore The public types reach this file, and the package is an optional peer. */
import type { CUgraphNodeParams, CUlaunchAttribute } from "@cuda-node/bindings-13/driver";
import { misuse } from "../checks/misuse.ts";
import { REGION } from "../elements/region.ts";
import { encodeValue } from "../elements/struct-array.ts";
import type { LaunchConfig } from "../kernel/config.ts";
import { Kernel } from "../kernel/kernel.ts";
import { copyEnds, DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import { patternOf } from "../memory/transfers/fill.ts";
import type { Context } from "../queue/context.ts";
import { checkDevice, checkReachable } from "../queue/device-checks.ts";
import type { Resource } from "../queue/resource.ts";
import { NOTHING } from "../queue/submit.ts";
import { type Access, replacing } from "./access.ts";
import { type GraphNodeKind, NODE_TYPES } from "./kinds.ts";

export interface Work extends Access {
  readonly kind: GraphNodeKind;
  readonly parameters: CUgraphNodeParams;
  readonly attributes?: readonly CUlaunchAttribute[];
  /** A kernel's sizes, as they were worked out. */
  readonly sizes?: { readonly grid: Triple; readonly block: Triple; readonly sharedMemory: number };
  /** The graph that a child node copies. */
  readonly inner?: { readonly hasPriorities: boolean; readonly depth: number };
  /** Made for this work alone, and closed once a graph has taken the work or refused it. */
  readonly temporary?: Resource;
}

export type Triple = readonly [x: number, y: number, z: number];

export const NO_WORK: Work = { kind: "empty", parameters: {}, reads: NOTHING, writes: NOTHING };

export function parametersOf({ driver }: Context, { kind, parameters }: Work): CUgraphNodeParams {
  return { type: driver.CUgraphNodeType[NODE_TYPES[kind]], ...parameters };
}

export function kernelWork(
  context: Context,
  subject: string,
  kernel: unknown,
  config: LaunchConfig,
  args: readonly unknown[],
): Work {
  if (!(kernel instanceof Kernel)) throw misuse(subject, "a Kernel", kernel);
  const { shape, packer, kernel: loaded } = kernel.prepare(config, args);
  checkDevice(context, subject, "a kernel", loaded.context);
  if (shape.stream !== undefined)
    throw new TypeError(`${subject}: a node has no stream. Give one to the graph's launch.`);
  if (shape.isEmpty) return NO_WORK;
  const { hStream: _, attrs = [], ...sizes } = shape.toDriver(null);
  const { grid, block, sharedMemory } = shape;
  // A node takes no leave to start early, and the result is the same without it.
  const { PROGRAMMATIC_STREAM_SERIALIZATION } = context.driver.CUlaunchAttributeID;
  return {
    kind: "kernel",
    parameters: {
      kernel: {
        ...sizes,
        func: loaded.handle,
        kernelParams: attrs.length === 0 ? packer.bytes : packer.list(),
      },
    },
    sizes: { grid: [grid.x, grid.y, grid.z], block: [block.x, block.y, block.z], sharedMemory },
    attributes: attrs.filter(({ id }) => id !== PROGRAMMATIC_STREAM_SERIALIZATION),
    reads: packer.reads as Resource[],
    writes: packer.writes as Resource[],
  };
}

/** Nothing when the ends overlap, which takes more than one node. */
export function copyWork(
  context: Context,
  subject: string,
  target: unknown,
  source: unknown,
): Work | undefined {
  const [to, from] = copyEnds(subject, target, source).map((end) => checkReachable(context, subject, end));
  if (to.byteLength === 0) return NO_WORK;
  if (Math.abs(Number(to.address - from.address)) < to.byteLength) return undefined;
  const { UNIFIED } = context.driver.CUmemorytype;
  const copyParams = {
    srcMemoryType: UNIFIED,
    srcDevice: from.address,
    dstMemoryType: UNIFIED,
    dstDevice: to.address,
    WidthInBytes: to.byteLength,
    Height: 1,
    Depth: 1,
  };
  return {
    kind: "copy",
    parameters: { memcpy: { copyCtx: context.handle, copyParams } },
    reads: [from.resource],
    writes: [to.resource],
    flows: (target as DeviceBuffer).isWhole(true) ? [replacing(to.resource, from.resource)] : undefined,
  };
}

/** Nothing when the value is not a repeat of four bytes, which takes more than one node. */
export function fillWork(
  context: Context,
  subject: string,
  buffer: unknown,
  value: unknown,
): Work | undefined {
  if (!(buffer instanceof DeviceBuffer)) throw misuse(subject, "a buffer", buffer);
  const element = encodeValue(buffer[REGION].layout, value, `${subject}: value`);
  const extent = checkReachable(context, subject, buffer.usable(subject));
  if (extent.byteLength === 0) return NO_WORK;
  const { unit, words, uniform } = patternOf(extent, element);
  if (!uniform) return undefined;
  const memset = {
    dst: extent.address,
    value: words[0],
    elementSize: unit,
    width: extent.byteLength / unit,
    height: 1,
    ctx: context.handle,
  };
  const flows = buffer.isWhole(true) ? [replacing(extent.resource, undefined)] : undefined;
  return { kind: "fill", parameters: { memset }, reads: NOTHING, writes: [extent.resource], flows };
}
