import { addon } from "@cuda-node/native/internal";
import { UnsupportedError } from "../../checks/errors.ts";
import { misuse } from "../../checks/misuse.ts";
import { checkInteger, checkOptions } from "../../checks/options.ts";
import { elementLayout } from "../../elements/element-types.ts";
import { checkShape, denseStrides, reachOf } from "../../elements/strides.ts";
import type { ElementType } from "../../elements/types.ts";
import type { Context } from "../../queue/context.ts";
import { defaultTimelineOf } from "../../queue/timeline.ts";
import { type EnqueueOptions, Stream } from "../../stream/stream.ts";
import { type MemoryKind, offsetBy } from "../allocation/extent.ts";
import { StridedView } from "../buffers/strided-view.ts";
import { DEVICE_TYPES, FIELD, READ_ONLY_FLAG, SCALARS, TENSOR_BYTES } from "./dlpack.ts";
import { wrap } from "./wrap.ts";

/** Takes over a `DLManagedTensorVersioned`. One that is refused stays the caller's. */
export function fromDLPack(
  context: Context,
  tensor: bigint,
  options: EnqueueOptions | undefined,
): StridedView {
  checkOptions("fromDLPack", options, ["stream"]);
  if (typeof tensor !== "bigint" || tensor <= 0n)
    throw misuse("fromDLPack", "a DLManagedTensorVersioned's address", tensor);
  const header = Buffer.alloc(TENSOR_BYTES);
  addon().readMemory(tensor, header);
  const kind = checkHeader(context, header);

  const type = typeOf(header);
  const rank = checkInteger("fromDLPack: the rank", header.readInt32LE(FIELD.rank), 0, 32);
  const shape = checkShape("fromDLPack", readNumbers(header.readBigUInt64LE(FIELD.shape), rank));
  const stridesAt = header.readBigUInt64LE(FIELD.strides);
  const strides = stridesAt === 0n ? denseStrides(shape) : readNumbers(stridesAt, rank);
  // Nothing may be refused once the tensor has been wrapped, as the buffer would call its deleter.
  for (const stride of strides) checkInteger("fromDLPack: a stride", stride, Number.MIN_SAFE_INTEGER);
  const { start, end } = reachOf(shape, strides);
  const first = header.readBigUInt64LE(FIELD.data) + header.readBigUInt64LE(FIELD.byteOffset);
  const address = end > start ? offsetBy(first, start * elementLayout(type).size) : 0n;
  const ownership = {
    release: () => addon().releaseTensor(tensor),
    stream: options?.stream ?? new Stream(defaultTimelineOf(context)),
  };
  const buffer = wrap(context, address, type, end - start, ownership, kind);
  return StridedView.owning(buffer, shape, { strides, offset: Math.abs(start) });
}

function checkHeader(context: Context, header: Buffer): MemoryKind {
  const major = header.readUInt32LE(FIELD.major);
  if (major !== 1)
    throw new UnsupportedError(`fromDLPack needs a tensor of DLPack 1, got one of DLPack ${major}.`);
  if (header.readUInt32LE(FIELD.flags) & READ_ONLY_FLAG) {
    throw new UnsupportedError("fromDLPack: the tensor is read-only, and buffers cannot be. Export a copy.");
  }
  const [deviceType, id] = [header.readInt32LE(FIELD.deviceType), header.readInt32LE(FIELD.deviceId)];
  const kind = (Object.keys(DEVICE_TYPES) as MemoryKind[]).find((each) => DEVICE_TYPES[each] === deviceType);
  if (kind === undefined) {
    throw new TypeError(`fromDLPack needs a tensor in CUDA memory, got one of device type ${deviceType}.`);
  }
  if (kind === "device" && id !== context.index) {
    throw new TypeError(`fromDLPack needs a tensor of device ${context.index}, got one of device ${id}.`);
  }
  return kind;
}

function typeOf(header: Buffer): ElementType {
  const [code, bits, lanes] = [header[FIELD.code], header[FIELD.bits], header.readUInt16LE(FIELD.lanes)];
  const lane = Object.entries(SCALARS).find(([, scalar]) => scalar[0] === code && scalar[1] === bits)?.[0];
  if (lane === undefined)
    throw new UnsupportedError(`fromDLPack: no element type has DLPack's code ${code} with ${bits} bits.`);
  return (lanes === 1 ? lane : `${lane}x${lanes}`) as ElementType;
}

function readNumbers(address: bigint, count: number): number[] {
  const values = new BigInt64Array(count);
  addon().readMemory(address, values);
  return Array.from(values, Number);
}
