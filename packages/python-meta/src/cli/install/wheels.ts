import { explainSearch, type SearchKind } from "@cuda-node/pathfinder";

const CUDA_13 = ["cuda-nvrtc", "nvjitlink", "nvvm", "nvfatbin", "cuda-runtime", "cuda-crt"];
// CUDA 12 keeps crt and NVVM in nvcc's wheel.
const CUDA_12 = ["cuda-nvrtc", "nvjitlink", "cuda-nvcc", "nvfatbin", "cuda-runtime", "cuda-cccl"];

/** The wheels of the releases that the bindings were generated from. */
export const WHEELS: Readonly<Record<number, readonly string[]>> = {
  // CCCL's wheel has its own version after the major: 3.5 is the one in CUDA 13.5.
  13: [...CUDA_13.map((name) => `nvidia-${name}==13.5.*`), "nvidia-cuda-cccl==13.3.5.*"],
  12: CUDA_12.map((name) => `nvidia-${name}-cu12==12.9.*`),
};

const PIECES: readonly (readonly [SearchKind, string])[] = [
  ["library", "nvrtc"],
  ["library", "nvJitLink"],
  ["library", "nvvm"],
  ["library", "nvfatbin"],
  ["library", "cudart"],
  ["headers", "cudart"],
  ["headers", "crt"],
  ["headers", "cccl"],
  ["static", "cudadevrt"],
  ["bitcode", "device"],
];

/** The first piece that `folder` should hold and does not, or holds damaged. */
export function firstMissing(folder: string, major: number): string | undefined {
  const lacks = ([kind, name]: readonly [SearchKind, string]) =>
    explainSearch(kind, name, { major, roots: [folder], env: {} }).found?.source !== "roots";
  const missing = PIECES.find(lacks);
  return missing && `${missing[1]} (${missing[0]})`;
}
