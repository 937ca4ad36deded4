import { LINUX_LIBRARIES, named, type Piece } from "./piece.ts";

export const staticLibraries = (): Piece[] => [
  {
    kind: "static",
    name: "cudadevrt",
    origin: "toolkit",
    wheel: "nvidia-cuda-runtime",
    matchesNvrtc: "must",
    linux: {
      files: named("libcudadevrt.a"),
      wheels: ["nvidia/cu13/lib", "nvidia/cuda_runtime/lib"],
      folders: LINUX_LIBRARIES,
    },
    win32: {
      files: named("cudadevrt.lib"),
      wheels: ["nvidia/cu13/lib/{arch}", "nvidia/cuda_runtime/lib/{arch}"],
      folders: ["lib/{arch}", "lib", "."],
    },
  },
];

const LIBDEVICE = {
  files: named("libdevice.10.bc"),
  wheels: ["nvidia/cu13/nvvm/libdevice", "nvidia/cuda_nvcc/nvvm/libdevice"],
  folders: ["nvvm/libdevice", "lib/cuda/nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice", "."],
};

function deviceLibrary(product: string, variable?: Piece["variable"]): Piece {
  const name = `${product}_device`;
  const linux = {
    files: named(`lib${name}.bc`),
    wheels: [`nvidia/${product}/lib`],
    folders: LINUX_LIBRARIES,
  };
  return { kind: "bitcode", name, origin: "separate", wheel: `nvidia-${product}`, variable, linux };
}

export const bitcode = (): Piece[] => [
  {
    kind: "bitcode",
    name: "device",
    origin: "toolkit",
    wheel: "nvidia-nvvm",
    matchesNvrtc: "must",
    linux: LIBDEVICE,
    win32: LIBDEVICE,
  },
  deviceLibrary("nccl", "NCCL_HOME"),
  deviceLibrary("nvshmem"),
];
