import { countOf, denseStrides, reachOf } from "../../elements/strides.ts";
import type { Timeline } from "../../queue/timeline.ts";
import { labelOf, submitWork } from "../../queue/work.ts";
import { offsetBy, type Place } from "../allocation/extent.ts";
import { detour, needsDetour } from "./copy.ts";

/** The first element, and the strides in elements. */
export interface StridedPlace extends Place {
  readonly strides: readonly number[];
}

/** One axis, with the bytes from one index to the next at each end. */
interface Axis {
  readonly size: number;
  readonly to: number;
  readonly from: number;
}

const MOST_CALLS = 65536;

/** Queues a copy between two layouts of one shape, as the fewest two-dimensional copies that it finds. */
export function copyStrided(
  timeline: Timeline,
  to: StridedPlace,
  from: StridedPlace,
  shape: readonly number[],
  elementSize: number,
): void {
  const count = countOf(shape);
  if (count === 0) return;
  const [written, read] = [to, from].map(({ address, strides }) => {
    const { start, end } = reachOf(shape, strides);
    return { start: offsetBy(address, start * elementSize), end: offsetBy(address, end * elementSize) };
  });
  const strides = denseStrides(shape);
  const strided = (place: StridedPlace | Place): StridedPlace =>
    "strides" in place
      ? place
      : { resource: place.resource, kind: place.kind, address: place.address, strides };
  const copy = (target: Place, source: Place): number =>
    copyRectangles(timeline, strided(target), strided(source), shape, elementSize);
  if (needsDetour(to, from, written.start < read.end && read.start < written.end))
    detour(timeline, to, from, count * elementSize, copy);
  else copy(to, from);
}

function copyRectangles(
  timeline: Timeline,
  to: StridedPlace,
  from: StridedPlace,
  shape: readonly number[],
  elementSize: number,
): number {
  const { context } = timeline;
  const axes = shape.map((size, axis) => ({
    size,
    to: to.strides[axis] * elementSize,
    from: from.strides[axis] * elementSize,
  }));
  const { width, rows, outer } = plan(axes, elementSize, context.attribute("MAX_PITCH"));
  const calls = countOf(outer.map(({ size }) => size));
  if (calls > MOST_CALLS) {
    throw new RangeError(
      `Copying this layout takes ${calls} calls of the driver, and the limit is ${MOST_CALLS}. Use a kernel.`,
    );
  }
  const { driver } = context;
  const { UNIFIED } = driver.CUmemorytype;
  return submitWork(
    labelOf("copy", countOf(shape) * elementSize),
    timeline,
    [from.resource],
    [to.resource],
    (stream) => {
      const walk = (depth: number, target: bigint, source: bigint): void => {
        const axis = outer[depth];
        if (axis !== undefined) {
          for (let i = 0; i < axis.size; i++)
            walk(depth + 1, offsetBy(target, i * axis.to), offsetBy(source, i * axis.from));
        } else if (rows === undefined) {
          driver.memcpyAsync(target, source, width, stream);
        } else {
          const ends = {
            dstMemoryType: UNIFIED,
            dstDevice: target,
            srcMemoryType: UNIFIED,
            srcDevice: source,
          };
          driver.memcpy2DAsync(
            { ...ends, dstPitch: rows.to, srcPitch: rows.from, WidthInBytes: width, Height: rows.size },
            stream,
          );
        }
      };
      walk(0, to.address, from.address);
    },
  );
}

/** Splits the axes into a run of adjacent bytes, the longest axis that can be rows, and the rest. */
function plan(
  given: readonly Axis[],
  elementSize: number,
  maxPitch: number,
): { width: number; rows: Axis | undefined; outer: Axis[] } {
  const axes: Axis[] = [{ size: elementSize, to: 1, from: 1 }];
  for (const axis of given.filter(({ size }) => size > 1).sort((a, b) => Math.abs(a.to) - Math.abs(b.to))) {
    const inner = axes[axes.length - 1];
    const continues = axis.to === inner.size * inner.to && axis.from === inner.size * inner.from;
    if (continues) axes[axes.length - 1] = { ...inner, size: inner.size * axis.size };
    else axes.push(axis);
  }
  const [{ size: width }, ...rest] = axes;
  const fits = (pitch: number): boolean => pitch >= width && pitch <= maxPitch;
  const [rows] = rest.filter((axis) => fits(axis.to) && fits(axis.from)).sort((a, b) => b.size - a.size);
  return { width, rows, outer: rest.filter((axis) => axis !== rows) };
}
