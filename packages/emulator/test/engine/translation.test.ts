// What the translator's short cuts must not change.
import { expect, test } from "vitest";
import { output, value } from "../corpus/case.ts";
import { Random } from "../corpus/random.ts";
import { assemble, compile, run } from "./support.ts";

const ints = (length: number) => output(new Int32Array(length));

/** Each block mixes one register into another, may give up its turn, and may jump anywhere while steps are left. */
function tangle(random: Random, length: number) {
  const words = [...random.words(length)];
  return words.map((word, at) => ({
    to: word % 4,
    from: (word >> 2) & 3,
    rests: ((word >> 4) & 7) === 0,
    isGuarded: ((word >> 7) & 3) === 0,
    // Most jumps are short, so that loops nest and overlap inside a piece.
    target:
      (word >> 9) & 7 ? Math.max(0, Math.min(length, at + ((word >>> 12) % 15) - 8)) : (word >>> 12) % length,
  }));
}

test.for([5, 12, 40, 40, 40, 300, 300].map((length, seed) => [length, seed]))(
  "%i blocks with any jumps between them run as written (%i)",
  ([length, seed]) => {
    const blocks = tangle(new Random(`tangle ${seed}`), length);
    const steps = 8000;
    const body = blocks.map(
      ({ to, from, rests, isGuarded, target }, at) => `L${at}:
        setp.lt.s32 %p, %r${from}, 0; ${isGuarded ? "@%p" : ""} mad.lo.s32 %r${to}, %r${from}, 1664525, %r4;
        ${rests ? "nanosleep.u32 1;" : ""} sub.s32 %r4, %r4, 1;
        setp.gt.s32 %p, %r4, 0; setp.lt.and.s32 %p, %r${to}, 0, %p; @%p bra L${target};`,
    );
    const module =
      assemble(`mov.u32 %r0, %tid.x; mov.b32 %r1, -5; mov.b32 %r2, 77; mov.b32 %r3, -9000; mov.b32 %r4, ${steps};
      ${body.join("\n")} L${length}: setp.gt.s32 %p, %r4, 0; @%p bra L0;
      mov.u32 %r5, %tid.x; mad.wide.u32 %out, %r5, 16, %out; st.v4.b32 [%out], {%r0, %r1, %r2, %r3};`);
    const expected = [0, 1, 2].flatMap((thread) => {
      const registers = [thread, -5, 77, -9000];
      for (let [at, left] = [0, steps]; at < length || left > 0; ) {
        const { to, from, isGuarded, target } = blocks[at % length];
        if (!isGuarded || registers[from] < 0)
          registers[to] = (Math.imul(registers[from], 1664525) + left) | 0;
        at = --left > 0 && registers[to] < 0 ? target : (at % length) + 1;
      }
      return registers;
    });
    expect(run(module, [ints(12)], { threads: 3 }).values).toEqual(expected);
  },
);

test("a NaN keeps its payload through copies and choices, though arithmetic reads it too", () => {
  const module = assemble(`ld.f32 %r0, [%out]; add.f32 %r1, %r0, %r0; setp.nan.f32 %p, %r1, %r1;
    selp.f32 %r2, %r0, %r1, %p; mov.f32 %r3, %r2; mul.f32 %r4, %r3, %r3; st.v4.f32 [%out], {%r1, %r2, %r3, %r4};`);
  const [signalling, computed] = [0x7f800001, 0x7fffffff];
  expect(run(module, [output(Int32Array.of(signalling, 0, 0, 0))]).values).toEqual([
    computed,
    signalling,
    signalling,
    computed,
  ]);
});

test("an instruction that has touched an allocation still faults 4 GiB away from it", () => {
  const module = compile("__global__ void k(char* x, long long step) { x[threadIdx.x * step] = 1; }");
  for (const step of [2n ** 31n, 2n ** 32n, 2n ** 64n - 2n ** 32n])
    expect(run(module, [ints(4), value(BigUint64Array.of(step))], { threads: 2 }).fault?.thread).toEqual([
      1, 0, 0,
    ]);
});

test("one instruction reaches all of an allocation that is seen in stretches, and no further", () => {
  const module = compile("__global__ void k(int* x) { x[(1 << 24) - 2 + threadIdx.x] = 1 + threadIdx.x; }");
  const block = module.memory.allocate(2 ** 26 + 8, { kind: "device" });
  const { fault } = run(module, [value(BigUint64Array.of(block.address))], { threads: 5 });
  expect([...new Int32Array(block.buffer, 2 ** 26 - 8)]).toEqual([1, 2, 3, 4]);
  expect(fault?.thread).toEqual([4, 0, 0]);
});

test("launches of one kernel with blocks of other shapes each have their own threads", () => {
  const module = compile(`__global__ void k(int* out) {
    __syncthreads();
    out[threadIdx.y * blockDim.x + threadIdx.x] = 10 * threadIdx.y + threadIdx.x;
  }`);
  const shaped = (x: number, y: number) => run(module, [ints(4)], { threads: [x, y, 1] }).values;
  expect([shaped(2, 2), shaped(2, 2), shaped(1, 4)]).toEqual([
    [0, 1, 10, 11],
    [0, 1, 10, 11],
    [0, 10, 20, 30],
  ]);
});

test("code that is loaded again shares its translation, unless it has variables or other checks", () => {
  const codeOf = (module) => module.kernels.get("k").code;
  const plain = "__global__ void k(int* out) { *out = 7; }";
  const first = codeOf(compile(plain));
  expect(codeOf(compile(plain))).toBe(first);
  expect(codeOf(compile(plain, false))).not.toBe(first);

  const counting = "__device__ int count; __global__ void k(int* out) { *out = ++count; }";
  const [a, b] = [compile(counting), compile(counting)];
  expect([a, a, b].flatMap((module) => run(module, [ints(1)]).values)).toEqual([1, 2, 1]);
});
