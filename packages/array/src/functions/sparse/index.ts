export { coo, csr, fromDense } from "./making.ts";
export { matmul } from "./matrix.ts";
