// An oil-paint (Kuwahara) filter: sharp decodes, the GPU filters, and sharp writes a PNG.
// Usage: image-filter.ts [input] [output.png]. Without an input it paints over noise.
import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pointer } from "cuda-node";
import { kernel } from "cuda-node/kernels";
import sharp from "sharp";
import { chooseDevice } from "./choose-device.ts";

const RADIUS = 3;
const clamp = (value: number, size: number) => Math.min(Math.max(value, 0), size - 1);
const [input, output = join(mkdtempSync(join(tmpdir(), "painted-")), "painted.png")] = process.argv.slice(2);
const { gpu, emulated } = chooseDevice();

// Each pixel takes the mean colour of the calmest of the four squares that have it as a corner.
using paint = await kernel(
  [pointer("u8x4", { const: true }), pointer("u8x4"), "i32", "i32"],
  (t, from, to, width, height) => {
    const { x, y } = t.index;
    if (x >= width || y >= height) return;
    const count = (RADIUS + 1) ** 2;
    let calmest = Number.POSITIVE_INFINITY;
    for (let square = 0; square < 4; square++) {
      const [left, top] = [x - (square & 1) * RADIUS, y - (square >> 1) * RADIUS];
      let [r, g, b, squares] = [0, 0, 0, 0];
      for (let row = top; row <= top + RADIUS; row++) {
        for (let column = left; column <= left + RADIUS; column++) {
          const p = from[clamp(row, height) * width + clamp(column, width)];
          [r, g, b] = [r + p[0], g + p[1], b + p[2]];
          squares += p[0] ** 2 + p[1] ** 2 + p[2] ** 2;
        }
      }
      const spread = count * squares - r * r - g * g - b * b;
      if (spread >= calmest) continue;
      calmest = spread;
      to[y * width + x] = [r / count, g / count, b / count, from[y * width + x][3]];
    }
  },
  { uses: () => ({ RADIUS, clamp }) },
).load(gpu);

const image = input === undefined ? noise(emulated ? 60 : 1500) : sharp(input).autoOrient();
const { data, info } = await image.toColourspace("srgb").ensureAlpha().raw().toUint8Array();
const { width, height } = info;

using pixels = gpu.from(data);
using painted = gpu.alloc("u8x4", width * height);
paint.launch({ threads: [width, height] }, pixels, painted, width, height);
const encoder = sharp(await painted.read(), { raw: { width, height, channels: 4 } });
// "wx" never replaces a file, least of all the input.
writeFileSync(output, await encoder.png().toBuffer(), { flag: "wx" });

const saved = await sharp(output).raw().toBuffer();
for (let sample = 0; sample <= 2000; sample++) {
  const at = Math.round((sample / 2000) * (width * height - 1));
  const [x, y] = [at % width, Math.floor(at / width)];
  assert.deepEqual([...saved.subarray(at * 4, at * 4 + 4)], paintOnCpu(x, y), `Pixel ${x}, ${y} is wrong.`);
}
console.log(`Painted ${width}×${height} on ${gpu.name}; the sampled pixels agree with the CPU: ${output}`);

function noise(width: number) {
  const noise = { type: "gaussian", mean: 128, sigma: 60 } as const;
  return sharp({ create: { width, height: (width * 2) / 3, channels: 3, background: "black", noise } });
}

function paintOnCpu(x: number, y: number): number[] {
  const read = (x: number, y: number, channel: number) =>
    data[(clamp(y, height) * width + clamp(x, width)) * 4 + channel];
  const sum = (values: number[]) => values.reduce((a, b) => a + b);
  const steps = Array.from({ length: RADIUS + 1 }, (_, step) => step);

  const squares = [y, y - RADIUS].flatMap((top) =>
    [x, x - RADIUS].map((left) => {
      const channels = [0, 1, 2].map((c) =>
        steps.flatMap((j) => steps.map((i) => read(left + i, top + j, c))),
      );
      const means = channels.map((values) => sum(values) / values.length);
      const spread = sum(channels.flatMap((values, c) => values.map((value) => (value - means[c]) ** 2)));
      return { means, spread };
    }),
  );
  const [calmest] = squares.sort((a, b) => a.spread - b.spread);
  return [...calmest.means.map(Math.floor), read(x, y, 3)];
}
