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
};

/** These are also timed in a run of calls that is not waited for. */
export const SMALL: Record<string, Workload> = {
  matmul_64: product([64, 64], [64, 64]),
  matmul_256: product([256, 256], [256, 256]),
};
