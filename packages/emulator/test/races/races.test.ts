import { describe, expect, test } from "vitest";
import { output } from "../corpus/case.ts";
import { load } from "../corpus/run-on-machine.ts";
import { compile, run, start } from "../engine/support.ts";
import { compileKernels, KERNELS, LAUNCH } from "./kernels.ts";

const ints = (length: number) => output(new Int32Array(length));
const named = (prefix: RegExp) => KERNELS.filter(({ name }) => prefix.test(name));

describe.for([
  ["NVRTC 13", 13],
  ["NVRTC 12", 12],
  ["code for Blackwell", 13, "-arch=compute_100"],
] as const)("with %s", ([, major, ...options]) => {
  const module = load(compileKernels("kernels.cu", major, ...options));
  const faultOf = (name: string) => run(module, [ints(LAUNCH.ints)], { name, ...LAUNCH }).fault?.message;
  const linesIn = (message = "") =>
    new Set(Array.from(message.matchAll(/kernels\.cu:(\d+)/g), ([, line]) => Number(line)));

  test.for(named(/^(shared|global)_/))(
    "$name is a race, of two threads at their lines",
    ({ name, lines }) => {
      const message = faultOf(name) ?? "";
      expect(message).toContain("data race");
      expect(message.includes("shared memory")).toBe(name.startsWith("shared"));
      expect(new Set(message.match(/block \(.*?\), thread \(.*?\)/g)).size).toBe(2);
      expect([...linesIn(message)]).toEqual(expect.arrayContaining(lines));
    },
  );

  test.for(named(/^unwritten_/))("$name reads what was never written", ({ name, lines }) => {
    const message = faultOf(name);
    expect(message).toContain("shared memory, which was never written");
    expect(linesIn(message)).toContain(lines[0]);
  });

  test.for(named(/^right_/))("$name raises no alarm", ({ name }) => expect(faultOf(name)).toBeUndefined());
});

test.for([[], ["-G"]])(
  "built with %j, right kernels raise no alarm when blocks overtake each other",
  (options) => {
    const module = load(compileKernels("kernels.cu", 13, ...options));
    for (const { name } of named(/^right_/)) {
      let tosses = 0;
      const { fault } = run(module, [ints(LAUNCH.ints)], { name, ...LAUNCH, yields: () => tosses++ % 3 > 0 });
      expect(fault?.message).toBeUndefined();
    }
  },
);

test("a race names both threads in three dimensions, and the place", () => {
  const module = compile(`__global__ void k(int* out) {
    if (blockIdx.x == 1 && threadIdx.y == 2 && threadIdx.z == 1) out[3] = 1;
    if (blockIdx.x == 2 && threadIdx.y == 1 && threadIdx.z == 0) out[0] = out[3];
  }`);
  expect(run(module, [ints(4)], { blocks: 3, threads: [1, 3, 2] }).fault?.message).toMatch(
    /^k: block \(2, 0, 0\), thread \(0, 1, 0\), at .*test\.cu:3: data race: no barrier or fence orders this read of offset 12 of the 16 bytes allocated at 0x\w+ with a write by block \(1, 0, 0\), thread \(0, 2, 1\), at .*test\.cu:2\.$/,
  );
});

test("a race is found when one buffer is given as both input and output", () => {
  const module = compile(`__global__ void k(int* out, const int* in) {
    int first = in[0];
    if (threadIdx.x == 1) out[0] = first + 1;
    else if (first) __trap();
  }`);
  const block = module.memory.allocate(4, { kind: "device" });
  const pointer = { role: "value", values: BigUint64Array.of(block.address) } as const;
  expect(run(module, [pointer, pointer], { threads: 2 }).fault?.message).toContain("data race");
});

test.for([
  ["a shuffle", "", 63, true],
  ["a shuffle, in the writer's own warp", "", 31, false],
  ["a barrier", "__syncthreads();", 63, false],
  ["a barrier of two warps", 'asm volatile("bar.sync 1, 64;" ::: "memory");', 63, false],
] as const)("a variable that is read, rewritten after %s, and used later", ([, between, writer, isRace]) => {
  const module = compile(`__global__ void k(int* out) {
    __shared__ int shared;
    if (threadIdx.x == 0) shared = 1;
    __syncthreads();
    int first = shared, second = __shfl_xor_sync(~0u, (int)threadIdx.x, 1);
    ${between}
    if (threadIdx.x == ${writer}) shared = second;
    __syncthreads();
    if (threadIdx.x < 3 + out[9]) out[threadIdx.x] = first + shared;
  }`);
  const { fault } = run(module, [ints(10)], { threads: 64 });
  expect(fault?.message).toEqual(isRace ? expect.stringContaining("data race") : undefined);
});

test("CUB's merge sort raises no alarm", () => {
  const module = compile(`#include <cub/block/block_merge_sort.cuh>
    __global__ void k(int* out) {
      using Sort = cub::BlockMergeSort<int, 4, 2>;
      __shared__ Sort::TempStorage storage;
      int keys[2] = {7 - (int)threadIdx.x, 3 - (int)threadIdx.x};
      Sort(storage).Sort(keys, [](int a, int b) { return a < b; });
      ((int2*)out)[threadIdx.x] = {keys[0], keys[1]};
    }`);
  expect(run(module, [ints(8)], { threads: 4 })).toEqual({
    fault: undefined,
    values: [0, 1, 2, 3, 4, 5, 6, 7],
  });
});

test("without the checks, no kernel faults for a race", () => {
  const module = load(compileKernels("kernels.cu", 13), false);
  for (const { name } of named(/^(shared|global)_/))
    expect(run(module, [ints(LAUNCH.ints)], { name, ...LAUNCH }).fault?.message ?? "").not.toContain("race");
});

test("a kernel that writes much is checked in bounded memory, to its end", () => {
  const module = compile(`__global__ void k(int* out) {
    int at = (blockIdx.x * blockDim.x + threadIdx.x) * 64;
    out[at] = 1;
    if (at == 64 * 262143) out[at - 64] = 2;
  }`);
  const { launch } = start(module, [ints(2 ** 24)], { blocks: 1024, threads: 256 });
  const before = process.memoryUsage().arrayBuffers;
  launch.advance(1e9);
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(48 * 2 ** 20);
  expect(launch.fault?.message).toMatch(
    /thread \(255, 0, 0\).*data race.*block \(1023, 0, 0\), thread \(254, 0, 0\)/,
  );
});
