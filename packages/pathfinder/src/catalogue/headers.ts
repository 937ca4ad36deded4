import { type Layout, named, type Piece, wheelOf } from "./piece.ts";

const INCLUDE = ["include", "targets/{target}/include", "include/{triple}"];

interface Details extends Partial<Pick<Piece, "alias" | "matchesNvrtc" | "variable" | "wheel">> {
  readonly wheels?: readonly string[];
  readonly folders?: readonly string[];
  readonly win32?: Partial<Layout> | null;
}

function headers(origin: Piece["origin"], name: string, marker: string, details: Details): Piece {
  const { wheels = [], folders = INCLUDE, win32, ...rest } = details;
  const linux = { files: named(marker), wheels, folders };
  const windows = win32 === null ? undefined : { ...linux, ...win32 };
  return { kind: "headers", name, origin, linux, win32: windows, ...rest };
}

/** Headers whose CUDA 12 wheel unpacks to `nvidia/<folder>`. */
function toolkit(name: string, marker: string, folder: string, details: Details = {}): Piece {
  const wheels = ["nvidia/cu13/include", `nvidia/${folder}/include`];
  return headers("toolkit", name, marker, { wheels, wheel: wheelOf(folder), ...details });
}

function separate(name: string, marker: string, wheel: string, wheels: string[], details?: Details): Piece {
  return headers("separate", name, marker, { wheels, wheel, ...details });
}

const SHARED = ["nvidia/cu13/include", "nvidia/cu12/include"];
const CUQUANTUM = ["cudensitymat", "cupauliprop", "cutensornet", "custabilizer", "custatevec"];

export const headerSets = (): Piece[] => [
  toolkit("cudart", "cuda_runtime.h", "cuda_runtime", { matchesNvrtc: "must" }),
  toolkit("crt", "crt/host_defines.h", "cuda_nvcc", { matchesNvrtc: "must", wheel: "nvidia-cuda-crt" }),
  toolkit("cccl", "cuda/std/version", "cuda_cccl", {
    matchesNvrtc: "must",
    wheels: ["nvidia/cu13/include/cccl", "nvidia/cuda_cccl/include"],
    folders: [...INCLUDE, "include/targets/{arch}"].flatMap((folder) => [`${folder}/cccl`, folder]),
  }),
  toolkit("nvrtc", "nvrtc.h", "cuda_nvrtc", { matchesNvrtc: "should" }),
  toolkit("nvjitlink", "nvJitLink.h", "nvjitlink", { matchesNvrtc: "should" }),
  toolkit("nvfatbin", "nvFatbin.h", "nvfatbin", { matchesNvrtc: "should" }),
  toolkit("nvvm", "nvvm.h", "cuda_nvcc/nvvm", {
    matchesNvrtc: "should",
    wheel: "nvidia-nvvm",
    folders: ["nvvm/include", ...INCLUDE],
  }),
  toolkit("nvcc", "fatbinary_section.h", "cuda_nvcc"),
  ...["cublas", "cufft", "curand", "cusparse", "npp", "nvjpeg"].map((name) =>
    toolkit(name, `${name}.h`, name),
  ),
  toolkit("cusolver", "cusolverDn.h", "cusolver"),
  toolkit("profiler", "cuda_profiler_api.h", "cuda_profiler_api"),
  toolkit("cupti", "cupti.h", "cuda_cupti", { folders: ["extras/CUPTI/include", ...INCLUDE] }),
  toolkit("nvtx", "nvtx3/nvToolsExt.h", "nvtx"),
  toolkit("nvml", "nvml.h", "nvml_dev"),
  toolkit("cufile", "cufile.h", "cufile", { win32: null }),
  toolkit("cudla", "cudla.h", "cudla", { win32: null }),

  separate("cudnn", "cudnn.h", "nvidia-cudnn", ["nvidia/cudnn/include"], {
    variable: "CUDNN_PATH",
    win32: { folders: ["include/1*", "include"], homes: ["NVIDIA/CUDNN/v9.*"] },
  }),
  separate("cusolverMp", "cusolverMp.h", "nvidia-cusolvermp", SHARED, { win32: null }),
  separate("mathdx", "libmathdx.h", "nvidia-libmathdx", SHARED),
  separate("cusparseLt", "cusparseLt.h", "nvidia-cusparselt", [
    "nvidia/cu13/include",
    "nvidia/cusparselt/include",
  ]),
  separate("cute", "cute/tensor.hpp", "nvidia-cutlass", ["cutlass_library/source/include"]),
  separate("cutlass", "cutlass/cutlass.h", "nvidia-cutlass", ["cutlass_library/source/include"]),
  separate("cutensor", "cutensor.h", "cutensor", ["cutensor/include"]),
  ...CUQUANTUM.map((name) => separate(name, `${name}.h`, name, ["cuquantum/include"], { win32: null })),
  separate("nccl", "nccl.h", "nvidia-nccl", ["nvidia/nccl/include"], {
    variable: "NCCL_HOME",
    folders: [...INCLUDE, "build/include"],
    win32: null,
  }),
  // TensorRT's wheels have no headers.
  headers("separate", "nvinfer", "NvInfer.h", { alias: "tensorrt" }),
  separate("nvshmem", "nvshmem.h", "nvidia-nvshmem", ["nvidia/nvshmem/include"], {
    folders: ["include/nvshmem_*", ...INCLUDE],
    win32: null,
  }),
];
