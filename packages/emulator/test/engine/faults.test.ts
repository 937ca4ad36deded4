import { describe, expect, test } from "vitest";
import { input, output, value } from "../corpus/case.ts";
import { toPtx } from "../corpus/compile.ts";
import { load } from "../corpus/run-on-machine.ts";
import { assemble, compile, run, start } from "./support.ts";

const ints = (length: number) => output(new Int32Array(length));
const int = (n: number) => value(Int32Array.of(n));

describe("an access faults", () => {
  const module = compile(`
    __global__ void k(int* out, int shift) {
      out[(int)(blockIdx.x * blockDim.x + threadIdx.x) + shift] = 1;
    }
    __global__ void wide(char* bytes, int shift) { *(float4*)(bytes + shift) = {}; }
    __global__ void shared(int* out, int at) {
      extern __shared__ int values[];
      *out = values[at];
    }
    __global__ void local(int* out, int at) {
      volatile int values[8] = {};
      *out = values[at];
    }
    __constant__ int table[4];
    __global__ void constant(int* out, int at) { *out = table[at]; }
    __global__ void atomic(int* out, int at) { atomicAdd(out + at, 1); }
    __global__ void after_free(int* out) { int* volatile p = (int*)malloc(8); free(p); *out = *p; }
    __global__ void double_free() { int* volatile p = (int*)malloc(8); free(p); free(p); }
    __global__ void string(char* text) { *text = 'x'; printf("%s", text); }`);

  test("one element past the end, naming the kernel, block, thread and line", () => {
    const { fault } = run(module, [ints(100), int(0)], { blocks: 4, threads: 32 });
    expect(fault).toMatchObject({ status: 700, kernel: "k", block: [3, 0, 0], thread: [4, 0, 0] });
    expect(fault?.message).toMatch(
      /^k: block \(3, 0, 0\), thread \(4, 0, 0\), at .*test\.cu:3: a 4-byte write is out of bounds: offset 400 of the 400 bytes/,
    );
  });

  test.for([
    ["k", -1, 700, /offset -4 of the 400 bytes/],
    ["k", 2 ** 30, 700, /in no allocation/],
    ["wide", 8, 716, /a 16-byte write is misaligned/],
    ["wide", 392, 700, /offset 392 of the 400 bytes/],
    ["shared", 16, 700, /test\.cu:8: .* offset 64 of the 64 bytes of the block's shared memory/],
    ["shared", -1, 700, /offset -4 of the 64 bytes/],
    ["local", 8, 700, /test\.cu:12: .* offset 32 of the 32 bytes of the thread's local memory/],
    ["constant", 4, 700, /offset 16 of table, which has 16 bytes/],
    ["atomic", 100, 700, /test\.cu:16.* atomic update is out of bounds/],
  ] as const)("in %s at %i", ([name, at, status, message]) => {
    const { fault } = run(module, [ints(100), int(at)], { name, dynamicSharedBytes: 64 });
    expect(fault?.status).toBe(status);
    expect(fault?.message).toMatch(message);
  });

  test("through a null pointer", () => {
    expect(run(module, [value(BigUint64Array.of(0n)), int(1)]).fault?.message).toMatch(
      /null pointer \(address 0x4\)/,
    );
  });

  test("in memory that was freed between two slices", () => {
    const { launch, blocks } = start(module, [ints(4096), int(0)], { blocks: 64, threads: 64 });
    expect(launch.advance(1000)).toBe(false);
    module.memory.free(blocks[0] ?? expect.unreachable());
    module.memory.allocate(4 * 4096, { kind: "device" });
    expect(launch.advance(1000)).toBe(true);
    expect(launch.fault?.message).toMatch(/is in freed memory: offset \d+ of the 16384 bytes/);
  });

  test("in memory that the kernel freed, or frees again", () => {
    expect(run(module, [ints(1)], { name: "after_free" }).fault?.message).toMatch(/freed memory/);
    expect(run(module, [], { name: "double_free" }).fault?.message).toMatch(/not live from malloc/);
  });

  test("when printf runs off the end of a string", () => {
    expect(run(module, [input(new Uint8Array(1))], { name: "string" }).fault?.message).toMatch(
      /offset 1 of the 1 bytes/,
    );
  });

  test("in a block that the device may not touch", () => {
    expect(run(module, [ints(1), int(0)], { canAccess: () => false }).fault?.message).toMatch(
      /has no access/,
    );
  });

  test("in a file with any name, and in code inlined from another", () => {
    const text = `__device__ void poke(int* p);
      extern "C" __global__ void k(int* p) { poke(p); }
      #line 40 "/helper.cuh"
      __device__ __forceinline__ void poke(int* p) { p[1] = 1; }`;
    const ptx = toPtx({ name: 'é "漢" k.cu', language: "cuda", text }, 13, ["-lineinfo"]);
    expect(run(load(ptx), [ints(1)]).fault?.message).toContain('é "漢" k.cu:2 (inlined from /helper.cuh:40)');
  });

  test("at its PTX line when there is no line information", () => {
    const { fault } = run(assemble("mov.b32 %r1, 1;\nst.global.b32 [%out+4], %r1;"), [ints(1)]);
    expect(fault?.message).toMatch(/at PTX line 7:/);
  });
});

describe("threads that cannot go on fault", () => {
  const module = compile(`
    __global__ void crossed(int* out) {
      if (threadIdx.x < 16) __syncthreads();
      else *out = __shfl_sync(~0u, *out, 0);
    }
    __global__ void too_few() { asm volatile("bar.sync 1, 128;"); }
    __global__ void two_barriers() { asm volatile("bar.sync %0;" :: "r"(threadIdx.x / 32)); }
    __global__ void not_in_mask(int* out) { *out = __ballot_sync(1, *out); }
    __device__ __noinline__ int descend(int n) { return n == 7 ? 5 : descend(n ^ 1) / 3 + descend(n + 2); }
    __global__ void endless(int* out) { *out = descend(*out); }
    __global__ void null_call(int (**f)()) { (*f)(); }
    __global__ void asserts(int* out) { assert(threadIdx.y < 2); }`);

  test.for([
    [
      "crossed",
      702,
      /thread \(0, 0, 0\), at .*test\.cu:3: deadlock: barrier 0 .* thread \(16, 0, 0\) waits for shfl.*test\.cu:4/,
    ],
    ["too_few", 702, /test\.cu:6: deadlock: barrier 1 for 128 threads .* all 64 threads/],
    ["two_barriers", 702, /thread \(32, 0, 0\) waits for barrier 1/],
    ["not_in_mask", 715, /thread \(1, 0, 0\).* mask 0x1, which leaves out this lane/],
    ["endless", 700, /stack overflowed/],
    ["null_call", 718, /test\.cu:11: a call went through a pointer to no function/],
  ] as const)("in %s", ([name, status, message]) => {
    const list = module.kernels.get(name)?.parameters.map(() => ints(2)) ?? [];
    const { fault } = run(module, list, { name, threads: 64 });
    expect(fault?.message).toMatch(message);
    expect(fault?.status).toBe(status);
  });

  test("at a failed assert, which is also printed", () => {
    const printed: string[][] = [];
    const { fault } = run(module, [ints(1)], {
      name: "asserts",
      threads: [2, 3, 1],
      print: (...all) => printed.push(all),
    });
    expect(fault?.message).toMatch(
      /thread \(0, 2, 0\), at .*test\.cu:12: assertion `threadIdx.y < 2` failed/,
    );
    expect(printed).toEqual([
      [
        "test.cu:12: void asserts(int *): block: [0,0,0], thread: [0,2,0] Assertion `threadIdx.y < 2` failed.\n",
        "stderr",
      ],
    ]);
  });
});

describe("what is not supported", () => {
  test("is refused at launch, and only for the kernels that reach it", () => {
    const module = compile(`
      __device__ __noinline__ float fetch(int rank) { return __clusterRelativeBlockRank() + rank; }
      __global__ void clustered(float* out) { *out = fetch(1); }
      __global__ void k(int* out) { *out = 5; }`);
    expect(() => start(module, [ints(1)], { name: "clustered" })).toThrow(
      /^clustered: the emulator does not support the register %cluster_ctarank \(.*test\.cu:2/,
    );
    expect(run(module, [ints(1)]).values).toEqual([5]);
  });

  test.for([
    ["wgmma.fence.sync.aligned;", "wgmma.fence"],
    ["barrier.cluster.arrive;", "barrier.cluster.arrive"],
    ["ld.shared::cluster.b32 %r0, [%r1];", "ld.shared::cluster.b32"],
    ["cp.async.bulk.commit_group;", "cp.async.bulk"],
    ["prmt.b32.f4e %r0, %r1, %r2, %r3;", "prmt.b32.f4e"],
    ["cvt.rz.tf32.f32 %r0, %r1;", "tf32"],
    ["add.relu.f32 %r0, %r1, %r2;", "add.relu.f32"],
    ["st.const.b32 [%out], %r0;", "st.const.b32"],
    ["add.novel.s32 %r0, %r1, %r2;", "add.novel.s32"],
    ["constructor %r0;", "the instruction constructor"],
    ["mov.u32 %r0, %clusterid.x;", "the register %clusterid.x"],
  ])("is named: %s", ([instruction, name]) => {
    expect(assemble(instruction).kernels.get("k")?.needs().refusal).toContain(name);
  });
});
