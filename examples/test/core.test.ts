import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "@cuda-node/testing";
import sharp from "sharp";
import { expect, test } from "vitest";
import { run } from "./run-example.ts";

test.each(["saxpy", "saxpy-cpp"])("%s is right", async (name) => {
  expect(await run(`${name}.ts`)).toContain("all 1,000,000 results are right");
});

test("Monte Carlo finds the Asian option's price", async () => {
  const [, price, error] = /Geometric: +(\S+) ± (\S+), exactly 5\.6826/.exec(await run("monte-carlo.ts"));
  expect(Math.abs(price - 5.6826)).toBeLessThan(4 * error);
  expect(Number(error)).toBeLessThan(0.15);
});

test("one renderer takes two formulas", async () => {
  const [mandelbrot, ship] = (await run("fractal.ts")).split(/^.*agrees with the CPU\.\n/m);
  const rows = (picture) => picture.split("\n").slice(-26, -1);
  expect(rows(mandelbrot)).toEqual(rows(mandelbrot).toReversed());
  expect(rows(ship)).not.toEqual(rows(ship).toReversed());
});

test("the image filter paints over noise when it is given no file", async () => {
  const folder = scratchFolder();
  const [, output] = /CPU: (.*)/.exec(await run("image-filter.ts", [], { TMPDIR: folder, TEMP: folder }));
  // The noise has a deviation of 60.
  expect((await sharp(output).stats()).channels[0].stdev).toBeLessThan(30);
});

test("the image filter keeps a grey picture's edge, and replaces no file", async () => {
  const folder = scratchFolder("peintures é ");
  const [input, output] = [join(folder, "edge.png"), join(folder, "painted.png")];
  const grey = Buffer.from(Array.from({ length: 21 * 9 }, (_, i) => (i % 21 < 10 ? 30 : 200)));
  await sharp(grey, { raw: { width: 21, height: 9, channels: 1 } })
    .toColourspace("b-w")
    .toFile(input);

  await run("image-filter.ts", [input, output]);
  expect(await sharp(output).metadata()).toMatchObject({ format: "png", width: 21, height: 9 });
  expect(await sharp(output).extractChannel("green").raw().toBuffer()).toEqual(grey);
  await expect(run("image-filter.ts", [input, input])).rejects.toThrow("file already exists");
});

test("the precompiled library runs with no toolkit installed", async () => {
  const folder = scratchFolder();
  const file = join(folder, "eight values");
  writeFileSync(file, Buffer.alloc(80_000, "abcdefgh"));
  expect(await run("kernel-library/main.ts", [file], { CUDA_NODE_HOME: folder })).toMatch(
    /^80000 bytes.* 3\.000 bits/,
  );
});

test("the precompiled library is what its source compiles to", () => {
  const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
  const fresh = join(scratchFolder(), "fresh.ts");
  const args = ["compile", "kernel-library/histogram.ts", "--arch", "compute_75", "-o", fresh];
  execFileSync(process.execPath, [path("node_modules/cuda-node/dist/cli/main.js"), ...args], {
    env: { ...process.env, CUDA_NODE_MAJOR: "12" },
    cwd: path(""),
    stdio: "pipe",
  });
  const code = (file) => readFileSync(file, "utf8").replace(/^\/\/.*\n/gm, "");
  expect(code(path("kernel-library/histogram.generated.ts"))).toBe(code(fresh));
});

test("the array program finds the planted row", async () => {
  expect(await run("arrays.ts")).toMatch(/Row 1234 of [\d,]+ is the oddest.*\nNDArray<f32> \[3, 4\]/);
});

test.each(["slow", "fixed"])("profiling/%s fits the line", async (name) => {
  expect(await run(`profiling/${name}.ts`)).toContain("y = 3.00 x + 2.00");
});
