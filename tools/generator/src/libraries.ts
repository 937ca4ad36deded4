export type Major = 12 | 13;
export const MAJORS: readonly Major[] = [12, 13];

/** Where a library's declarations come from. */
export interface Library {
  /** The subpath of the bindings, and the name of the model and annotation files. */
  readonly name: string;
  /** What its functions start with. */
  readonly prefix: string;
  /** What most of them have after that, and lose too. */
  readonly infix?: string;
  /** The headers to include. */
  readonly headers: readonly string[];
  /** Headers that those include, and whose declarations belong to the library too. */
  readonly alsoOwns?: readonly string[];
  /** The headers that give each driver function's versions. */
  readonly typedefHeaders?: readonly string[];
  /** Types of other headers that only its attributes use. */
  readonly alsoUses?: readonly string[];
  readonly defines?: readonly string[];
  /** The wheel that holds its first header, in each major that has the library. */
  readonly wheel: Partial<Record<Major, string>>;
  /** Whether that wheel is too large to fetch for a routine run of the tests. */
  readonly large?: true;
}

const both = (wheel: string): Library["wheel"] => ({ 12: `${wheel}-cu12`, 13: wheel });

export const LIBRARIES: readonly Library[] = [
  {
    name: "driver",
    prefix: "cu",
    headers: ["cuda.h", "cudaProfiler.h", "cudaGL.h", "cudaEGL.h", "cudaVDPAU.h"],
    typedefHeaders: ["", "Profiler", "GL", "EGL", "VDPAU"].map((part) => `cuda${part}Typedefs.h`),
    wheel: both("nvidia-cuda-runtime"),
  },
  {
    name: "runtime",
    prefix: "cuda",
    headers: [
      "cuda_runtime_api.h",
      "cuda_profiler_api.h",
      "cuda_gl_interop.h",
      "cuda_egl_interop.h",
      "cuda_vdpau_interop.h",
    ],
    alsoOwns: ["driver_types.h", "device_types.h", "texture_types.h", "surface_types.h", "library_types.h"],
    wheel: both("nvidia-cuda-runtime"),
  },
  { name: "nvrtc", prefix: "nvrtc", headers: ["nvrtc.h"], wheel: both("nvidia-cuda-nvrtc") },
  {
    name: "nvjitlink",
    prefix: "nvJitLink",
    headers: ["nvJitLink.h"],
    defines: ["NVJITLINK_NO_INLINE"],
    wheel: both("nvidia-nvjitlink"),
  },
  {
    name: "nvvm",
    prefix: "nvvm",
    headers: ["nvvm.h"],
    wheel: { 12: "nvidia-cuda-nvcc-cu12", 13: "nvidia-nvvm" },
  },
  { name: "nvfatbin", prefix: "nvFatbin", headers: ["nvFatbin.h"], wheel: both("nvidia-nvfatbin") },
  { name: "nvml", prefix: "nvml", headers: ["nvml.h"], wheel: both("nvidia-nvml-dev") },
  { name: "cufile", prefix: "cuFile", headers: ["cufile.h"], wheel: both("nvidia-cufile") },
  { name: "cudla", prefix: "cudla", headers: ["cudla.h"], wheel: { 13: "nvidia-cudla" } },
  {
    name: "nccl",
    prefix: "nccl",
    headers: ["nccl.h"],
    wheel: { 12: "nvidia-nccl-cu12", 13: "nvidia-nccl-cu13" },
  },
  {
    name: "cublas",
    prefix: "cublas",
    headers: ["cublas_v2.h", "cublas_half.h"],
    alsoOwns: ["cublas_api.h"],
    wheel: both("nvidia-cublas"),
    large: true,
  },
  {
    name: "cublaslt",
    prefix: "cublasLt",
    headers: ["cublasLt.h"],
    alsoUses: ["cublasOperation_t", "cublasFillMode_t"],
    wheel: both("nvidia-cublas"),
    large: true,
  },
  {
    name: "cufft",
    prefix: "cufft",
    headers: ["cufft.h", "cufftXt.h"],
    wheel: both("nvidia-cufft"),
    large: true,
  },
  { name: "curand", prefix: "curand", headers: ["curand.h"], wheel: both("nvidia-curand"), large: true },
  {
    name: "cusolver",
    prefix: "cusolver",
    infix: "Dn",
    headers: ["cusolverDn.h"],
    alsoOwns: ["cusolver_common.h"],
    wheel: both("nvidia-cusolver"),
    large: true,
  },
  {
    name: "cusparse",
    prefix: "cusparse",
    headers: ["cusparse.h"],
    wheel: both("nvidia-cusparse"),
    large: true,
  },
  {
    name: "cupti",
    prefix: "cupti",
    headers: [
      "cupti_result.h",
      "cupti_version.h",
      "cupti_callbacks.h",
      "cupti_activity.h",
      "cupti_driver_cbid.h",
      "cupti_runtime_cbid.h",
      "cupti_nvtx_cbid.h",
    ],
    alsoOwns: ["cupti_activity_deprecated.h"],
    wheel: both("nvidia-cuda-cupti"),
  },
  {
    name: "nvtx",
    prefix: "nvtx",
    headers: ["nvtx3/nvToolsExt.h", "nvtx3/nvToolsExtCuda.h"],
    defines: ["NVTX_NO_IMPL"],
    wheel: both("nvidia-nvtx"),
  },
];

export const librariesOf = (major: Major): Library[] => LIBRARIES.filter((library) => major in library.wheel);

/** A function's C name without the library's prefix. */
export function stemOf({ prefix, infix = "" }: Library, cName: string): string {
  return cName.slice(prefix.length + (cName.startsWith(infix, prefix.length) ? infix.length : 0));
}
