export { tensordot } from "../products/contract.ts";
export { matmul, vecdot } from "../products/matmul.ts";
export { diagonal, matrixTranspose } from "../views.ts";
export { cholesky, det, lu, qr, slogdet } from "./factoring.ts";
export { matrixNorm, norm, vectorNorm } from "./norms.ts";
export { cross, matrixPower, outer, trace } from "./products.ts";
export { lstsq, matrixRank, pinv } from "./rank.ts";
export { inv, solve, solveTriangular } from "./solving.ts";
export { eig, eigh, eigvals, eigvalsh, svd, svdvals } from "./spectra.ts";
