/** The files that make a whole compiler of CUDA 13. */
export const CUDA_13 = [
  ...["nvrtc.so.13", "nvJitLink.so.13", "nvvm.so.4", "nvfatbin.so.13", "cudart.so.13", "cudadevrt.a"].map(
    (name) => `lib/lib${name}`,
  ),
  ...["cuda_runtime.h", "crt/host_defines.h", "cccl/cuda/std/version"].map((name) => `include/${name}`),
  "nvvm/libdevice/libdevice.10.bc",
].map((file) => `nvidia/cu13/${file}`);
