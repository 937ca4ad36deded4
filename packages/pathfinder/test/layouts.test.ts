import { describe, expect, test } from "vitest";
import { piecesOf } from "../src/catalogue/index.ts";
import { listNames, type SearchKind, type SearchOptions } from "../src/index.ts";
import { dll, Machine } from "./machine.ts";

type Row = [kind: SearchKind, name: string, major: number | undefined, file: string];

function check(title: string, options: SearchOptions, rows: Row[], ...others: string[]): void {
  describe(title, () => {
    test.each(rows)("%s %s of CUDA %s is %s", (kind, name, major, file) => {
      const machine = new Machine(...rows.map((row) => row[3].replace("|", "/")), ...others);
      const { found } = machine.explain(kind, name, { ...options, major });
      expect([found?.path, found?.major]).toEqual([file.split("|")[0], major]);
    });
  });
}

const WINDOWS = { platform: "win32", env: { ProgramFiles: "/Programs" } } as const;
const V12 = "/Programs/NVIDIA GPU Computing Toolkit/CUDA/v12.9";
const V13 = "/Programs/NVIDIA GPU Computing Toolkit/CUDA/v13.0";

// For headers, `|` stands between the folder and its marker.
check(
  "Windows toolkits",
  WINDOWS,
  [
    ["library", "nvrtc", 12, `${V12}/bin/nvrtc64_120_0.dll`],
    ["library", "nvrtc", 13, `${V13}/bin/x64/nvrtc64_130_0.dll`],
    ["library", "nvJitLink", 13, `${V13}/bin/x64/NVJITLINK_130_0.DLL`],
    ["library", "nvvm", 12, `${V12}/nvvm/bin/nvvm64_40_0.dll`],
    ["library", "nvvm", 13, `${V13}/nvvm/bin/x64/nvvm64_40_0.dll`],
    ["library", "cupti", 12, `${V12}/extras/CUPTI/lib64/cupti64_2025.2.1.dll`],
    ["library", "cupti", 13, `${V13}/extras/CUPTI/lib64/cupti64_2025.3.1.dll`],
    ["library", "cufft", 13, `${V13}/bin/x64/cufft64_12.dll`],
    ["library", "cudnn", 12, "/Programs/NVIDIA/CUDNN/v9.10/bin/12.9/cudnn64_9.dll"],
    ["library", "cudnn", 13, "/Programs/NVIDIA/CUDNN/v9.10/bin/13.0/x64/cudnn64_9.dll"],
    ["headers", "cudnn", 12, "/Programs/NVIDIA/CUDNN/v9.10/include/12.9|cudnn.h"],
    ["headers", "cccl", 13, `${V13}/include/cccl|cuda/std/version`],
    ["static", "cudadevrt", 12, `${V12}/lib/x64/cudadevrt.lib`],
    ["tool", "ptxas", 12, `${V12}/bin/ptxas.exe`],
    ["tool", "compute-sanitizer", 13, `${V13}/bin/compute-sanitizer.bat`],
    ["tool", "ncu", undefined, "/Programs/NVIDIA Corporation/Nsight Compute 2025.3.0/ncu.bat"],
    [
      "tool",
      "nsys",
      undefined,
      "/Programs/NVIDIA Corporation/Nsight Systems 2025.3.2/target-windows-x64/nsys.exe",
    ],
  ],
  `${V12}/bin/nvrtc64_120_0.alt.dll`,
  "/Programs/NVIDIA/CUDNN/v9.8/bin/12.8/cudnn64_9.dll",
);

check("Windows wheels", { platform: "win32", env: { Virtual_Env: '"/v"' } }, [
  ["library", "cupti", 13, "/v/Lib/site-packages/nvidia/cu13/bin/x86_64/cupti64_13.dll"],
  ["library", "cudart", 12, "/v/Lib/site-packages/nvidia/cuda_runtime/bin/cudart64_12.dll"],
  ["library", "nvvm", 12, "/v/Lib/site-packages/nvidia/cuda_nvcc/nvvm/bin/nvvm64_40_0.dll"],
]);

check(
  "PyTorch on Windows, beside wheels of another major",
  { platform: "win32", roots: ["/s"] },
  [
    ["library", "cublas", 12, "/s/torch/lib/cublas64_12.dll"],
    ["library", "curand", 12, "/s/torch/lib/curand64_10.dll"],
    ["library", "cudnn", 12, "/s/torch/lib/cudnn64_9.dll"],
    ["library", "cupti", 12, "/s/torch/lib/cupti64_2023.1.1.dll"],
  ],
  "/s/torch/lib/cudart64_12.dll",
  "/s/nvidia/cu13/bin/x86_64/nvrtc-builtins64_135.dll",
);

check(
  "TensorRT's wheels",
  { roots: ["/s"] },
  [
    ["library", "TensorRT", 12, "/s/tensorrt_libs/libnvinfer.so.10"],
    ["library", "nvonnxparser", 12, "/s/tensorrt_libs/libnvonnxparser.so.10"],
    ["library", "nvinfer_lean", 13, "/s/tensorrt_lean_libs/libnvinfer_lean.so.11"],
  ],
  "/s/tensorrt_cu12_libs-10.13.dist-info/RECORD",
  "/s/tensorrt_lean_cu13_libs-11.4.dist-info/RECORD",
);

check("TensorRT's archive on Windows", { platform: "win32", env: { PATH: "/TensorRT/lib" } }, [
  ["library", "nvinfer", undefined, "/TensorRT/lib/nvinfer_10.dll"],
  ["headers", "tensorrt", undefined, "/TensorRT/include|NvInfer.h"],
]);

check(
  "Windows on arm64",
  { platform: "win32", arch: "arm64", env: { CUDA_PATH: V13 }, roots: ["/site"] },
  [
    ["library", "cublas", 13, "/site/nvidia/cu13/bin/arm64/cublas64_13.dll"],
    ["library", "cupti", 13, `${V13}/extras/CUPTI/lib/arm64/cupti64_13.dll`],
    ["library", "cudla", 13, `${V13}/bin/arm64/cudla.dll`],
    ["static", "cudadevrt", 13, `${V13}/lib/arm64/cudadevrt.lib`],
  ],
  "/site/nvidia/cu13/bin/x86_64/cublas64_13.dll",
);

check(
  "conda on Windows",
  { platform: "win32", env: { CONDA_PREFIX: "/c" } },
  [
    ["library", "cusparse", 13, "/c/Library/bin/cusparse64_12.dll"],
    ["headers", "cccl", 13, "/c/Library/include/targets/x64/cccl|cuda/std/version"],
    ["bitcode", "device", 13, "/c/Library/nvvm/libdevice/libdevice.10.bc"],
  ],
  "/c/conda-meta/cuda-version-13.0-h0_3.json",
);

check(
  "sonames that are not the major",
  { roots: ["/s"] },
  [
    ["library", "cufft", 13, "/s/nvidia/cu13/lib/libcufft.so.12"],
    ["library", "cufft", 12, "/s/nvidia/cufft/lib/libcufft.so.11"],
    ["library", "cusolver", 13, "/s/nvidia/cu13/lib/libcusolver.so.12"],
    ["library", "cusolver", 12, "/s/nvidia/cusolver/lib/libcusolver.so.11"],
    ["library", "curand", 13, "/s/nvidia/cu13/lib/libcurand.so.10"],
    ["library", "curand", 12, "/s/nvidia/curand/lib/libcurand.so.10"],
    ["library", "cusparse", 13, "/s/nvidia/cu13/lib/libcusparse.so.12"],
    ["library", "cusparse", 12, "/s/nvidia/cusparse/lib/libcusparse.so.12"],
    ["library", "cufile", 13, "/s/nvidia/cu13/lib/libcufile.so.0"],
    ["library", "cufile", 12, "/s/nvidia/cufile/lib/libcufile.so.0"],
    ["library", "nvtx", 13, "/s/nvidia/cu13/lib/libnvtx3interop.so.1"],
    ["library", "nvtx", 12, "/s/nvidia/nvtx/lib/libnvToolsExt.so.1"],
    ["headers", "nvtx", 12, "/s/nvidia/nvtx/include|nvtx3/nvToolsExt.h"],
    ["headers", "cupti", 12, "/s/nvidia/cuda_cupti/include|cupti.h"],
    ["headers", "cupti", 13, "/s/nvidia/cu13/include|cupti.h"],
    ["library", "cudnn", 12, "/s/nvidia/cudnn/lib/libcudnn.so.9"],
    ["library", "nccl", 13, "/s/nvidia/nccl/lib/libnccl.so.2"],
    ["library", "cutensor", 12, "/s/cutensor/lib/libcutensor.so.2"],
    ["library", "cublasmp", 13, "/s/nvidia/cublasmp/cu13/lib/libcublasmp.so.0"],
    ["bitcode", "nccl_device", 13, "/s/nvidia/nccl/lib/libnccl_device.bc"],
  ],
  ...["nvidia_cudnn_cu12-9.1", "nvidia_nccl_cu13-2.28", "cutensor_cu12-2.3"].map(
    (name) => `/s/${name}.dist-info/RECORD`,
  ),
);

check("a toolkit known only to the loader", { env: { LD_LIBRARY_PATH: "/t/targets/x86_64-linux/lib" } }, [
  ["library", "cudart", 12, "/t/targets/x86_64-linux/lib/libcudart.so.12"],
  ["library", "nvvm", 12, "/t/nvvm/lib64/libnvvm.so.4"],
  ["library", "cupti", 12, "/t/extras/CUPTI/lib64/libcupti.so.12"],
  ["headers", "cupti", 12, "/t/extras/CUPTI/include|cupti.h"],
  ["library", "nvtx", 12, "/t/targets/x86_64-linux/lib/libnvtx3interop.so.1"],
  ["headers", "cudart", 12, "/t/targets/x86_64-linux/include|cuda_runtime.h"],
  ["tool", "cuobjdump", 12, "/t/bin/cuobjdump"],
]);

check("Debian", {}, [
  ["library", "nvrtc", 12, "/usr/lib/x86_64-linux-gnu/libnvrtc.so.12"],
  ["library", "nvvm", 12, "/usr/lib/x86_64-linux-gnu/libnvvm.so.4"],
  ["library", "nvshmem_host", 13, "/usr/lib/x86_64-linux-gnu/nvshmem/13/libnvshmem_host.so.3"],
  ["library", "nvinfer", undefined, "/usr/lib/x86_64-linux-gnu/libnvinfer.so.11"],
  ["headers", "nvinfer", undefined, "/usr/include/x86_64-linux-gnu|NvInfer.h"],
  ["library", "cudnn", undefined, "/usr/lib/x86_64-linux-gnu/libcudnn.so.9"],
  ["library", "cuda", undefined, "/usr/lib/x86_64-linux-gnu/nvidia/current/libcuda.so.1"],
  ["headers", "cudart", 12, "/usr/include|cuda_runtime.h"],
  ["headers", "nvshmem", 13, "/usr/include/nvshmem_13|nvshmem.h"],
  ["bitcode", "device", 12, "/usr/lib/cuda/nvvm/libdevice/libdevice.10.bc"],
  ["static", "cudadevrt", 12, "/usr/lib/x86_64-linux-gnu/libcudadevrt.a"],
]);

check("NixOS", { env: { CUDA_PATH: "/nix/store/abc-cuda-merged" } }, [
  ["library", "cudart", 12, "/nix/store/abc-cuda-merged/lib/libcudart.so.12"],
  ["library", "cuda", undefined, "/run/opengl-driver/lib/libcuda.so.1"],
  ["library", "nvml", undefined, "/run/opengl-driver/lib/libnvidia-ml.so.1"],
]);

check("a container", {}, [
  ["library", "cublas", 13, "/usr/local/cuda/targets/x86_64-linux/lib/libcublas.so.13.0.2.14"],
  ["library", "cuda", undefined, "/usr/local/nvidia/lib64/libcuda.so.1"],
  ["tool", "nsys", undefined, "/opt/nvidia/nsight-systems/2025.3.2/bin/nsys"],
]);

check("Jetson", { arch: "arm64" }, [
  ["library", "cudla", 12, "/usr/local/cuda-12.6/targets/aarch64-linux/lib/libcudla.so.1"],
  ["library", "cuda", undefined, "/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1"],
  ["library", "nvcudla", undefined, "/usr/lib/aarch64-linux-gnu/nvidia/libnvcudla.so"],
]);

test("NVVM's folder on Windows is told apart by the DLL's architecture", () => {
  const machine = new Machine().write("/t/nvvm/bin/nvvm70.dll", dll("arm64"));
  const options = { platform: "win32", roots: ["/t"] } as const;
  expect(machine.find("library", "nvvm", { ...options, arch: "arm64" })).toBe("/t/nvvm/bin/nvvm70.dll");
  expect(machine.explain("library", "nvvm", options).passedOver).toEqual([
    { path: "/t/nvvm/bin/nvvm70.dll", reason: "it is built for win32-arm64, not win32-x64" },
  ]);
});

test("the catalogue is whole, and every dependency is in it", () => {
  const kinds = ["library", "headers", "tool", "static", "bitcode"] as const;
  expect(kinds.map((kind) => new Set(listNames(kind)).size)).toEqual([55, 36, 16, 2, 3]);
  const dependencies = piecesOf("library").flatMap(({ needs = [], wants = [] }) => [...needs, ...wants]);
  expect(listNames("library")).toEqual(expect.arrayContaining(dependencies));
});
