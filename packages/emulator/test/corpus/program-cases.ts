// Seeded random programs. They mix types, branches and loops as no written test would, and avoid all that C++
// leaves undefined, so any compiler must give the same result.
import { type Case, input, output, type Source } from "./case.ts";
import { edgeValues } from "./edge-values.ts";
import { Random } from "./random.ts";

const PROGRAMS = 16;
const THREADS = 128;
const PRELUDE = `
  using u64 = unsigned long long;
  #define ANY_NAN(value, bits) (isnan(value) ? 1 : (u64)(bits))
  __device__ u64 bits(float x) { return ANY_NAN(x, __float_as_uint(x)); }
  __device__ u64 bits(double x) { return ANY_NAN(x, __double_as_longlong(x)); }
  __device__ float f(u64 x) { return __uint_as_float(x); }
  __device__ double d(u64 x) { return __longlong_as_double(x); }
`;

/** Each `#` is a smaller expression, and each is a u64. */
const EXPRESSIONS = `
  # + # ; # - # ; # * # ; # ^ # ; # & # ; # | # ; ~# ; -# ; # << (# & 63) ; # >> (# & 63) ; # / (# | 1) ; # % 1000003
  (long long)# >> (# & 63) ; (int)# >> (# & 31) ; (long long)# / 7 ; (int)# % 10 ; (unsigned)# / ((unsigned)# | 1)
  (signed char)# * (short)# ; (unsigned char)# + (unsigned short)# ; (unsigned)# * (unsigned)# ; (long long)(int)# * (int)#
  # < # ? # : # ; (int)# >= (int)# ; (short)# > (short)# && # != # ; min((long long)#, (long long)#) ; __umul64hi(#, #)
  __popcll(#) + __clzll(#) ; __brevll(#) ; __byte_perm(#, #, # & 0x7777) ; __funnelshift_l(#, #, #) ; table[# % 8]
  bits(__fadd_rn(f(#), f(#))) ; bits(__fmul_rz(f(#), (float)(int)#)) ; bits(fmaf(f(#), f(#), f(#))) ; bits(f(#) / f(#))
  bits(sqrtf(f(#))) ; bits(__dadd_ru(d(#), d(#))) ; bits(fma(d(#), d(#), (double)#)) ; bits(d(#) / (double)(long long)#)
  bits((float)d(#)) ; bits(floor(d(#))) ; __float2int_rn(f(#)) ; __double2ll_rz(d(#)) ; f(#) < f(#) ; !(d(#) >= d(#))`
  .trim()
  .split(/\s*[;\n]\s*/);

function expression(random: Random, depth: number): string {
  if (depth === 0) return random.below(8) ? `v${random.below(4)}` : `${random.words(1)[0]}ull`;
  return `(u64)(${random.pick(EXPRESSIONS).replaceAll("#", () => expression(random, random.below(depth)))})`;
}

function statements(random: Random, depth: number): string {
  const value = () => expression(random, 3);
  const inner = () => statements(random, depth - 1);
  const kinds = [
    () => `v${random.below(4)} += ${value()};`,
    () => `v${random.below(4)} ^= ${value()}; table[v${random.below(4)} % 8] += ${value()};`,
    () => `if (${value()} & 1) { ${inner()} } else { ${inner()} }`,
    () => `for (int i = ${value()} % 4; i > 0; i--) { ${inner()} if (${value()} % 5 == 0) break; }`,
  ];
  return Array.from({ length: 3 }, () => random.pick(depth ? kinds : kinds.slice(0, 2))()).join("\n");
}

function program(name: string): string {
  return `extern "C" __global__ void ${name}(u64* out, const u64* a, const u64* b, const u64* c) {
    int t = threadIdx.x;
    u64 v0 = a[t], v1 = b[t], v2 = c[t], v3 = a[t ^ 1], table[8] = {1, 2, 3};
    ${statements(new Random(name), 2)}
    out[t] = ((v0 * 31 + v1) * 31 + v2) * 31 + v3 + table[t % 8];
  }`;
}

const names = Array.from({ length: PROGRAMS }, (_, at) => `random_${at}`);
const source: Source = { name: "random.cu", language: "cuda", text: PRELUDE + names.map(program).join("\n") };

export const PROGRAM_CASES: readonly Case[] = names.map((name) => ({
  ...{ name, source, kernel: name, grid: [1, 1, 1], block: [THREADS, 1, 1] },
  arguments: () => {
    const random = new Random(name);
    const inputs = ["u64", "f32", "f64"].map((type) => input(edgeValues(type, THREADS, random)));
    return [output(new BigUint64Array(THREADS)), ...inputs];
  },
}));
