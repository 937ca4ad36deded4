// An oil-paint (Kuwahara) filter: sharp decodes, the GPU filters, and sharp writes a PNG.
// Usage: image-filter.ts [input] [output.png]. Without an input it paints over noise.
import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { chooseDevice } from "./choose-device.ts";

const RADIUS = 3;
const [input, output = join(mkdtempSync(join(tmpdir(), "painted-")), "painted.png")] = process.argv.slice(2);
const { gpu, emulated } = chooseDevice();

// Each pixel takes the mean colour of the calmest of the four squares that have it as a corner.
using module = await gpu.compile(`
  __global__ void paint(const uchar4* in, uchar4* out, int width, int height, int radius) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    int count = (radius + 1) * (radius + 1), calmest = 0x7fffffff;
    for (int square = 0; square < 4; square++) {
      int left = x - square % 2 * radius, top = y - square / 2 * radius;
      int r = 0, g = 0, b = 0, squares = 0;
      for (int row = top; row <= top + radius; row++) {
        for (int column = left; column <= left + radius; column++) {
          uchar4 p = in[min(max(row, 0), height - 1) * width + min(max(column, 0), width - 1)];
          r += p.x, g += p.y, b += p.z;
          squares += p.x * p.x + p.y * p.y + p.z * p.z;
        }
      }
      int spread = count * squares - r * r - g * g - b * b;
      if (spread < calmest) {
        calmest = spread;
        out[y * width + x] = make_uchar4(r / count, g / count, b / count, in[y * width + x].w);
      }
    }
  }`);

const image = input === undefined ? noise(emulated ? 60 : 1500) : sharp(input).autoOrient();
const { data, info } = await image.toColourspace("srgb").ensureAlpha().raw().toUint8Array();
const { width, height } = info;

using pixels = gpu.from(data);
using painted = gpu.alloc("u8x4", width * height);
module.kernels.paint.launch({ threads: [width, height] }, pixels, painted, width, height, RADIUS);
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
  const clamp = (value: number, size: number) => Math.min(Math.max(value, 0), size - 1);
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
