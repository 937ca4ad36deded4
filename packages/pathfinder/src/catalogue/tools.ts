import { type Layout, named, type Piece } from "./piece.ts";

function tool(name: string, wheel?: string, linux?: Partial<Layout>, win32?: Partial<Layout>): Piece {
  const wheels = ["nvidia/cu13/bin", "nvidia/cuda_nvcc/bin"];
  return {
    kind: "tool",
    name,
    origin: "toolkit",
    wheel,
    linux: { files: named(name), wheels, folders: ["bin", "lib/nvidia-cuda-toolkit/bin", "."], ...linux },
    win32: {
      files: named(`${name}.exe`),
      wheels,
      folders: ["bin/{arch}", "bin/{machine}", "bin", "."],
      ...win32,
    },
  };
}

/** The profilers have their own installers and versions, and serve every major. */
function nsight(name: string, product: "Systems" | "Compute"): Piece {
  const folder = product.toLowerCase();
  const wheels = [`nvidia/nsight_${folder}/bin`];
  const linux = { wheels, homes: [`opt/nvidia/nsight-${folder}/*`] };
  const win32 = {
    files: named(`${name}.bat`, `${name}.exe`),
    wheels,
    folders: ["bin", "target-windows-{arch}", "host-windows-{arch}", "."],
    homes: [`NVIDIA Corporation/Nsight ${product} *`],
  };
  return { ...tool(name, undefined, linux, win32), origin: "separate" };
}

export const tools = (): Piece[] => [
  ...["nvcc", "ptxas", "fatbinary", "bin2c", "nvlink"].map((name) => tool(name, "nvidia-cuda-nvcc")),
  ...["nvdisasm", "cuobjdump", "nvprune", "cuda-gdb", "cuda-gdbserver", "nvprof"].map((name) => tool(name)),
  tool("compute-sanitizer", "nvidia-cuda-sanitizer-api", undefined, {
    files: named("compute-sanitizer.bat", "compute-sanitizer.exe"),
    folders: ["bin", "compute-sanitizer", "."],
  }),
  nsight("nsys", "Systems"),
  nsight("nsight-sys", "Systems"),
  nsight("ncu", "Compute"),
  nsight("nsight-compute", "Compute"),
];
