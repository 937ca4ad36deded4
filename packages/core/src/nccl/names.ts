/** NCCL's name for each scalar that it can reduce. */
export const DATA_TYPES = {
  i8: "Int8",
  u8: "Uint8",
  i32: "Int32",
  u32: "Uint32",
  i64: "Int64",
  u64: "Uint64",
  f16: "Float16",
  bf16: "Bfloat16",
  f32: "Float32",
  f64: "Float64",
} as const;

export const REDUCE_OPS = { sum: "Sum", product: "Prod", min: "Min", max: "Max", avg: "Avg" } as const;

/** How the ranks' values are combined. For integers, `"avg"` drops the fraction. */
export type ReduceOp = "sum" | "product" | "min" | "max" | "avg";
