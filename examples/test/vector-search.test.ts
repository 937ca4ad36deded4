import { once } from "node:events";
import { createInterface } from "node:readline";
import { describeWith, gpu } from "@cuda-node/testing";
import { Device } from "cuda-node";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../vector-search/service.ts";
import { VectorIndex } from "../vector-search/vector-index.ts";
import { start } from "./run-example.ts";

// Points on a circle, so the nearest to one are its neighbours. The last chunk has only three.
const ROWS = 4099;
const point = (id) => [Math.cos((2 * Math.PI * id) / ROWS), Math.sin((2 * Math.PI * id) / ROWS)];

let index: VectorIndex;
beforeAll(async () => {
  const points = Array.from({ length: ROWS }, (_, id) => point(id));
  index = await VectorIndex.create(Device.get(), Float32Array.from(points.flat()), 2);
});
afterAll(() => index[Symbol.dispose]());

async function post(url, body) {
  const response = await fetch(url, {
    method: "POST",
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

/** The index, with each search held until `hold` resolves. */
const heldBy = (hold) => ({
  width: 2,
  search: (vector, k, signal) => hold(signal).then(() => index.search(vector, k, signal)),
});

test("the service checks itself, serves, and stops on SIGTERM", async () => {
  const child = start("vector-search/main.ts", ["0"]);
  const exited = once(child, "exit");
  const lines = [];
  for await (const line of createInterface(child.stdout)) {
    lines.push(line);
    const [, width, url] = /(\d+) numbers.* (http:\/\/127\.0\.0\.1:\S+)/.exec(line) ?? [];
    if (url === undefined) continue;
    expect((await post(url, { vector: new Array(Number(width)).fill(1) })).matches).toHaveLength(10);
    child.kill("SIGTERM");
  }
  expect([lines[0], lines.at(-1)]).toEqual([expect.stringContaining("agree with the CPU"), "Stopped."]);
  expect(await exited).toEqual([0, null]);
});

test("matches from several chunks are merged, after a search that was aborted", async () => {
  const controller = new AbortController();
  const aborted = index.search(point(100), 5, controller.signal);
  controller.abort();
  await expect(aborted).rejects.toMatchObject({ name: "AbortError" });
  expect((await index.search(point(4098.3), 5)).map(({ id }) => id)).toEqual([4098, 0, 4097, 1, 4096]);
});

test("searches that share a stream each get their own answer", async () => {
  const ids = [5, 1024, 2047, 3000, 4097];
  const found = await Promise.all(ids.map((id) => index.search(point(id), 1)));
  expect(found.map(([{ id }]) => id)).toEqual(ids);
});

test("an index with fewer than k vectors gives them all", async () => {
  using small = await VectorIndex.create(Device.get(), Float32Array.of(1, 0, -1, 0, 0, 1), 2);
  expect(await small.search([3, 4], 5)).toEqual([
    { id: 2, score: expect.closeTo(0.8) },
    { id: 0, score: expect.closeTo(0.6) },
    { id: 1, score: expect.closeTo(-0.6) },
  ]);
});

test("a vector with no direction is never a match, and a search that cannot be made is refused", async () => {
  using small = await VectorIndex.create(Device.get(), Float32Array.of(Number.NaN, Number.NaN, 0, 1), 2);
  expect(await small.search([0, 2], 2)).toEqual([{ id: 1, score: 1 }]);
  await expect(small.search([0, 1, 2], 1)).rejects.toThrow("2 numbers");
  await expect(small.search([0, 1], 513)).rejects.toThrow("at most 512");
});

describeWith(gpu, "with more picks than a block holds", () => {
  test("a third pass merges them", async () => {
    const ids = (await index.search(point(2000), 301)).map(({ id }) => id);
    expect(ids.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 301 }, (_, i) => 1850 + i));
  });
});

test("a bad request is told what was wanted", async () => {
  const { url, stop } = await serve(index);
  onTestFinished(stop);
  for (const body of ["{", "null", { vector: [1] }, { vector: [1, "2"] }, { vector: [0, 0] }]) {
    expect(await post(url, body)).toEqual({ status: 400, error: expect.stringContaining("2 numbers") });
  }
  expect(await post(url, { vector: [1, 0], k: 101 })).toEqual({
    status: 400,
    error: expect.stringContaining("1 to 100"),
  });
  expect((await post(url, " ".repeat(70_000))).status).toBe(413);
  expect((await fetch(url)).status).toBe(404);
});

test("a slow search gets a 504", async () => {
  const { url, stop } = await serve(
    heldBy((signal) => once(signal, "abort")),
    { timeout: 20 },
  );
  onTestFinished(stop);
  expect(await post(url, { vector: [1, 0] })).toEqual({ status: 504, error: "The search took over 20 ms." });
});

test("stopping answers the request that is under way", async () => {
  const releases = [];
  const held = heldBy(() => new Promise((release) => releases.push(release)));
  const { url, stop } = await serve(held, { timeout: 50_000 });
  const answer = post(url, { vector: point(7), k: 1 });
  await vi.waitFor(() => expect(releases).toHaveLength(1), 10_000);
  const stopped = stop();
  releases[0]();
  expect(await answer).toMatchObject({ status: 200, matches: [{ id: 7 }] });
  await stopped;
});
