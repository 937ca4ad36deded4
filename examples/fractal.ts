// One renderer takes each formula as a helper, which is written into its loop, so a plug-in costs no call.
// The same functions run on the CPU, and give the same picture.
import assert from "node:assert/strict";
import { pointer } from "cuda-node";
import { deviceFunction, kernel } from "cuda-node/kernels";
import { chooseDevice } from "./choose-device.ts";

const [WIDTH, HEIGHT, LIMIT] = [78, 25, 200];

const FORMULAS: Record<string, (x: number, y: number) => [number, number]> = {
  "Mandelbrot set": (x, y) => [x * x - y * y, 2 * x * y],
  "Burning ship": (x, y) => [x * x - y * y, Math.abs(2 * x * y)],
};

const { gpu } = chooseDevice();
using counts = gpu.alloc("i32", WIDTH * HEIGHT);

for (const [name, advance] of Object.entries(FORMULAS)) {
  const turnsAt = deviceFunction(
    (column: number, row: number) => {
      const [cx, cy] = [(3.5 * column) / WIDTH - 2.25, (2.8 * row) / (HEIGHT - 1) - 1.4];
      let [x, y, count] = [0, 0, 0];
      for (; count < LIMIT && x * x + y * y <= 4; count++) {
        const z = advance(x, y);
        [x, y] = [z[0] + cx, z[1] + cy];
      }
      return count;
    },
    { uses: () => ({ WIDTH, HEIGHT, LIMIT, advance }) },
  );
  using render = await kernel(
    [pointer("i32")],
    (t, out) => {
      const { x, y } = t.index;
      if (x < WIDTH && y < HEIGHT) out[y * WIDTH + x] = turnsAt(x, y);
    },
    { uses: () => ({ WIDTH, HEIGHT, turnsAt }) },
  ).load(gpu);
  render.launch({ threads: [WIDTH, HEIGHT] }, counts);
  const picture = await counts.read();

  assert.deepEqual(
    picture,
    picture.map((_, at) => turnsAt(at % WIDTH, Math.floor(at / WIDTH))),
  );
  const shades = Array.from(picture, (count) => (count === LIMIT ? "@" : (" .:-=+*"[count >> 2] ?? "#")));
  for (let row = 0; row < HEIGHT; row++) console.log(shades.slice(row * WIDTH, (row + 1) * WIDTH).join(""));
  console.log(`${name} on ${gpu.name}: every point agrees with the CPU.`);
}
