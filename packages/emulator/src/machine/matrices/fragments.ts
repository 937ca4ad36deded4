// How the registers of a warp hold a matrix.
import { WARP_SIZE } from "../layout.ts";

export interface Shape {
  readonly m: number;
  readonly n: number;
  readonly k: number;
}

/** `c` stands for the result too. */
export type Role = "a" | "b" | "c";

export interface Fragment {
  readonly type: string;
  readonly bits: number;
  readonly rows: number;
  readonly columns: number;
  /** The elements that each lane holds, and the 32-bit words that they take. */
  readonly count: number;
  readonly words: number;
  /** For element `i` of a lane, at `lane * count + i`: its index in the matrix, row by row. */
  readonly places: Int16Array;
}

type Place = (group: number, member: number, element: number) => readonly [row: number, column: number];

export function elementBits(type: string): number {
  return /^e\dm\d$/.test(type) ? 8 : Number(/\d+/.exec(type)?.[0]);
}

/**
 * Lanes work in eight groups of four. A group holds a line of a tile, and each member a `run` of elements along
 * it. A lane's next runs are in the tiles that follow in the `order` given, each as a step in tiles.
 */
function tiled(run: number, order: readonly (readonly [across: number, along: number])[]): Place {
  return (group, member, element) => {
    const [across, along] = order[Math.floor(element / run) % order.length];
    return [8 * across + group, run * (4 * along + member) + (element % run)];
  };
}

/** Tiles in pairs across the lines, then along them, and then the next pair across. */
function inPairs(across: number, along: number, pair: number): [number, number][] {
  return Array.from({ length: across * along }, (_, at) => [
    (at % pair) + pair * Math.floor(at / (pair * along)),
    Math.floor(at / pair) % along,
  ]);
}

function transposed(place: Place): Place {
  return (...values) => {
    const [row, column] = place(...values);
    return [column, row];
  };
}

function placeOf(role: Role, { m, n, k }: Shape, bits: number): Place {
  const run = role === "c" ? 2 : Math.max(1, 32 / bits);
  const along = k / (4 * run);
  // A product that is wider than it is tall is worked out as its transpose.
  const isTurned = n > m;
  if (role === "a") return tiled(run, inPairs(m / 8, along, Math.min(2, m / 8)));
  if (role === "b") return transposed(tiled(run, inPairs(n / 8, along, isTurned ? 2 : 1)));
  if (isTurned) return transposed(tiled(run, inPairs(n / 8, m / 8, 2)));
  return tiled(run, inPairs(m / 8, n / 8, Math.min(2, m / 8)));
}

const known = new Map<string, Fragment>();

/** `wmma` gives every lane 16 halves of `a` and of `b`, and so `repeats` them. */
export function fragmentOf(role: Role, shape: Shape, type: string, repeats: boolean): Fragment {
  const key = [role, shape.m, shape.n, shape.k, type, repeats].join();
  const fragment = known.get(key) ?? newFragment(role, shape, type, repeats);
  known.set(key, fragment);
  return fragment;
}

function newFragment(role: Role, shape: Shape, type: string, repeats: boolean): Fragment {
  const bits = elementBits(type);
  const rows = role === "b" ? shape.k : shape.m;
  const columns = role === "a" ? shape.k : shape.n;
  const count = repeats && type === "f16" && role !== "c" ? 16 : (rows * columns) / WARP_SIZE;
  const place = placeOf(role, shape, bits);
  const places = Int16Array.from({ length: WARP_SIZE * count }, (_, at) => {
    const lane = Math.floor(at / count);
    const [row, column] = place(lane >> 2, lane & 3, at % count);
    return row * columns + column;
  });
  return { type, bits, rows, columns, count, words: (count * bits) / 32, places };
}
