import { type Layout, LINUX_LIBRARIES, named, type Piece, TORCH_DLLS, WINDOWS_LIBRARIES } from "./piece.ts";

function linux(sonames: string, wheels: string[], more: Partial<Layout> = {}): Layout {
  return { files: named(...sonames.split(" ")), wheels, folders: LINUX_LIBRARIES, ...more };
}

function win32(dlls: string, wheels: string[], more: Partial<Layout> = {}): Layout {
  return { files: named(...dlls.split(" ")), wheels, folders: WINDOWS_LIBRARIES, ...more };
}

/** NVIDIA's Linux packages and archives keep each major's build in a folder of its own. */
function byMajor(product: string): Partial<Layout> {
  return { folders: [`lib/{triple}/${product}/1*`, `lib64/${product}/1*`, "lib/1*", ...LINUX_LIBRARIES] };
}

function separate(name: string, wheel: string, details: Partial<Piece>): Piece {
  return { kind: "library", name, origin: "separate", wheel, ...details };
}

function cuquantum(name: string, number: number, needs: string[] = []): Piece {
  const layout = linux(`lib${name}.so.${number}`, ["cuquantum/lib"], byMajor("libcuquantum"));
  return separate(name, name, { linux: layout, needs });
}

function cutensor(name: string, needs: string[], onWindows: boolean): Piece {
  return separate(name, "cutensor", {
    linux: linux(`lib${name}.so.2`, ["cutensor/lib"], byMajor("libcutensor")),
    win32: onWindows ? win32(`${name}.dll`, ["cutensor/bin"]) : undefined,
    needs,
  });
}

function tensorrt(name: string, wheel: string, details: Partial<Piece> = {}): Piece {
  const wheels = [`${wheel.replace("-", "_")}_libs`];
  return separate(name, wheel, {
    linux: linux(`lib${name}.so.11 lib${name}.so.10`, wheels),
    win32: win32(`${name}_11.dll ${name}_10.dll`, wheels, { folders: [...WINDOWS_LIBRARIES, "lib"] }),
    headers: "nvinfer",
    ...details,
  });
}

const SHARED_LIB = ["nvidia/cu13/lib", "nvidia/cu12/lib"];
const SHARED_BIN = ["nvidia/cu13/bin/{machine}", "nvidia/cu13/bin", "nvidia/cu12/bin"];

export const separateLibraries = (): Piece[] => [
  separate("cublasmp", "nvidia-cublasmp", {
    linux: linux("libcublasmp.so.0", ["nvidia/cublasmp/cu1*/lib"], byMajor("libcublasmp")),
    needs: ["cublas", "cublasLt", "nvshmem_host"],
    wants: ["nccl"],
  }),
  separate("cufftMp", "nvidia-cufftmp", {
    linux: {
      files: { 13: ["libcufftMp.so.12"], 12: ["libcufftMp.so.11"] },
      wheels: ["nvidia/cufftmp/cu1*/lib"],
      folders: LINUX_LIBRARIES,
    },
    needs: ["nvshmem_host"],
    // It exports the same names as cuFFT.
    deepBind: true,
  }),
  separate("cudnn", "nvidia-cudnn", {
    linux: linux("libcudnn.so.9", ["nvidia/cudnn/lib"]),
    win32: win32("cudnn64_9.dll", ["nvidia/cudnn/bin/{machine}", "nvidia/cudnn/bin", TORCH_DLLS], {
      folders: ["bin/1*/{arch}", "bin/1*", ...WINDOWS_LIBRARIES],
      homes: ["NVIDIA/CUDNN/v9.*"],
      companions: ["cudnn_*64_9.dll"],
    }),
    variable: "CUDNN_PATH",
    needs: ["cublasLt"],
    wants: ["nvrtc"],
  }),
  separate("cusolverMp", "nvidia-cusolvermp", {
    linux: linux("libcusolverMp.so.0", SHARED_LIB, byMajor("libcusolvermp")),
    needs: ["cublas", "cudart", "cusolver", "nccl"],
  }),
  separate("mathdx", "nvidia-libmathdx", {
    linux: linux("libmathdx.so.0", SHARED_LIB),
    win32: win32("mathdx64_0.dll", SHARED_BIN),
    needs: ["nvrtc"],
  }),
  separate("cudss", "nvidia-cudss", {
    linux: linux("libcudss.so.1 libcudss.so.0", SHARED_LIB, byMajor("libcudss")),
    win32: win32("cudss64_1.dll cudss64_0.dll", SHARED_BIN),
    needs: ["cublas", "cublasLt"],
    wants: ["nvrtc"],
  }),
  separate("cusparseLt", "nvidia-cusparselt", {
    linux: linux(
      "libcusparseLt.so.0",
      ["nvidia/cu13/lib", "nvidia/cusparselt/lib"],
      byMajor("libcusparseLt"),
    ),
    win32: {
      files: { 13: ["cusparseLt_13.dll", "cusparseLt.dll"], 12: ["cusparseLt.dll"] },
      wheels: ["nvidia/cu13/bin/{arch}", "nvidia/cusparselt/bin"],
      folders: WINDOWS_LIBRARIES,
    },
  }),
  cutensor("cutensor", ["cublasLt"], true),
  cutensor("cutensorMg", ["cutensor", "cublasLt"], true),
  cutensor("cutensorMp", ["cutensor", "cublasLt", "cudart", "nccl"], false),
  cuquantum("cudensitymat", 0, ["cutensornet", "cutensor", "cusolver", "cublas", "curand", "cusparse"]),
  cuquantum("cupauliprop", 0),
  cuquantum("cutensornet", 2, ["cutensor", "cublas", "cusolver"]),
  cuquantum("custabilizer", 0),
  cuquantum("custatevec", 1, ["cublas", "cublasLt"]),
  separate("nccl", "nvidia-nccl", {
    linux: linux("libnccl.so.2", ["nvidia/nccl/lib"], { folders: [...LINUX_LIBRARIES, "build/lib"] }),
    variable: "NCCL_HOME",
  }),
  tensorrt("nvinfer", "tensorrt", { alias: "tensorrt" }),
  tensorrt("nvinfer_plugin", "tensorrt", { needs: ["nvinfer"] }),
  tensorrt("nvonnxparser", "tensorrt", { needs: ["nvinfer"] }),
  tensorrt("nvinfer_lean", "tensorrt-lean"),
  separate("nvpl_fftw", "nvpl-fft", { linux: linux("libnvpl_fftw.so.0", ["nvpl/lib"]) }),
  separate("nvshmem_host", "nvidia-nvshmem", {
    linux: linux("libnvshmem_host.so.3", ["nvidia/nvshmem/lib"], byMajor("nvshmem")),
  }),
];

function driver(name: string, soname: string, dll?: string): Piece {
  const layout = (file: string) => ({ files: named(file), wheels: [], folders: ["."] });
  return {
    kind: "library",
    name,
    origin: "driver",
    linux: layout(soname),
    win32: dll ? layout(dll) : undefined,
  };
}

export const driverLibraries = (): Piece[] => [
  { ...driver("cuda", "libcuda.so.1", "nvcuda.dll"), headers: "cudart" },
  driver("nvml", "libnvidia-ml.so.1", "nvml.dll"),
  driver("nvcudla", "libnvcudla.so"),
];
