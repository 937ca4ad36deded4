// The calls that the peers make through NVIDIA's maths libraries. libraries.py has their twins.
import * as np from "cuda-node/array";
import { uniform, type Workload } from "./inputs.ts";

function product(first: number[], second: number[], dtype?: np.DType, options?: np.ProductOptions): Workload {
  const high = dtype === "i32" ? 10 : 1;
  return () => [
    (a, b) => a.matmul(b, options),
    [uniform(0, high, first, dtype), uniform(0, high, second, dtype)],
  ];
}

function transform(step: (x: np.NDArray) => np.NDArray, shape: number[], dtype: np.DType = "c64"): Workload {
  return () => [step, [uniform(-1, 1, shape, dtype)]];
}

/** Symmetric and positive definite. */
function definite(shape: number[], dtype?: np.DType): np.NDArray {
  const [x, n] = [uniform(-1, 1, shape, dtype), shape[shape.length - 1]];
  return x.add(x.mT).add(np.eye(n, { dtype: x.dtype }).mul(4 * Math.sqrt(n)));
}

function factoring(
  step: (a: np.NDArray) => np.NDArray | object,
  shape: number[],
  dtype?: np.DType,
): Workload {
  const outputs = (result: object): np.NDArray[] =>
    result instanceof np.NDArray ? [result] : Object.values(result);
  return () => [(a) => outputs(step(a)), [definite(shape, dtype)]];
}

function system(shape: number[], columns: number, dtype?: np.DType): Workload {
  return () => [np.linalg.solve, [definite(shape, dtype), uniform(-1, 1, shape.with(-1, columns), dtype)]];
}

function decomposition(shape: number[], dtype?: np.DType): Workload {
  return () => [
    (a) => Object.values(np.linalg.svd(a, { fullMatrices: false })),
    [uniform(0, 1, shape, dtype)],
  ];
}

/** `each` elements in an average row. They lie in a band or anywhere, or anywhere with most of them in a few rows. */
function sparse(
  n: number,
  each: number,
  kind: "band" | "random" | "skewed",
  width?: number | "itself",
): Workload {
  return async () => {
    const index = np.arange(n * each);
    const anywhere = (power: number): np.NDArray =>
      uniform(0, 1, n * each, "f64")
        .pow(power)
        .mul(n)
        .astype("i64");
    const row = kind === "skewed" ? anywhere(4) : index.floorDivide(each);
    const col = kind === "band" ? row.add(index.remainder(each)).remainder(n) : anywhere(1);
    const a = await np.sparse.coo({ shape: [n, n], data: uniform(0, 1, n * each), row, col });
    if (width === "itself")
      return [async (ones) => (await a.matmul(a)).matmul(ones), [np.ones(n, { dtype: "f32" })]];
    return [(x) => a.matmul(x), [uniform(0, 1, width === undefined ? n : [n, width])]];
  };
}

/** The target is 1.03 times the faster peer's time. */
export const LARGE: Record<string, Workload> = {
  matmul_f32: product([4096, 4096], [4096, 4096]),
  matmul_tf32: product([8192, 4096], [4096, 8192], "f32", { precision: "tf32" }),
  matmul_f16: product([8192, 8192], [8192, 8192], "f16"),
  matmul_bf16: product([8192, 8192], [8192, 8192], "bf16"),
  matmul_f64: product([4096, 4096], [4096, 4096], "f64"),
  matmul_i32: product([4096, 4096], [4096, 4096], "i32"),
  matmul_odd: product([4099, 3001], [3001, 5003]),
  matmul_stack: product([256, 512, 512], [256, 512, 512]),
  matmul_vector: product([16384, 16384], [16384]),
  matmul_row: product([16384], [16384, 16384]),
  matmul_points: product([2 ** 24, 3], [3, 3]),
  matmul_linear: () => [
    (x, weights, bias) => x.matmul(weights.T).add(bias),
    [uniform(0, 1, [256, 128, 384]), uniform(0, 1, [1536, 384]), uniform(0, 1, 1536)],
  ],
  einsum_heads: () => [
    (q, k) => np.einsum("bqhd,bkhd->bhqk", q, k),
    [uniform(0, 1, [32, 512, 12, 64]), uniform(0, 1, [32, 512, 12, 64])],
  ],
  fft_long: transform(np.fft.fft, [2 ** 25]),
  fft_rows: transform(np.fft.fft, [16384, 4096]),
  fft_inverse_2d: transform(np.fft.ifft2, [8192, 8192]),
  fft_real_3d: transform(np.fft.rfftn, [256, 256, 512], "f64"),
  fft_to_real: transform(np.fft.irfft, [16384, 2049]),
  solve_f32: system([4096, 4096], 64),
  solve_f64: system([4096, 4096], 64, "f64"),
  solve_stack: system([16384, 16, 16], 1),
  cholesky_f32: factoring(np.linalg.cholesky, [4096, 4096]),
  cholesky_f64: factoring(np.linalg.cholesky, [4096, 4096], "f64"),
  cholesky_stack: factoring(np.linalg.cholesky, [16384, 16, 16]),
  svd_f32: decomposition([1024, 1024]),
  eigh_f64: factoring(np.linalg.eigh, [2048, 2048], "f64"),
  sparse_band: sparse(2 ** 20, 27, "band"),
  sparse_random: sparse(2 ** 20, 32, "random"),
  sparse_skewed: sparse(2 ** 20, 32, "skewed"),
  sparse_dense: sparse(2 ** 18, 32, "random", 64),
  sparse_sparse: sparse(2 ** 18, 8, "random", "itself"),
};

/** These are also timed in a run of calls that is not waited for. */
export const SMALL: Record<string, Workload> = {
  matmul_64: product([64, 64], [64, 64]),
  matmul_256: product([256, 256], [256, 256]),
  fft_1024: transform(np.fft.fft, [1024]),
  solve_64: system([64, 64], 64),
  cholesky_64: factoring(np.linalg.cholesky, [64, 64]),
  svd_64: decomposition([64, 64]),
  eigh_64: factoring(np.linalg.eigh, [64, 64]),
  sparse_1024: sparse(1024, 8, "random"),
};
