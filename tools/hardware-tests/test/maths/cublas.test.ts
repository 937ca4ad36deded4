import { readFileSync } from "node:fs";
import { join } from "node:path";
import type * as Cublas from "@cuda-node/bindings-13/cublas";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { driver, noted } from "../../src/bindings.ts";
import { hostInts, newStream, pinned } from "../../src/gpu.ts";
import { describeLibrary, Suite, type Trial, Typed } from "../../src/maths/families.ts";
import {
  adjoint,
  banded,
  diagonal,
  IDENTITY,
  lower,
  type Matrix,
  mirrored,
  N,
  packed,
  product,
  scale,
  sum,
  transpose,
  upper,
  vector,
  zeros,
} from "../../src/maths/matrices.ts";
import { BATCH, encode, owned, realKind, room, Stored } from "../../src/maths/storage.ts";

const cublas = noted<typeof Cublas>("cublas");
const { cublasComputeType_t: Compute, cublasPointerMode_t: Mode } = cublas;

let shared: Cublas.cublasHandle_t | undefined;
function handleIn(onDevice: boolean): Cublas.cublasHandle_t {
  shared ??= cublas.create();
  cublas.setPointerMode(shared, onDevice ? Mode.DEVICE : Mode.HOST);
  return shared;
}

const suite = new Suite("cublas", {
  start: (onDevice) => ({ handle: handleIn(onDevice), algo: cublas.cublasGemmAlgo_t.DEFAULT }),
  byPointerMode: /^(alpha|beta|result|[abcs]|param|d1|d2|x1|y1)$/,
});

const real = (t: Trial, ...values: number[]) => new Typed(realKind(t.kind), vector(...values));
const computeType = ({ kind }: Trial) =>
  ({ s: Compute.COMPUTE_32F, d: Compute.COMPUTE_64F, h: Compute.COMPUTE_16F })[realKind(kind) as "s"];
/** `alpha` times one matrix, and `beta` times another. */
const blend = (t: Trial, a: Matrix, b: Matrix) => sum(scale(t.alpha, a), scale(t.beta, b));
const flip = (t: Trial) => (t.is(/^.h|gerc|dotc/) ? adjoint : transpose);
const PIVOTS = vector(1, 2, 3, 4);
const UNSET = vector(9);

/** The matrix that a function's name calls for, and the arguments that hold it. */
function structured(t: Trial) {
  const { A, L } = t.samples;
  const whole = t.is(/^.(t|gb)/) ? L : t.is(/^.(s[ybp]|h[ebp])/) ? mirrored(A, t.is(/^.h/)) : A;
  const band = t.is(/^..b/) ? { A: banded(whole), k: N - 1, kl: N - 1, ku: 0 } : {};
  return { whole, held: { A: whole, AP: packed(whole), ...band } };
}

function vectorFamilies(): void {
  suite.family(
    ".{1,2}(nrm2|asum)|(nrm2|asum)Ex",
    (t) => {
      const parts = t.samples.x.flat().flatMap(({ x, y }) => [Math.abs(x), Math.abs(y)]);
      const result = real(t, 9);
      const { result: found } = t.run({ x: t.samples.x, result });
      t.near(found, vector(t.is(/nrm2/) ? Math.hypot(...parts) : parts.reduce((a, b) => a + b)));
    },
    "sd",
  );
  suite.family(".dot[uc]?|dotc?Ex", (t) => {
    const { x, y } = t.samples;
    t.near(t.run({ x, y, result: UNSET }).result, product(flip(t)(x), y));
  });
  suite.family("i.?am(ax|in)(Ex)?", (t) => {
    t.near(t.run({ x: vector(2, -7, 1, 3), result: UNSET }).result, vector(t.is(/max/) ? 2 : 3));
  });
  suite.family(".{1,2}scal|scalEx", (t) => t.near(t.run(t.samples).x, scale(t.alpha, t.samples.x)));
  suite.family(".axpy|axpyEx", (t) =>
    t.near(t.run(t.samples).y, sum(scale(t.alpha, t.samples.x), t.samples.y)),
  );
  suite.family(".(copy|swap)|(copy|swap)Ex", (t) => t.near(t.run(t.samples).y, t.samples.x));
  suite.family(
    ".{1,2}rot|rotEx",
    (t) => {
      const { x, y } = t.samples;
      t.near(t.run({ x, y, c: vector(0.6), s: vector(0.8) }).x, sum(scale(0.6, x), scale(0.8, y)));
    },
    "sd",
  );
  suite.family(
    ".rotg|rotgEx",
    (t) => {
      const { a, c, s } = t.run({ a: vector(3), b: vector(4), c: UNSET, s: UNSET });
      t.near([...a, ...c, ...s], vector(5, 0.6, 0.8));
    },
    "sd",
  );
  suite.family(
    ".rotm|rotmEx",
    (t) => {
      const { x, y } = t.samples;
      t.near(t.run({ x, y, param: vector(-1, 2, 3, 4, 5) }).y, sum(scale(3, x), scale(5, y)));
    },
    "sd",
  );
  suite.family(
    ".rotmg|rotmgEx",
    (t) => {
      const { x1, param } = t.run({
        d1: vector(2),
        d2: vector(1),
        x1: vector(2),
        y1: vector(1),
        param: zeros(5, 1),
      });
      t.near([...x1, ...param.slice(2, 4)], vector(2.25, -0.5, 0.25));
    },
    "sd",
  );
}

function matrixVectorFamilies(): void {
  suite.family(".(g[eb]|s[ybp]|h[ebp])mv|.{1,3}gemv(Strided)?Batched", (t) => {
    const { x, y, A } = t.samples;
    const { whole, held } = t.is(/gemv/) ? { whole: A, held: { A } } : structured(t);
    t.near(t.run({ ...held, x, y }).y, blend(t, product(whole, x), y));
  });
  suite.family(".t[rbp][ms]v", (t) => {
    const { x, L } = t.samples;
    const [from, to] = t.is(/mv/) ? [x, product(L, x)] : [product(L, x), x];
    t.near(t.run({ ...structured(t).held, x: from }).x, to);
  });
  suite.family(".ger[uc]?", (t) => {
    const { A, x, y } = t.samples;
    t.near(t.run({ A, x, y }).A, sum(A, scale(t.alpha, product(x, flip(t)(y)))));
  });
  suite.family(".(s[yp]|h[ep])r2?", (t) => {
    const { x, y } = t.samples;
    const { whole, held } = structured(t);
    const term = scale(t.alpha, product(x, flip(t)(t.is(/r2/) ? y : x)));
    const { A, AP } = t.run({ ...held, x, y });
    t.near(AP ?? packed(A), packed(sum(whole, term, t.is(/r2/) ? flip(t)(term) : zeros())));
  });
}

function matrixFamilies(): void {
  const gemm = (t: Trial): void => {
    const { A, B, C } = t.samples;
    const { C: found } = t.run({ A, B, C, transb: cublas.cublasOperation_t.C, computeType: computeType(t) });
    t.near(found, blend(t, product(A, adjoint(B)), C));
  };
  suite.family(".gemm(3m)?(Ex|(Strided)?Batched)?|gemm((Strided)?Batched)?Ex", gemm, "sdczh");
  suite.family(
    ".gemmGroupedBatched|gemmGroupedBatchedEx",
    (t) => {
      const { A, B, C } = t.samples;
      const each = (value: number, ...names: string[]) => names.map((name) => [`${name}_array`, [value]]);
      const lists = [...each(0, "transa", "transb"), ...each(N, "m", "n", "k", "lda", "ldb", "ldc")];
      const [alpha_array, beta_array] = [t.alpha, t.beta].map((factor) => encode(vector(factor), t.kind));
      const given = { ...Object.fromEntries(lists), alpha_array, beta_array, group_size: [BATCH] };
      t.near(t.run({ ...given, A, B, C, computeType: computeType(t) }).C, blend(t, product(A, B), C));
    },
    "sd",
  );
  suite.family(".(sy|he)r(k(x|(3m)?Ex)?|2k)", (t) => {
    const { A } = t.samples;
    const C = mirrored(t.samples.C, t.is(/^.h/));
    // With two matrices and one term, the caller must see to it that the result is symmetric.
    const B = t.is(/2k/) ? t.samples.B : t.is(/kx/) ? scale(t.is(/^.h/) ? t.alpha : 3, A) : A;
    const term = scale(t.alpha, product(A, flip(t)(B)));
    const wanted = sum(term, t.is(/2k/) ? flip(t)(term) : zeros(), scale(t.beta, C));
    t.near(lower(t.run({ A, B, C }).C), lower(wanted));
  });
  suite.family(".(sy|he)mm", (t) => {
    const { B, C } = t.samples;
    const { whole } = structured(t);
    t.near(t.run({ A: whole, B, C }).C, blend(t, product(whole, B), C));
  });
  suite.family(".trmm", (t) => {
    const { L, B, C } = t.samples;
    t.near(t.run({ A: L, B, C }).C, scale(t.alpha, product(L, B)));
  });
  suite.family(".trsm(Batched)?", (t) => {
    const { L, B } = t.samples;
    t.near(product(L, t.run({ A: L, B }).B), scale(t.alpha, B));
  });
  suite.family(".geam", (t) => t.near(t.run(t.samples).C, blend(t, t.samples.A, t.samples.B)));
  suite.family(".dgmm", (t) => t.near(t.run(t.samples).C, product(diagonal(t.samples.x), t.samples.A)));
  suite.family(".tpttr", (t) => t.near(t.run({ AP: packed(t.samples.L), A: zeros() }).A, t.samples.L));
  suite.family(".trttp", (t) => t.near(t.run({ AP: zeros(10, 1), A: t.samples.L }).AP, packed(t.samples.L)));
}

function batchedSolverFamilies(): void {
  suite.family(".getrfBatched", (t) => {
    const { A, P, info } = t.run({ A: t.samples.A, P: zeros(N, 1), info: UNSET });
    t.near(A, t.samples.LU);
    t.near([...P, ...info], vector(1, 2, 3, 4, 0));
  });
  suite.family(".(getri|matinv)Batched", (t) => {
    const { A, LU } = t.samples;
    const { C, Ainv, info } = t.run({
      A: t.is(/getri/) ? LU : A,
      P: PIVOTS,
      C: zeros(),
      Ainv: zeros(),
      info: UNSET,
    });
    t.near(product(A, C ?? Ainv), IDENTITY);
    t.near(info, vector(0));
  });
  suite.family(".(getrs|gels)Batched", (t) => {
    const { A, LU, B } = t.samples;
    const found = t.run({ A: t.is(/getrs/) ? LU : A, devIpiv: PIVOTS, B, C: B, devInfoArray: UNSET });
    t.near(product(A, found.B ?? found.C), B);
    expect(found.returned).toBe(0);
  });
  suite.family(".geqrfBatched", (t) => {
    const { A } = t.samples;
    const found = t.run({ A, TauArray: zeros(N, 1) });
    t.near(product(adjoint(upper(found.A)), upper(found.A)), product(adjoint(A), A));
    expect(found.returned).toBe(0);
  });
}

describeLibrary("cublas", ["xerbla", "uint8gemmBias"], () => {
  vectorFamilies();
  matrixVectorFamilies();
  matrixFamilies();
  batchedSolverFamilies();

  test.each(["", "_64"] as const)("set and get%s copy with their strides", (wide) => {
    const [device, back] = [room(64), new Int32Array(7)];
    cublas[`setVector${wide}`](3, 4, Int32Array.of(1, 0, 2, 0, 3), 2, device, 1);
    cublas[`getVector${wide}`](3, 4, device, 1, back, 3);
    expect([...back]).toEqual([1, 0, 0, 2, 0, 0, 3]);
    cublas[`setMatrix${wide}`](2, 2, 4, Int32Array.of(5, 6, 0, 7, 8), 3, device, 2);
    cublas[`getMatrix${wide}`](2, 2, 4, device, 2, back.fill(0), 5);
    expect([...back]).toEqual([5, 6, 0, 0, 0, 7, 8]);
    expect(() => cublas[`getMatrix${wide}`](2, 2, 4, device, 2, back, 6)).toThrow("at least 32 bytes");

    const [from, to, stream] = [pinned([1, 2, 3, 4]), pinned(Array(8).fill(0)), newStream()];
    cublas[`setVectorAsync${wide}`](4, 4, from, 1, device, 1, stream);
    cublas[`getMatrixAsync${wide}`](2, 2, 4, device, 2, to, 2, stream);
    cublas[`setMatrixAsync${wide}`](1, 2, 4, from, 2, device, 1, stream);
    cublas[`getVectorAsync${wide}`](2, 4, device, 1, to + 16n, 2, stream);
    driver.streamSynchronize(stream);
    expect(hostInts(to, 8)).toEqual([1, 2, 3, 4, 1, 0, 3, 0]);
  });

  test("integers multiply, with whole factors", () => {
    const { R_8I, R_32I } = cublas.cudaDataType;
    const [a, c] = [new Stored(IDENTITY, "u"), new Stored(IDENTITY, "i")];
    const multiply = (alpha: number) =>
      cublas.gemmEx(
        handleIn(false),
        1,
        0,
        N,
        N,
        N,
        alpha,
        a.address,
        R_8I,
        N,
        a.address,
        R_8I,
        N,
        2,
        c.address,
        R_32I,
        N,
        Compute.COMPUTE_32I,
        -1,
      );
    multiply(3);
    expect(c.read()).toEqual(scale(5, IDENTITY));
    expect(() => multiply(0.5)).toThrow("gemmEx: alpha needs an integer");
  });

  test("a factor on the wrong side of the bus is refused", () => {
    const x = room(16);
    expect(() => cublas.sscal(handleIn(false), 4, x, x, 1)).toThrow("set to use host memory");
    expect(() => cublas.sscal(handleIn(true), 4, 2, x, 1)).toThrow("set to use device memory");
  });

  test("a handle from a promise works in a stream, with a workspace", async () => {
    const [handle, x] = [await cublas.promises.create(), new Stored(vector({ x: 1, y: 2 }), "z")];
    cublas.setStream(handle, newStream());
    cublas.setWorkspace(handle, room(1 << 20), 1 << 20);
    cublas.zscal(handle, 1, { x: 1, y: -2 }, x.address, 1);
    expect(x.read()).toEqual(vector(5));
    cublas.destroy(handle);
  });

  new Suite("cublas", { start: () => ({ handle: owned(cublas.create(), cublas.destroy) }) }).settings({
    Stream: newStream,
    PointerMode: Mode.DEVICE,
    AtomicsMode: 1,
    MathMode: cublas.cublasMath_t.TF32_TENSOR_OP_MATH,
    SmCountTarget: 8,
    EmulationStrategy: 1,
    EmulationSpecialValuesSupport: 1,
    FixedPointEmulationMantissaControl: 1,
    FixedPointEmulationMaxMantissaBitCount: 55,
    FixedPointEmulationMantissaBitOffset: 2,
    FixedPointEmulationMantissaBitCountPointer: () => room(4),
  });

  test("it knows its version and its statuses", () => {
    const [major, minor, patch] = [0, 1, 2].map((part) => cublas.getProperty(part));
    expect(cublas.getVersion(handleIn(false))).toBe(10000 * major + 100 * minor + patch);
    expect(Math.floor(cublas.getCudartVersion() / 1000)).toBe(major);
    expect(cublas.getStatusName(7)).toBe("CUBLAS_STATUS_INVALID_VALUE");
    expect(() => cublas.sgemv(handleIn(false), 9, 1, 1, 1, null, 1, null, 1, 0, null, 1)).toThrow(
      `cublasSgemv failed with CUBLAS_STATUS_INVALID_VALUE: ${cublas.getStatusString(7)}`,
    );
  });

  test("the logger writes to the file that it is given", () => {
    const path = join(scratchFolder(), "log");
    cublas.loggerConfigure(1, 0, 0, path);
    handleIn(false);
    cublas.loggerConfigure(0, 0, 0, null);
    expect(readFileSync(path, "utf8")).toContain("cublasSetPointerMode");
    cublas.setLoggerCallback(null);
    expect(cublas.getLoggerCallback()).toBe(0n);
  });
});
