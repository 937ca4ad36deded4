import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { afterEach, expect, test, vi } from "vitest";
import { compile, compileSync, link } from "../../src/index.ts";

const storing = (value) => `__global__ void k(int* x) { *x = ${value}; }`;
const arch = "compute_80";

afterEach(() => vi.unstubAllEnvs());

async function isHit(source, cache) {
  const heard = [];
  const listener = (message) => heard.push(message);
  subscribe("cuda-node:compile", listener);
  await compile(source, { arch, cache }).finally(() => unsubscribe("cuda-node:compile", listener));
  return heard[0].cached;
}

test("a cache of the user's own takes the place of core's, in memory and on disk", async () => {
  const folder = join(scratchFolder(), "unused");
  vi.stubEnv("CUDA_NODE_CACHE", folder);
  const cache = new Map();
  expect([await isHit(storing(1), cache), await isHit(storing(1), cache)]).toEqual([false, true]);
  expect([...cache.keys()]).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
  expect(compileSync(storing(1), { arch, cache }).kernels[0].parameters).toEqual(["int*"]);
  cache.clear();
  expect(await isHit(storing(1), cache)).toBe(false);
  expect(existsSync(folder)).toBe(false);
  vi.stubEnv("CUDA_NODE_CACHE", "off");
  expect(await isHit(storing(1), cache)).toBe(true);
});

test("it may answer later, but not to a blocking call", async () => {
  const entries = new Map();
  const cache = {
    get: async (key) => entries.get(key) ?? null,
    set: (key, entry) => new Promise((resolve) => setTimeout(() => resolve(entries.set(key, entry)), 20)),
  };
  expect([await isHit(storing(2), cache), await isHit(storing(2), cache)]).toEqual([false, true]);
  expect(() => compileSync(storing(2), { arch, cache })).toThrow("a blocking call cannot wait");
});

test("an entry that is damaged, or another key's, is a miss and is replaced", async () => {
  const cache = new Map();
  await isHit(storing(3), cache);
  await isHit(storing(4), cache);
  const [[first, entry], [second]] = cache;
  cache.set(second, entry.slice());
  entry[entry.length - 9] ^= 1;
  for (const expected of [false, true])
    expect([await isHit(storing(3), cache), await isHit(storing(4), cache)]).toEqual([expected, expected]);
  expect([...cache.keys()]).toEqual([first, second]);
});

test("code does not change with the bytes that it came from", async () => {
  const cache = new Map();
  const before = (await compile(storing(5), { arch, cache })).bytes();
  const hit = await compile(storing(5), { arch, cache });
  for (const entry of cache.values()) entry.fill(0);
  expect(hit.bytes()).toEqual(before);
});

test("links use it too", async () => {
  const cache = new Map();
  await link([await compile(storing(6), { arch: "sm_80", relocatable: true })], { cache });
  expect(cache.size).toBe(1);
});

test("its failures are the caller's to see", async () => {
  const set = () => Promise.reject(new Error("full"));
  await expect(compile(storing(7), { arch, cache: { get() {}, set } })).rejects.toThrow("full");
  await expect(compile(storing(7), { arch, cache: { get: () => "text", set } })).rejects.toThrow(
    "Uint8Array",
  );
  await expect(compile(storing(7), { arch, cache: { set } })).rejects.toThrow("get and set");
});
