// Kernels with all that tools rewrite: imports, constants, inner functions, and statements that a minifier makes expressions of.
import { Device, pointer } from "@cuda-node/core";
import { kernel, type Memory, type Thread } from "@cuda-node/kernels";
import * as helpers from "./helpers.ts";
import halve, { amplify, clamp, Pair, peek, SETTINGS, WEIGHTS as TAPS } from "./helpers.ts";

const SIZE = 8;
const TYPE = "f32";
export const OFFSET = -3;
const square = (v: number): number => v * v;

const signature = [pointer("f32", { const: true }), pointer("f64")] as const;

const smooth = kernel(
  signature,
  (t, x, out) => {
    const tile = t.shared(TYPE, SIZE);
    const i = t.index.x;
    tile[i] = x[i];
    t.syncThreads();
    let sum = 0;
    for (let k = 0; k < TAPS.length; k++) sum += TAPS[k] * tile[clamp(i + k - 1, 0, SIZE - 1)];
    if (SETTINGS.isOn) out[i] = amplify(sum) + halve(square(i)) + OFFSET * helpers.GAIN;
  },
  { uses: () => ({ SIZE, TYPE, OFFSET, TAPS, SETTINGS, clamp, amplify, halve, square, gain: helpers.GAIN }) },
);

const inner = kernel(
  signature,
  (t, x, out) => {
    const i = t.index.x;
    const twice = (v: number) => 2 * v;
    const once = (from: typeof x, at: number, by = 1e3) => {
      const value = from[at];
      return value > 4 ? value * by : value + at;
    };
    function steps(start: number): number {
      let count = 0;
      while (true) {
        if (start === 1) break;
        if (start % 2 === 0) start /= 2;
        else start = 3 * start + 1;
        count++;
      }
      return count;
    }
    function pair(a: number, b: number) {
      const length = 2;
      const own = both(a, b);
      own[1] += length;
      return own[0] * own[1];
    }
    function both(a: number, b: number) {
      return [a, b];
    }
    const pairs = t.local(Pair, 2);
    pairs[1] = { key: twice(i), value: twice(once(x, i)) };
    const { key, value } = pairs[1];
    out[i] = key + value + steps(i + 1) + pair(i, key) + t.reduce(i, (a, b) => Math.max(a, b));
  },
  { uses: () => ({ Pair }) },
);

function statements(t: Thread, x: { readonly [index: number]: number }, out: Memory<"f64">): void {
  const i = t.index.x;
  if (i >= out.length) return;
  let total = 0;
  let start = -1;
  let isOdd = false;
  let chosen: number;
  if (i % 2 === 1) isOdd = true;
  if (isOdd) chosen = 100000;
  else chosen = 0.5;
  if (i > 2) start = 2;
  for (; start < 4; start++) if (start >= 0) total += Math.floor(x[start]);
  rows: for (let row = 0; row < 4; row++) {
    for (let column = 0; column < 4; column++) {
      if (column > row) continue rows;
      if (row + column === i) break rows;
      total++;
    }
  }
  switch (i & 3) {
    case 0:
      total += Number(BigInt(SETTINGS.limit * i) & SETTINGS.mask);
      break;
    case 1: {
      const box = { at: i };
      box.at *= 3;
      total -= box.at;
      break;
    }
    default:
      if (!isOdd && total !== Number.POSITIVE_INFINITY) return;
  }
  if (total < Infinity) out[i] = total + chosen;
}

const sides = kernel(signature, (t, x, out) => {
  const i = t.index.x;
  const ends = (m: ArrayLike<number>) => m[0] + m[m.length - 1];
  const grow = (box: { size: number }) => (box.size *= 10);
  const [bytes, small, large] = [t.local("u8", 2), { size: 1 }, { size: 2 }];
  bytes[1] = i;
  if (i < 4) grow(small);
  else grow(large);
  out[i] =
    (i & 1 ? ends(x) : ends(bytes)) +
    (i > 5 ? Number(i > 6) : Number(100n)) +
    small.size * large.size * small.size;
});

const stray = kernel(
  signature,
  (t, x, out) => {
    const i: number = t.index.x;
    function scaled(v: number): number {
      return v * 2;
    }
    const value = { first: scaled(TAPS[0]), second: halve(x[i]), i };

    out[i + 1] = (value.first + value.second) as number; // the kernel's access
    if (value.i > 99) out[0] = TAPS[1] + OFFSET;
  },
  { uses: () => ({ TAPS, halve, OFFSET }) },
);

const peeking = kernel(
  signature,
  (t, x, out) => {
    out[t.index.x] = peek(x, t.index.x);
  },
  {
    uses: () => ({ peek }),
  },
);

const refused = kernel(signature, (t, x, out) => {
  type Index = number;
  const i: Index = t.index.x;
  out[i] = x[i] * Math.random(); // the refusal
});

export function results(): Record<string, unknown> {
  const gpu = Device.get();
  const plain = kernel(signature, statements, { uses: () => ({ SETTINGS }) });
  const all = Object.entries({ smooth, inner, plain, sides, stray, peeking, refused }).map(
    ([name, definition]) => {
      const [x, out] = [gpu.from(Float32Array.of(1, 2, 4, 8, 16, 32, 3, 5)), gpu.zeros("f64", SIZE)];
      try {
        definition.loadSync(gpu).launch({ grid: 1, block: SIZE }, x, out);
        return [name, [...out.readSync()]];
      } catch (error) {
        return [name, (error as Error).message];
      }
    },
  );
  return Object.fromEntries(all);
}

console.log(`results: ${JSON.stringify(results())}`);
