import { LINUX_LIBRARIES, named, type Piece } from "./piece.ts";

function runtimeArchive(name: string): Piece {
  return {
    kind: "static",
    name,
    origin: "toolkit",
    wheel: "nvidia-cuda-runtime",
    matchesNvrtc: "must",
    linux: {
      files: named(`lib${name}.a`),
      wheels: ["nvidia/cu13/lib", "nvidia/cuda_runtime/lib"],
      folders: LINUX_LIBRARIES,
    },
    win32: {
      files: named(`${name}.lib`),
      wheels: ["nvidia/cu13/lib/{arch}", "nvidia/cuda_runtime/lib/{arch}"],
      folders: ["lib/{arch}", "lib", "."],
    },
  };
}

export const staticLibraries = (): Piece[] => ["cudadevrt", "cudart_static"].map(runtimeArchive);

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
