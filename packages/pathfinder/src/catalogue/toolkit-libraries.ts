import {
  type FileNames,
  type Layout,
  LINUX_LIBRARIES,
  named,
  type Piece,
  TORCH_DLLS,
  WINDOWS_LIBRARIES,
  wheelOf,
} from "./piece.ts";

interface Details extends Pick<Piece, "needs" | "wants" | "matchesNvrtc" | "wheel"> {
  /** The numbers in its file names under each major, where they are not the major. */
  readonly numbers?: FileNames;
  readonly linux?: Partial<Layout>;
  readonly win32?: Partial<Layout> | null;
}

/** A library whose CUDA 12 wheel unpacks to `nvidia/<folder>`. */
function library(name: string, folder: string, details: Details = {}): Piece {
  const { numbers = named("#"), linux, win32, ...rest } = details;
  const files = (spell: (number: string) => string) => ({
    13: numbers[13].map(spell),
    12: numbers[12].map(spell),
  });
  const windows = {
    files: files((number) => `${name}64_${number}.dll`),
    wheels: ["nvidia/cu13/bin/{machine}", `nvidia/${folder}/bin`, TORCH_DLLS],
    folders: WINDOWS_LIBRARIES,
    ...win32,
  };
  return {
    kind: "library",
    name,
    origin: "toolkit",
    wheel: wheelOf(folder),
    linux: {
      files: files((number) => `lib${name}.so.${number}`),
      wheels: ["nvidia/cu13/lib", `nvidia/${folder}/lib`],
      folders: LINUX_LIBRARIES,
      ...linux,
    },
    win32: win32 === null ? undefined : windows,
    ...rest,
  };
}

const ONE_BEHIND = { 13: ["12"], 12: ["11"] };
const NPP = "nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc npps".split(" ");
const cupti = (...versions: string[]) => versions.map((version) => `cupti64_${version}.dll`);

export const toolkitLibraries = (): Piece[] => [
  library("cudart", "cuda_runtime"),
  library("nvrtc", "cuda_nvrtc", {
    linux: { companions: ["libnvrtc-builtins.so.#.*"] },
    win32: { files: named("nvrtc64_#0_0.dll"), companions: ["nvrtc-builtins64_#*.dll"] },
  }),
  library("nvJitLink", "nvjitlink", { matchesNvrtc: "must", win32: { files: named("nvJitLink_#0_0.dll") } }),
  library("nvfatbin", "nvfatbin", { matchesNvrtc: "should", win32: { files: named("nvfatbin_#0_0.dll") } }),
  library("nvvm", "nvvm", {
    matchesNvrtc: "should",
    linux: {
      files: named("libnvvm.so.4", "libnvvm.so"),
      wheels: ["nvidia/cu13/lib", "nvidia/cuda_nvcc/nvvm/lib64"],
      folders: ["nvvm/lib64", "nvvm/lib", ...LINUX_LIBRARIES],
    },
    win32: {
      files: named("nvvm70.dll", "nvvm64_40_0.dll", "nvvm64.dll"),
      wheels: ["nvidia/cu13/bin/{machine}", "nvidia/cuda_nvcc/nvvm/bin"],
      folders: ["nvvm/bin/{arch}", "nvvm/bin", ...WINDOWS_LIBRARIES],
    },
  }),
  library("cublas", "cublas", { needs: ["cublasLt"] }),
  library("cublasLt", "cublas", { wants: ["nvrtc"] }),
  library("nvblas", "cublas", { needs: ["cublas", "cublasLt"] }),
  library("cufft", "cufft", { numbers: ONE_BEHIND, wants: ["nvrtc", "nvJitLink"] }),
  library("cufftw", "cufft", { numbers: ONE_BEHIND, needs: ["cufft"] }),
  library("curand", "curand", { numbers: { 13: ["11", "10"], 12: ["10"] } }),
  library("cusolver", "cusolver", {
    numbers: ONE_BEHIND,
    needs: ["nvJitLink", "cusparse", "cublasLt", "cublas"],
  }),
  library("cusolverMg", "cusolver", { numbers: ONE_BEHIND, needs: ["nvJitLink", "cublasLt", "cublas"] }),
  library("cusparse", "cusparse", { numbers: named("12"), needs: ["nvJitLink"] }),
  library("nppc", "npp"),
  ...NPP.map((name) => library(name, "npp", { needs: ["nppc"] })),
  library("nvjpeg", "nvjpeg"),
  library("cufile", "cufile", { numbers: named("0"), win32: null }),
  library("cupti", "cuda_cupti", {
    linux: { folders: ["extras/CUPTI/lib64", ...LINUX_LIBRARIES] },
    win32: {
      // In older releases the name holds CUPTI's own dated version.
      files: {
        13: cupti("13", "2026.*", "2025.4.*", "2025.3.*"),
        12: cupti("12", "2025.2.*", "2025.1.*", "2024.*", "2023.*", "2022.4.*"),
      },
      folders: ["extras/CUPTI/lib/{arch}", "extras/CUPTI/lib64", ...WINDOWS_LIBRARIES],
    },
  }),
  // NVTX 3 is headers. This library exports their functions for other languages, as that of NVTX 2 did.
  library("nvtx", "nvtx", {
    linux: { files: { 13: ["libnvtx3interop.so.1"], 12: ["libnvtx3interop.so.1", "libnvToolsExt.so.1"] } },
    win32: null,
  }),
  library("cudla", "cudla", { numbers: named("1"), win32: { files: named("cudla.dll"), only: "arm64" } }),
];
