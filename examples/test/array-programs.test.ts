import { once } from "node:events";
import sharp from "sharp";
import { expect, test } from "vitest";
import { run, start } from "./run-example.ts";

test("the query over orders agrees with a plain loop", async () => {
  expect(await run("orders.ts")).toMatch(/takings.*rows agrees\.\n$/s);
});

test("heat dies away at the exact rate", async () => {
  const [, peak, exact] = /peak is (\S+), and should be (\S+)\./.exec(await run("heat.ts")).map(Number);
  expect(peak).toBeCloseTo(exact, 2);
  expect(peak).toBeLessThan(0.95);
});

test("the blur service makes a Gaussian of a line, and refuses bad requests", {
  timeout: 180_000,
}, async () => {
  const url = String((await once(start("blur-server.ts", ["0"]).stdout, "data"))[0]).trim();
  const [width, height] = [13, 5];
  const line = Buffer.from(Array.from({ length: width * height }, (_, i) => (i % width === 2 ? 250 : 0)));
  const body = await sharp(line, { raw: { width, height, channels: 1 } })
    .png()
    .toBuffer();
  const [good, ...bad] = await Promise.all([
    fetch(`${url}?sigma=2`, { method: "POST", body }),
    fetch(`${url}?sigma=-1`, { method: "POST", body }),
    fetch(url, { method: "POST", body: "no image" }),
    fetch(url, { method: "POST", body: "" }),
  ]);
  expect([good, ...bad].map(({ status }) => status)).toEqual([200, 400, 400, 400]);
  const green = await sharp(await good.arrayBuffer())
    .extractChannel("green")
    .raw()
    .toBuffer();
  const bell = (x) => Math.round((250 * Math.exp(-((x - 2) ** 2) / 8)) / Math.sqrt(8 * Math.PI));
  expect([...green]).toEqual(Array.from(line, (_, i) => bell(i % width)));
});
