import { misuse } from "../../checks/misuse.ts";
import { checkList, checkOptions } from "../../checks/options.ts";
import type { Context } from "../../queue/context.ts";
import { labelOf, submitWork } from "../../queue/work.ts";
import { timelineOf } from "../../stream/stream.ts";
import { type Extent, offsetBy } from "../allocation/extent.ts";
import { copyBytes } from "../transfers/copy.ts";
import {
  attributesOf,
  batchDriver,
  batchesOf,
  COPY_OPTIONS,
  type CopyOptions,
  hintsOf,
} from "../transfers/copy-hints.ts";
import { copyEnds, type DeviceBuffer } from "./device-buffer.ts";

/** One copy of `gpu.copyBatch`, between two buffers of one type and length. */
export interface BufferCopy {
  /** The buffer to write. */
  readonly to: DeviceBuffer;
  /** The buffer to read. */
  readonly from: DeviceBuffer;
}

export function copyBatch(
  context: Context,
  copies: readonly BufferCopy[],
  options: CopyOptions | undefined,
): void {
  checkOptions("copyBatch", options, COPY_OPTIONS);
  const timeline = timelineOf(context, options?.stream, "copyBatch");
  const hints = hintsOf("copyBatch", context, options);
  const destinations = new Map<Extent, DeviceBuffer>();
  const pairs = checkList("copyBatch: copies", copies, (subject, copy) => {
    if (copy === undefined) throw misuse(subject, "{ to, from }", copy);
    checkOptions(subject, copy, ["to", "from"]);
    const { to, from } = copy as BufferCopy;
    const ends = copyEnds(subject, to, from, true);
    destinations.set(ends[0], to);
    return ends;
  }).filter(([to]) => to.byteLength > 0);

  const newer = batchDriver(timeline, "Batched copies");
  if (
    newer === undefined ||
    hints?.access === "call" ||
    !pairs.every(([to, from]) => isPlainCopy(context, to, from)) ||
    dependOnOrder(pairs)
  ) {
    for (const [to, from] of pairs) {
      copyBytes(timeline, to, from, to.byteLength, hints);
      destinations.get(to)?.noteOverwritten(from.resource);
    }
    return;
  }
  for (const batch of batchesOf(pairs)) {
    const [targets, sources] = [batch.map(([to]) => to), batch.map(([, from]) => from)];
    const resources = (extents: Extent[]) => extents.map(({ resource }) => resource);
    const addresses = (extents: Extent[]) => extents.map(({ address }) => address);
    const sizes = targets.map(({ byteLength }) => byteLength);
    const label = labelOf(
      "copy",
      sizes.reduce((sum, size) => sum + size),
    );
    const attributes = attributesOf(newer, hints, resources(sources));
    submitWork(label, timeline, resources(sources), resources(targets), (stream) =>
      newer.memcpyBatchAsync(addresses(targets), addresses(sources), sizes, [attributes], [0], stream),
    );
    for (const [to, from] of batch) destinations.get(to)?.noteOverwritten(from.resource);
  }
}

function isPlainCopy(context: Context, to: Extent, from: Extent): boolean {
  const bothOnHost = to.kind === "pinned" && from.kind === "pinned";
  return !bothOnHost && to.resource.context === context && from.resource.context === context;
}

/** Whether a destination overlaps any other end. The driver runs a batch in no particular order. */
function dependOnOrder(pairs: readonly [Extent, Extent][]): boolean {
  const spans = pairs
    .flatMap((pair) =>
      pair.map(({ address, byteLength }, side) => ({
        address,
        end: offsetBy(address, byteLength),
        written: side === 0,
      })),
    )
    .sort((a, b) => Number(a.address - b.address));
  let [touchedTo, writtenTo] = [0n, 0n];
  for (const { address, end, written } of spans) {
    if (address < (written ? touchedTo : writtenTo)) return true;
    if (end > touchedTo) touchedTo = end;
    if (written) writtenTo = end;
  }
  return false;
}
