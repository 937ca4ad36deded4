// `tex` and `tld4`, with the fixed-point arithmetic of an H100's texture unit.
import { F16, F32, Rounding, roundTo, unpack } from "../arithmetic/rounding.ts";
import type { AccessSite } from "../memory-access.ts";
import type { Thread } from "../thread.ts";
import { faceOf, overEdge } from "./cube.ts";
import { clamp, objectAt, reachTexel } from "./texels.ts";
import type { AddressMode, Sampling, Texels } from "./texture.ts";

/** One instruction. Its site reads a byte, since only the texture knows the size of a texel. */
export interface Fetch {
  readonly site: AccessSite;
  /** How many coordinates it takes, besides a layer. */
  readonly rank: number;
  readonly isCube: boolean;
  /** Whether they are the indices of a texel. */
  readonly isIndexed: boolean;
  readonly level: "base" | "level" | "grad";
  /** The channel that it gathers from four texels, if it does. */
  readonly gathers: number | undefined;
}

/** What a fetch is given, at these places. A slope has a number for each coordinate. */
export const given = new Float64Array(11);
export const Given = { POINT: 0, LAYER: 3, LEVEL: 4, SLOPES: 5 } as const;
/** The four words that it gives. */
export const fetched = new Int32Array(4);
const fetchedFloats = new Float32Array(fetched.buffer);

/** Weights are multiples of 1/256, and normalized coordinates of 2^-21. */
const ONE = 256;
const COORDINATE_SCALE = 2 ** 21;
/** Makes a tie round away from zero. */
const PAST_TIE = 1 + 2 ** -45;

const RANGES: Readonly<Record<string, number | undefined>> = { u8: 255, s8: 127, u16: 65535, s16: 32767 };

/** Where on one level a fetch looks. The slice is a layer or a face, unless the point has three coordinates. */
interface Look {
  readonly fetch: Fetch;
  readonly thread: Thread;
  readonly sampling: Sampling;
  readonly texels: Texels;
  readonly slice: number;
}

export function sample(fetch: Fetch, thread: Thread, handle: number): void {
  const { levels, sampling } = objectAt(thread.block.launch.objects?.textures, handle, "texture", fetch.site);
  const [base] = levels;
  const faces = fetch.isCube ? 6 : 1;
  let point = [...given.subarray(0, fetch.rank)].map((each) => each || 0);
  let slice = faces * clamp(given[Given.LAYER], 0, Math.floor(base.depth / faces) - 1);
  // A line is the edge of a plane, so a blend takes half of what lies above it.
  if (fetch.rank === 1) point.push(0);
  else if (fetch.isCube) {
    const [face, ...place] = faceOf(point[0], point[1], point[2]);
    point = place.map((each) => each || 0);
    slice += face;
  }
  const lookAt = (level: number): Look => ({ fetch, thread, sampling, texels: levels[level], slice });
  const sum = [0, 0, 0, 0];
  let blends = false;
  if (fetch.isIndexed) addTexel(lookAt(0), point, 1, sum);
  else if (fetch.gathers !== undefined) gather(lookAt(0), point, fetch.gathers, sum);
  else {
    const { level, steps, step } = footprintOf(fetch, sampling, base, levels.length);
    const lower = Math.floor(sampling.blendsLevels ? level : level + 0.5);
    const share = sampling.blendsLevels ? Math.floor((level - lower) * ONE) : 0;
    blends = sampling.filters || share > 0;
    for (let at = 0; at < steps; at++) {
      const moved = point.map((each, axis) => each + (step[axis] ?? 0) * ((at + 0.5) / steps - 0.5));
      addPoint(lookAt(lower), moved, ONE - share, 1 / steps, sum);
      if (share > 0) addPoint(lookAt(lower + 1), moved, share, 1 / steps, sum);
    }
  }
  const least = base.channel[0] === "s" ? -1 : Number.NEGATIVE_INFINITY;
  for (const [at, value] of sum.entries()) {
    if (sampling.asIntegers) fetched[at] = value;
    else fetchedFloats[at] = Math.max(least, blends ? rounded(value, base, sampling) : value);
  }
}

/** The level of detail, and for anisotropic filtering the line that so many samples are spread along. */
function footprintOf(fetch: Fetch, sampling: Sampling, base: Texels, levels: number) {
  let [level, steps, step]: [number, number, number[]] = [
    fetch.level === "level" ? given[Given.LEVEL] : 0,
    1,
    [],
  ];
  if (fetch.level === "grad") {
    const slopes = [0, 3].map((first) => [
      ...given.subarray(Given.SLOPES + first, Given.SLOPES + first + fetch.rank),
    ]);
    const across = fetch.isCube ? 2 * Math.max(...given.subarray(0, 3).map(Math.abs)) : 1;
    const sizeOf = (axis: number) => sizeAlong(base, fetch.isCube ? 0 : axis) / across;
    const lengths = slopes.map((slope) => Math.hypot(...slope.map((each, axis) => each * sizeOf(axis))));
    const [minor, major] = [Math.min(...lengths), Math.max(...lengths)];
    const ratio = fetch.rank === 2 ? clamp(major / minor || 1, 1, sampling.anisotropy) : 1;
    level = Math.log2(major / ratio) + sampling.bias;
    if (sampling.filters && ratio > 1) [steps, step] = [Math.ceil(ratio), slopes[lengths.indexOf(major)]];
  } else if (fetch.level === "level") level += sampling.bias;
  return { level: clamp(clamp(level || 0, ...sampling.levelRange), 0, levels - 1), steps, step };
}

function sizeAlong({ width, height, depth }: Texels, axis: number): number {
  return axis === 0 ? width : axis === 1 ? height : depth;
}

/** In texels. */
function scaled({ sampling, texels }: Look, point: readonly number[]): number[] {
  return point.map((each, axis) => {
    const bounded = clamp(each, -(2 ** 30), 2 ** 30);
    if (!sampling.normalizedCoordinates) return bounded;
    return (Math.floor(bounded * COORDINATE_SCALE) / COORDINATE_SCALE) * sizeAlong(texels, axis);
  });
}

/** The first of the texels round a point, and the weight of the second along each axis. */
function cornerOf(look: Look, point: readonly number[]): { first: number[]; weights: number[] } {
  const { fetch, sampling, texels } = look;
  const fixed = scaled(look, point).map((each, axis) => {
    const exact = Math.floor((each - 0.5) * ONE + 0.5);
    const isClamped = sampling.addressModes[axis] === "clamp" && !fetch.isCube && fetch.gathers === undefined;
    return isClamped ? clamp(exact, 0, (sizeAlong(texels, axis) - 1) * ONE) : exact;
  });
  const first = fixed.map((each) => Math.floor(each / ONE));
  return { first, weights: fixed.map((each, axis) => each - first[axis] * ONE) };
}

/** The level has a `share` of the blend, in 256ths. */
function addPoint(look: Look, point: readonly number[], share: number, weight: number, sum: number[]): void {
  if (!look.sampling.filters) {
    addTexel(look, scaled(look, point).map(Math.floor), (weight * share) / ONE, sum);
    return;
  }
  const { first, weights } = cornerOf(look, point);
  const [alongX, alongY, alongZ = 0] = weights;
  const part = (whole: number, along: number) => Math.floor((whole * along) / ONE + 0.5);
  for (let corner = 0; corner < 1 << point.length; corner++) {
    // The weight is divided by z, by x and then by y, each time to the nearest 1/256.
    let own = corner & 4 ? part(share, alongZ) : share - part(share, alongZ);
    own = corner & 1 ? part(own, alongX) : own - part(own, alongX);
    const upper = corner & 1 ? part(own, alongY) : own - part(own, ONE - alongY);
    own = corner & 2 ? upper : own - upper;
    const indices = first.map((each, axis) => each + ((corner >> axis) & 1));
    if (own > 0) addTexel(look, indices, (weight * own) / ONE, sum);
  }
}

function gather(look: Look, point: readonly number[], channel: number, into: number[]): void {
  const [x, y] = cornerOf(look, point).first;
  for (const [at, indices] of [
    [x, y + 1],
    [x + 1, y + 1],
    [x + 1, y],
    [x, y],
  ].entries()) {
    const texel = [0, 0, 0, 0];
    addTexel(look, indices, 1, texel);
    into[at] = texel[channel];
  }
}

/** An index inside the texture, or -1 for the border. */
function inside(index: number, size: number, mode: AddressMode): number {
  if (index >= 0 && index < size) return index;
  if (mode === "border") return -1;
  if (mode === "clamp") return clamp(index, 0, size - 1);
  const period = mode === "wrap" ? size : 2 * size;
  const within = index - Math.floor(index / period) * period;
  return within < size ? within : period - 1 - within;
}

function addTexel(look: Look, indices: readonly number[], weight: number, sum: number[]): void {
  const { fetch, thread, sampling, texels } = look;
  const { site } = fetch;
  const { width, channel, channels, bytes } = texels;
  const modeOf = (axis: number) => (fetch.isIndexed ? "border" : sampling.addressModes[axis]);
  let [x, y = 0, z = look.slice] = indices.map((index, axis) =>
    inside(index, sizeAlong(texels, axis), modeOf(axis)),
  );
  if (fetch.isCube && sampling.seamless && (x !== indices[0] || y !== indices[1])) {
    if (x !== indices[0] && y !== indices[1]) {
      // Only three texels meet at a corner of the cube, and the fourth is their mean.
      const [nearX, nearY] = indices.map((index) => clamp(index, 0, width - 1));
      for (const each of [
        [nearX, nearY],
        [indices[0], nearY],
        [nearX, indices[1]],
      ])
        addTexel(look, each, weight / 3, sum);
      return;
    }
    const [face, ...place] = overEdge([z % 6, (indices[0] + 0.5) / width, (indices[1] + 0.5) / width]);
    [x, y] = place.map((each) => clamp(Math.floor(each * width), 0, width - 1));
    z += face - (z % 6);
  }
  if (x < 0 || y < 0 || z < 0) {
    const border = sampling.asIntegers ? sampling.border : new Float32Array(sampling.border.buffer);
    for (let at = 0; at < channels; at++) sum[at] += weight * (fetch.isIndexed ? 0 : border[at]);
    return;
  }
  const offset = reachTexel(site, thread, texels, x * bytes, y, z);
  const range = sampling.asIntegers ? undefined : RANGES[channel];
  for (let at = 0; at < channels; at++) {
    let value = READERS[channel](site.view, offset + (at * bytes) / channels);
    if (range) value /= range;
    if (sampling.srgb && channel === "u8" && at < 3) value = toLinearLight(value);
    // A lone texel keeps the sign of its zero.
    sum[at] = weight === 1 ? value : sum[at] + weight * value;
  }
}

const READERS: Readonly<Record<Texels["channel"], (view: DataView, at: number) => number>> = {
  u8: (view, at) => view.getUint8(at),
  s8: (view, at) => view.getInt8(at),
  u16: (view, at) => view.getUint16(at, true),
  s16: (view, at) => view.getInt16(at, true),
  u32: (view, at) => view.getInt32(at, true),
  s32: (view, at) => view.getInt32(at, true),
  f16: (view, at) => unpack(F16, view.getUint16(at, true)),
  f32: (view, at) => view.getFloat32(at, true),
};

function toLinearLight(value: number): number {
  return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
}

/** A blend has the precision of its texels, and 16 bits for bytes. */
function rounded(value: number, { channel }: Texels, { srgb }: Sampling): number {
  if (channel[0] === "f" || srgb)
    return roundTo(channel === "f32" ? F32 : F16, value * PAST_TIE, Rounding.NEAREST);
  const range = channel[0] === "u" ? 65535 : 32767;
  return Math.floor(value * range + 0.5 + 2 ** -20) / range;
}
