import { addon, registerCallback } from "@cuda-node/native/internal";
import type { Layout } from "../../elements/layout.ts";
import { reachOf } from "../../elements/strides.ts";
import type { ScalarType } from "../../elements/types.ts";
import { endBorrowing, NOTHING, reserve } from "../../queue/submit.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { offsetBy } from "../allocation/extent.ts";
import type { StridedPlace } from "../transfers/copy-strided.ts";
import { DEVICE_TYPES, FIELD, SCALARS, TENSOR_BYTES } from "./dlpack.ts";
import { trackExport } from "./overlaps.ts";

/** Makes a `DLManagedTensorVersioned` that holds the memory until its deleter is called. */
export function exportDLPack(
  timeline: Timeline,
  place: StridedPlace,
  layout: Layout,
  shape: readonly number[],
): bigint {
  if (layout.kind === "struct")
    throw new TypeError(`toDLPack: DLPack has no type for ${layout.name}. Use as() first.`);
  const [lane, lanes = "1"] = layout.name.split("x");
  const [code, bits] = SCALARS[lane as ScalarType];
  const { resource } = place;
  const { start, end } = reachOf(shape, place.strides);

  const bytes = Buffer.alloc(TENSOR_BYTES + 16 * shape.length);
  bytes.writeUInt32LE(1, FIELD.major);
  // The 8-bit floats came with DLPack 1.1.
  bytes.writeUInt32LE(lane.startsWith("f8") ? 1 : 0, FIELD.minor);
  bytes.writeBigUInt64LE(end > start ? place.address : 0n, FIELD.data);
  bytes.writeInt32LE(DEVICE_TYPES[place.kind], FIELD.deviceType);
  bytes.writeInt32LE(place.kind === "device" ? resource.context.index : 0, FIELD.deviceId);
  bytes.writeInt32LE(shape.length, FIELD.rank);
  bytes.set([code, bits], FIELD.code);
  bytes.writeUInt16LE(Number(lanes), FIELD.lanes);
  for (const [index, value] of [...shape, ...place.strides].entries()) {
    bytes.writeBigInt64LE(BigInt(value), TENSOR_BYTES + 8 * index);
  }

  reserve(timeline, NOTHING, [resource]);
  trackExport(resource, {
    address: offsetBy(place.address, start * layout.size),
    byteLength: (end - start) * layout.size,
  });
  const deleter = registerCallback(() => {
    deleter.release();
    endBorrowing(timeline, resource);
    resource.drop();
  });
  resource.hold();
  timeline.borrowers++;
  return addon().exportTensor(bytes, deleter.token);
}
