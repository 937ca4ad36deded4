// The maths library, which NVRTC expands into long runs of PTX.
import { type Case, input, output, type Source } from "./case.ts";
import { edgeValues } from "./edge-values.ts";
import { Random } from "./random.ts";

const COUNT = 48;
const CALLS = [
  ...`sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh sinpi cospi exp exp2 exp10 expm1 log log2 log10
    log1p logb sqrt rsqrt cbrt rcbrt erf erfc erfinv erfcinv erfcx normcdf normcdfinv tgamma lgamma j0 y1
    cyl_bessel_i0 round rint llround ilogb`
    .split(/\s+/)
    .map((name) => [name, "x"]),
  ..."pow atan2 hypot rhypot fmod remainder fdim nextafter".split(" ").map((name) => [name, "x, y"]),
  ["ldexp", "x, (int)threadIdx.x * 7 - 160"],
  ["norm3d", "x, y, 1"],
];

/** The bounds are those that docs/emulator-ptx.md states. */
const PRECISIONS = [
  { type: "float", bits: "f32", suffix: "f", Values: Float32Array, ulps: 4 },
  { type: "double", bits: "f64", suffix: "", Values: Float64Array, ulps: 2 },
];

export const MATHS_CASES: readonly Case[] = PRECISIONS.flatMap(({ type, bits, suffix, Values, ulps }) => {
  const kernels = CALLS.map(
    ([
      name,
      list,
    ]) => `extern "C" __global__ void call_${name}(${type}* out, const double* xs, const double* ys) {
      ${type} x = *(${type}*)&xs[threadIdx.x], y = *(${type}*)&ys[threadIdx.x];
      out[threadIdx.x] = ${name}${suffix}(${list});
    }`,
  );
  const source: Source = { name: `${type}-maths.cu`, language: "cuda", text: kernels.join("\n") };
  return CALLS.map(([name]) => ({
    ...{ name: `${name}(${type})`, source, kernel: `call_${name}`, grid: [1, 1, 1], block: [COUNT, 1, 1] },
    tolerance: { ulps },
    arguments: () => {
      const random = new Random(name);
      return [output(new Values(COUNT)), ...[0, 1].map(() => input(edgeValues(bits, COUNT, random)))];
    },
  }));
});
