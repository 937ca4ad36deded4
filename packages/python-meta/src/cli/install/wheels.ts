import { existsSync, readdirSync } from "node:fs";
import {
  explainSearch,
  findProducts,
  type ProductName,
  type SearchKind,
} from "@cuda-node/pathfinder/internal";

/** What one run of a client fetches. */
export interface Download {
  readonly title: string;
  /** The library that shows which copy a program would use. */
  readonly library: string;
  readonly wheels: readonly string[];
  /** The first piece that `folder` should hold and does not, or holds damaged. */
  firstMissing(folder: string): string | undefined;
}

type Pieces = readonly (readonly [SearchKind, string])[];

const CUDA_13 = ["cuda-nvrtc", "nvjitlink", "nvvm", "nvfatbin", "cuda-runtime", "cuda-crt"];
// CUDA 12 keeps crt and NVVM in nvcc's wheel.
const CUDA_12 = ["cuda-nvrtc", "nvjitlink", "cuda-nvcc", "nvfatbin", "cuda-runtime", "cuda-cccl"];

/** The wheels of the releases that the bindings were generated from. */
const COMPILER_WHEELS: Readonly<Record<number, readonly string[]>> = {
  // CCCL's wheel has its own version after the major: 3.5 is the one in CUDA 13.5.
  13: [...CUDA_13.map((name) => `nvidia-${name}==13.5.*`), "nvidia-cuda-cccl==13.3.5.*"],
  12: CUDA_12.map((name) => `nvidia-${name}-cu12==12.9.*`),
};

/** Each library's own version in those releases. */
const VERSIONS: Readonly<Record<ProductName, Readonly<Record<number, string>>>> = {
  cublas: { 13: "13.11", 12: "12.9" },
  cufft: { 13: "12.5", 12: "11.4" },
  curand: { 13: "10.4.5", 12: "10.3.10" },
  cusparse: { 13: "12.9", 12: "12.5.10" },
  cusolver: { 13: "12.4", 12: "11.7.5" },
  cupti: { 13: "13.5", 12: "12.9" },
  nvtx: { 13: "13.5", 12: "12.9" },
  nccl: { 13: "2.32", 12: "2.32" },
  cufile: { 13: "1.20", 12: "1.14" },
};

const COMPILER_PIECES: Pieces = [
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

export function compilerDownload(major: number): Download {
  return {
    title: `CUDA ${major}`,
    library: "nvrtc",
    wheels: COMPILER_WHEELS[major],
    firstMissing: (folder) => firstMissing(COMPILER_PIECES, folder, major),
  };
}

/** The libraries with these names, each after those that it loads. */
export function libraryDownloads(names: readonly string[], major: number): Download[] {
  return findProducts(names, major).map(({ name, wheel, pieces }) => ({
    title: `${name} for CUDA ${major}`,
    library: name,
    wheels: [`${wheel}==${VERSIONS[name][major]}.*`],
    firstMissing: (folder) =>
      firstMissing(pieces, folder, major) ?? (hasRecord(folder, wheel) ? undefined : `record of ${wheel}`),
  }));
}

function firstMissing(pieces: Pieces, folder: string, major: number): string | undefined {
  const lacks = ([kind, name]: Pieces[number]) =>
    explainSearch(kind, name, { major, roots: [folder], env: {} }).found?.source !== "roots";
  const missing = pieces.find(lacks);
  return missing && `${missing[1]} (${missing[0]})`;
}

/** A wheel's record is moved into place last, so it shows that all of its files have arrived. */
function hasRecord(folder: string, wheel: string): boolean {
  const start = `${wheel.replaceAll("-", "_")}-`;
  return existsSync(folder) && readdirSync(folder).some((name) => name.startsWith(start));
}
