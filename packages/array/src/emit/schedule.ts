// Shares a kernel's domain out among threads. It depends on sizes only through a few classes.
import { VECTOR_BYTES } from "../graph/block.ts";
import { product } from "../graph/view.ts";
import { type Group, spansRow } from "../plan/groups.ts";
import { SHORT_AXIS } from "../plan/stores.ts";
import type { Axis, Stream, Survey } from "./survey.ts";

/** How the kept axes, or the reduced ones, are walked. A chunk is what a thread takes side by side. */
export interface Walk {
  /** The slowest first. */
  readonly axes: readonly Axis[];
  /** A chunk's extent along each axis. */
  readonly widths: readonly number[];
  /** Whether neighbouring threads take a patch of the last two axes, and not a run of the last. */
  readonly tiled: boolean;
  /** How many chunks there are along each axis. A tiled walk has two more, for the place in a tile. */
  readonly counts: readonly number[];
  /** How many threads of a block take different chunks. */
  readonly threads: number;
  /** How many chunks each of them takes at a time. */
  readonly repeats: number;
  /** Whether the last chunk may run past the end, into the padding of blocks. */
  readonly ragged: boolean;
}

export interface Schedule {
  readonly rows: Walk;
  readonly within: Walk | undefined;
  /** Whether neighbouring threads are in different rows. */
  readonly acrossRows: boolean;
  /** Whether threads loop along a row. Otherwise its values stay in registers. */
  readonly loops: boolean;
  /** How many blocks share a row. */
  readonly splits: number;
}

type Chunks = Pick<Walk, "axes" | "widths"> & Partial<Walk>;

const BLOCK = 256;
const LARGEST_BLOCK = 1024;
const WARP = 32;
/** A tile's chunks along the slower and the faster axis. */
export const TILE = [32, 8] as const;
const SECTOR_BYTES = 32;
/** Blocks of a long reduction for each multiprocessor, which is as many as it can hold. */
export const BLOCKS_PER_MULTIPROCESSOR = 8;

const powerOfTwoFrom = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(count, 1)));
const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

const runsAlong = ({ strides }: Stream, axis: Axis): boolean => Math.abs(strides.get(axis) ?? 0) === 1;
const isNear = ({ strides, elementSize }: Stream, axis: Axis): boolean =>
  Math.abs(strides.get(axis) ?? 0) * elementSize < SECTOR_BYTES;

/** How many elements a thread takes at once. More keeps more loads in flight, and makes more code to compile. */
function lanesFor(work: number): number {
  return work <= 40 ? 8 : work <= 256 ? 4 : work <= 640 ? 2 : 1;
}

function walkOf(axes: readonly Axis[], widths: readonly number[], more: Partial<Walk>): Walk {
  const counts = axes.map((axis, index) => Math.ceil(axis.extent / widths[index]));
  if (more.tiled)
    counts.push(...counts.splice(-2).map((count, index) => Math.ceil(count / TILE[index])), ...TILE);
  return { axes, widths, counts, tiled: false, threads: BLOCK, repeats: 1, ragged: false, ...more };
}

class Scheduler {
  readonly #survey: Survey;
  readonly #group: Group;
  readonly #multiprocessors: number;
  /** The streams that decide the order and the vectors. */
  readonly #main: readonly Stream[];
  readonly #lanes: number;
  readonly #mayBeRagged: boolean;

  constructor(survey: Survey, group: Group, multiprocessors: number) {
    const { streams, kept, reduced } = survey;
    const most = Math.max(0, ...streams.map((stream) => stream.bytes / stream.elementSize));
    this.#survey = survey;
    this.#group = group;
    this.#multiprocessors = multiprocessors;
    this.#main = streams.filter((stream) =>
      reduced.length > 0
        ? reduced.some((axis) => stream.strides.has(axis))
        : 4 * (stream.bytes / stream.elementSize) >= most,
    );
    this.#lanes = lanesFor(survey.work);
    this.#mayBeRagged = kept.length + reduced.length === 1 && survey.isStraight;
  }

  /** About the bytes that memory moves for each thread, if neighbouring threads differ along this axis. */
  #costOf(axis: Axis): number {
    return this.#main.reduce(
      (sum, { strides, elementSize }) =>
        sum + Math.min(Math.abs(strides.get(axis) ?? 0) * elementSize, SECTOR_BYTES),
      0,
    );
  }

  #ordered(axes: readonly Axis[]): Axis[] {
    return axes.toSorted((a, b) => this.#costOf(b) - this.#costOf(a));
  }

  /** The widest chunk along the axis that the streams can move in vectors, and whether it may be ragged. */
  #widthAlong(axis: Axis | undefined, streams = this.#main): [width: number, ragged: boolean] {
    if (axis === undefined) return [1, false];
    const sizes = streams.filter(({ strides }) => strides.has(axis)).map(({ elementSize }) => elementSize);
    const widest = Math.min(sizes.length > 0 ? VECTOR_BYTES / Math.max(...sizes) : 4, this.#lanes);
    for (let width = widest; width > 1; width /= 2) {
      if (this.#mayBeRagged && this.#survey.streams.every((stream) => stream.fills(axis, width)))
        return [width, true];
      if (axis.extent % width === 0 && streams.every((stream) => stream.fills(axis, width)))
        return [width, false];
    }
    return [1, false];
  }

  /** For streams that run along different long axes, as in a transpose. */
  #tiled(axes: readonly Axis[]): Chunks | undefined {
    const last = axes.at(-1) as Axis;
    const crossing = this.#main.filter((stream) => !isNear(stream, last));
    const other = axes.find((axis) => crossing.some((stream) => runsAlong(stream, axis)));
    if (other === undefined || other.extent < TILE[1] || last.extent < TILE[1]) return undefined;
    const [across] = this.#widthAlong(other, crossing);
    const [along] = this.#widthAlong(
      last,
      this.#main.filter((stream) => isNear(stream, last)),
    );
    const widths = axes.map(() => 1);
    if (across * along <= 2 * this.#lanes) widths.splice(-2, 2, across, along);
    return {
      axes: [...axes.filter((axis) => axis !== other && axis !== last), other, last],
      widths,
      tiled: true,
    };
  }

  /** For a stream that runs along a short axis, which is not the last. */
  #withShortAxis(axes: readonly Axis[]): Chunks | undefined {
    const last = axes.at(-1) as Axis;
    const short = axes.find(
      (axis) =>
        axis !== last &&
        axis.extent < TILE[1] &&
        this.#main.some((stream) => runsAlong(stream, axis) && stream.strides.has(last)),
    );
    if (short === undefined || this.#lanes === 1) return undefined;
    // The cache gathers scattered reads, but each scattered write goes to memory by itself.
    if (this.#main.some((stream) => stream.isWritten && runsAlong(stream, short)))
      return this.#alongLast([...axes.filter((axis) => axis !== short), short]);
    // A thread reads the whole of it at once, so that memory is not passed over again for each place on it.
    const [along] = this.#widthAlong(
      last,
      this.#main.filter((stream) => !runsAlong(stream, short)),
    );
    const most = Math.max((2 * this.#lanes) / powerOfTwoFrom(short.extent), 1);
    const widths = axes.map((axis) =>
      axis === short ? short.extent : axis === last ? clamp(along, 1, most) : 1,
    );
    return { axes, widths };
  }

  #alongLast(axes: readonly Axis[]): Chunks {
    const last = axes.at(-1);
    const [width, ragged] = this.#widthAlong(last);
    return { axes, widths: axes.map((axis) => (axis === last ? width : 1)), ragged };
  }

  elementwise(): Schedule {
    const kept = this.#ordered(this.#survey.kept);
    const { axes, widths, ...more } = this.#tiled(kept) ?? this.#withShortAxis(kept) ?? this.#alongLast(kept);
    const width = product(widths);
    const repeats = axes.length === 0 ? 1 : clamp(Math.floor(this.#lanes / width), 1, width === 1 ? 4 : 2);
    const rows = walkOf(axes, widths, { ...more, repeats });
    return { rows, within: undefined, acrossRows: true, loops: false, splits: 1 };
  }

  reduction(): Schedule {
    const { domain, members } = this.#group;
    const [kept, reduced] = [this.#ordered(this.#survey.kept), this.#ordered(this.#survey.reduced)];
    const [fastKept, fastReduced] = [kept.at(-1), reduced.at(-1) as Axis];
    const acrossRows = fastKept !== undefined && this.#costOf(fastKept) < this.#costOf(fastReduced);
    const hasPasses = members.some(({ node, phase }) => phase > 0 && spansRow(node, domain));

    // A short axis, such as x, y and z, stays inside a thread, which then does once what its rows have in common.
    const rowWidths = kept.map((axis): number =>
      kept.length > 1 && axis !== fastKept && axis.extent <= 4 && axis.ownStride === 1 && this.#lanes > 1
        ? axis.extent
        : 1,
    );
    if (acrossRows && product(rowWidths) === 1) [rowWidths[kept.length - 1]] = this.#widthAlong(fastKept);
    const rowChunks = product(walkOf(kept, rowWidths, {}).counts);
    const lanes = Math.max(
      (this.#lanes * (this.#survey.work <= (acrossRows ? 40 : 8) ? 2 : 1)) /
        powerOfTwoFrom(product(rowWidths)),
      1,
    );

    const widths = reduced.map(() => 1);
    let ragged = false;
    // Short rows of odd length have no vectors. If a thread writes many of their elements, each warp's write fills few sectors.
    const scatters =
      hasPasses && !acrossRows && domain.length % 2 === 1 && domain.length > 5 && domain.length < 16;
    const isShort =
      kept.length > 0 &&
      domain.inner === 1 &&
      !scatters &&
      domain.length <= Math.min(acrossRows ? SHORT_AXIS : 8, lanes * 2);
    if (isShort) widths.splice(0, widths.length, ...reduced.map((axis) => axis.extent));
    else if (!acrossRows) [widths[reduced.length - 1], ragged] = this.#widthAlong(fastReduced);
    const chunks = product(walkOf(reduced, widths, {}).counts);
    let repeats = isShort ? 1 : clamp(Math.floor(lanes / product(widths)), 1, 8);

    let threads: number;
    if (isShort) threads = 1;
    else if (kept.length === 0) threads = BLOCK;
    else if (!acrossRows) {
      // A second pass is free if the row fits in the registers of a block.
      const most = Math.max(repeats, Math.min(Math.floor((2 * lanes) / product(widths)), 8));
      const fits = hasPasses && chunks <= LARGEST_BLOCK * most;
      // With few elements each, threads would spend their time on combining.
      if (fits && (chunks > BLOCK * repeats || repeats * product(widths) < 8)) repeats = most;
      if (scatters) repeats = Math.min(repeats, 4);
      threads = Math.min(powerOfTwoFrom(chunks / repeats), fits ? LARGEST_BLOCK : BLOCK);
    } else if (rowChunks >= this.#multiprocessors * 2 * BLOCK || (domain.length <= 8 && rowChunks > WARP))
      threads = 1;
    else threads = BLOCK / Math.min(powerOfTwoFrom(rowChunks), WARP);

    const loops = !isShort && (acrossRows || kept.length === 0 || chunks > threads * repeats);
    const rowRepeats = isShort ? clamp(Math.floor((2 * lanes) / domain.length), 1, 4) : 1;
    const rows = walkOf(kept, rowWidths, { threads: Math.max(BLOCK / threads, 1), repeats: rowRepeats });
    const blocks = Math.ceil(rowChunks / rows.threads);
    const room = Math.floor((this.#multiprocessors * BLOCKS_PER_MULTIPROCESSOR) / blocks);
    const splits =
      loops && !hasPasses && threads > 1 ? clamp(Math.floor(chunks / (2 * threads * repeats)), 1, room) : 1;
    return { rows, within: walkOf(reduced, widths, { threads, repeats, ragged }), acrossRows, loops, splits };
  }
}

export function schedule(survey: Survey, group: Group, multiprocessors: number): Schedule {
  const scheduler = new Scheduler(survey, group, multiprocessors);
  return survey.reduced.length === 0 ? scheduler.elementwise() : scheduler.reduction();
}
