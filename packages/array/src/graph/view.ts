/** Where each element of a result comes from in a flat source. The result is flat too, in C's order. */
export interface View {
  /** No extent is 1, and no two neighbours could be one axis. */
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
  /** For each axis, the index that comes first. Indices past the end start again at 0. */
  readonly turns: readonly number[] | undefined;
  /** What one unit of a computed position adds to the offset, or 0 if there is no such position. */
  readonly step: number;
}

/** A block inside an array of the shape `extents`. */
export interface Box {
  readonly extents: readonly number[];
  readonly starts: readonly number[];
  readonly sizes: readonly number[];
}

export function product(sizes: readonly number[]): number {
  let count = 1;
  for (let i = 0; i < sizes.length; i++) count *= sizes[i];
  return count;
}

export function denseStrides(shape: readonly number[]): number[] {
  const strides = [...shape];
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--] || 1)
    strides[axis] = stride;
  return strides;
}

/** Whether the elements lie in C's order with no gaps. */
export function isDense(shape: readonly number[], strides: readonly number[]): boolean {
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--])
    if (shape[axis] !== 1 && strides[axis] !== stride) return false;
  return true;
}

/** A list that grows takes room for 17 numbers, and nearly every call makes a view. */
const draft = { shape: [0], strides: [0], turns: [0] };

function firstOf(list: readonly number[], count: number): number[] {
  return count === 1 ? [list[0]] : count === 2 ? [list[0], list[1]] : list.slice(0, count);
}

/** The view with the fewest axes that has these elements in this order. */
export function viewOf(
  fullShape: readonly number[],
  fullStrides: readonly number[],
  offset: number,
  step = 0,
  fullTurns?: readonly number[],
): View {
  const { shape, strides, turns } = draft;
  let count = 0;
  let isTurned = false;
  for (let axis = 0; axis < fullShape.length; axis++) {
    const extent = fullShape[axis];
    if (extent === 1) continue;
    const stride = fullStrides[axis];
    const turn = fullTurns === undefined ? 0 : (fullTurns[axis] ?? 0);
    if (count > 0 && turn === 0 && strides[count - 1] === stride * extent) {
      shape[count - 1] *= extent;
      turns[count - 1] *= extent;
      strides[count - 1] = stride;
    } else {
      shape[count] = extent;
      turns[count] = turn;
      strides[count++] = stride;
      isTurned ||= turn !== 0;
    }
  }
  return {
    shape: firstOf(shape, count),
    strides: firstOf(strides, count),
    offset,
    turns: isTurned ? firstOf(turns, count) : undefined,
    step,
  };
}

/** Whether the view is a run of neighbours in order. */
export function isRun({ shape, strides, turns, step }: View): boolean {
  return (
    step === 0 && turns === undefined && (shape.length === 0 || (shape.length === 1 && strides[0] === 1))
  );
}

/** About how many times the view reads each element that it reads at all, as broadcasts and windows do. */
export function repeatsOf(view: View): number {
  const { shape, strides, step } = view;
  if (step !== 0) return 1;
  const [first, last] = reachOf(view);
  return Math.max(
    product(shape.filter((_, axis) => strides[axis] === 0)),
    product(shape) / (last - first + 1),
  );
}

/** Equal for views that read the same elements in the same order, if their positions are the same. */
export function keyOf({ shape, strides, offset, turns, step }: View): string {
  return `${shape};${strides};${offset};${turns ?? ""};${step}`;
}

/** The first and the last place that a view with no computed position reaches. */
export function reachOf({ shape, strides, offset }: View): [first: number, last: number] {
  const reach: [number, number] = [offset, offset];
  strides.forEach((stride, axis) => {
    reach[stride < 0 ? 0 : 1] += stride * (shape[axis] - 1);
  });
  return reach;
}

/** The view as a box in a source of `size` elements, if it is one and runs through it in order. */
export function boxOf({ shape, strides, offset, turns, step }: View, size: number): Box | undefined {
  if (step !== 0 || turns !== undefined) return undefined;
  const sizes = strides.at(-1) === 1 ? shape : [...shape, 1];
  const extents = sizes.map((_, axis) => (strides[axis - 1] ?? size) / (strides[axis] ?? 1));
  const starts = extents.map((extent, axis) => Math.floor(offset / (strides[axis] ?? 1)) % extent);
  const fits = extents.every(
    (extent, axis) => Number.isInteger(extent) && extent > 0 && starts[axis] + sizes[axis] <= extent,
  );
  return fits ? { extents, starts, sizes } : undefined;
}

/** `false` only if the two views of a source of `size` elements certainly share none. */
export function mayOverlap(a: View, b: View, size: number): boolean {
  if (a.step !== 0 || b.step !== 0) return true;
  // Each stride that divides the source gives a coordinate in which the two may lie apart.
  return [size, ...a.strides].every((period) => {
    if (period <= 0 || size % period !== 0) return true;
    const [[firstA, lastA], [firstB, lastB]] = [a, b].map((view) =>
      reachOf({
        ...view,
        offset: view.offset % period,
        strides: view.strides.map((stride) => stride % period),
      }),
    );
    const wraps = Math.min(firstA, firstB) < 0 || Math.max(lastA, lastB) >= period;
    return wraps || (firstA <= lastB && firstB <= lastA);
  });
}

/** The class of an offset: 0 for none, else the largest power of two up to 16 that divides it. */
export function alignmentOf(offset: number): number {
  const low = offset % 16;
  return offset === 0 ? 0 : low === 0 ? 16 : low & -low;
}
