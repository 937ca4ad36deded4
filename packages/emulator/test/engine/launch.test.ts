import { describe, expect, test } from "vitest";
import { output, value } from "../corpus/case.ts";
import { assemble, compile, run, start } from "./support.ts";

const module = compile(`
  __global__ void spin(volatile int* flag) { while (!*flag) {} flag[1 + threadIdx.x] = 7; }
  __global__ void barrier_loop(volatile int* flag) { while (!*flag) __syncthreads(); }
  __device__ __noinline__ int tree(int n) { return n ? tree(n - 1) / 3 + tree(n - 1) % 5 + clock() : 1; }
  __global__ void recursive(int* out) { *out = tree(35); }
  __global__ void chatter(volatile int* flag) { while (!*flag) printf("x"); }
  __global__ void count(unsigned* total) { __syncthreads(); atomicAdd(total, 1); }
  __global__ void fill(int* out, int n) { __shared__ int own; own = n + blockIdx.x; __syncthreads(); out[blockIdx.x] = own; }
  __global__ void sleep(long long* out) {
    for (long long now, start = -1; start < 0 || now - start < 5000000; __nanosleep(100000)) {
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
      if (start < 0) start = now;
      ++*out;
    }
  }`);
const ints = (length: number) => output(new Int32Array(length));

describe("a launch", () => {
  test.for(["spin", "barrier_loop", "recursive", "chatter"])(
    "of %s, which never ends, keeps to its slices",
    (name) => {
      const { launch } = start(module, [ints(1)], { name, blocks: 1000, threads: 256 });
      for (let slice = 1; slice <= 20; slice++) expect(launch.advance(100_000)).toBe(false);
      expect(launch.clock).toBeLessThan(20 * 125_000);
    },
  );

  test("sees what the host writes between slices", () => {
    const { launch, blocks, outputs } = start(module, [ints(4)], { name: "spin", threads: 3 });
    expect(launch.advance(1e6)).toBe(false);
    blocks[0]?.revokeViews();
    new Int32Array(blocks[0]?.buffer ?? [])[0] = 1;
    expect(launch.advance(1e6)).toBe(true);
    expect([...outputs()[0]]).toEqual([1, 7, 7, 7]);
  });

  test("keeps its parameters and shared memory while others of the same kernel run", () => {
    const runs = [100, 200].map((n) =>
      start(module, [ints(3), value(Int32Array.of(n))], { name: "fill", blocks: 3, threads: 40 }),
    );
    while (runs.filter(({ launch }) => !launch.advance(1)).length > 0);
    expect(runs.map(({ outputs }) => [...outputs()[0]])).toEqual([
      [100, 101, 102],
      [200, 201, 202],
    ]);
  });

  test("holds no more memory for the largest grid, however far it has got", () => {
    const used = () => {
      globalThis.gc?.();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return heapUsed + arrayBuffers;
    };
    const before = used();
    const { launch, outputs } = start(module, [ints(1)], { name: "count", blocks: 2 ** 31 - 1, threads: 8 });
    launch.advance(1e7);
    expect(used() - before).toBeLessThan(2e6);
    expect(outputs()[0][0]).toBeGreaterThan(300_000);
  });

  test("without the checks, gives each block shared memory that is not zero", () => {
    const unchecked = compile(
      "__global__ void k(int* out) { __shared__ volatile int own; out[blockIdx.x] = own; own = 1; }",
      false,
    );
    expect(run(unchecked, [ints(2)], { blocks: 2 }).values).toEqual([-1, -1]);
  });

  test("has a clock that sleeping moves on", () => {
    expect(run(module, [ints(2)], { name: "sleep" }).values[0]).toBe(51);
  });

  test("runs a function with thousands of labels", () => {
    const steps = Array.from({ length: 5000 }, (_, at) => `add.s32 %r0, %r0, 1; bra L${at}; trap; L${at}:`);
    const body = `mov.b32 %r0, 0; again: ${steps.join("\n")} setp.lt.s32 %p, %r0, 12000; @%p bra again; st.b32 [%out], %r0;`;
    expect(run(assemble(body), [ints(1)]).values).toEqual([15000]);
  });
});
