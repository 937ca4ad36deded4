// The headers that only the host's code needs, and that are left out even where they are installed.
import { TORCH } from "./torch.ts";

export interface Library {
  readonly headers: RegExp;
  /** The macros that its headers may define. */
  readonly macros: RegExp;
  /** What device code gets by including one of them. */
  readonly brings?: string;
}

const HALVES = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
const COMPLEX = "#include <cuComplex.h>\n";

/** Also what nvcc includes unasked. */
export const C_LIBRARY: Library = {
  headers:
    /^([a-z_]+|bits\/stdc\+\+\.h|(time|ctype|stdarg|stdbool|stdalign|inttypes|memory|malloc|alloca|strings|wchar|locale|setjmp|unistd|getopt|libgen|dirent|pthread|sched|semaphore|dlfcn|execinfo|fcntl|signal|fenv|glob|endian|omp|sys\/(time|times|timeb|types|stat|mman|resource|wait))\.h)$/,
  macros:
    /^(_GLIBCXX|__GLIBC|__GNU_LIBRARY|__USE_|__cpp_lib_|_(POSIX|XOPEN|SC)_|_(GNU|DEFAULT)_SOURCE|_[A-Z_]+_H$|__WORDSIZE|_*(BYTE_ORDER|(LITTLE|BIG)_ENDIAN)$|(PATH|NAME|SSIZE|IOV)_MAX$|U?LONG_LONG_M|[A-Z]+_WIDTH$(?<=\b(CHAR|U?(INT|LONG|LLONG|SHRT))_WIDTH)|MAXFLOAT|M_\w+[a-z]\d*$|CLOCK(S_PER_SEC|_(REAL|MONO))|(PRI|SCN)[diuxXo]|E(DOM|RANGE|INVAL|NOMEM|NOENT|AGAIN|PERM|IO|INTR|EXIST|ACCES|BUSY)$|SIG(INT|TERM|KILL|SEGV|ABRT|FPE|USR\d|_[A-Z]+)$|(O|S|FE|FP_FAST|LC|PROT|PTHREAD|RTLD|STD(IN|OUT|ERR))_[A-Z]+(_|$)(?<!^S_(?!I).*)|MAP_(SHARED|PRIVATE|ANON|FAILED)|std(in|out|err)$|errno$)/,
};

const LIBRARIES: readonly Library[] = [
  { headers: /^(cerrno|(sys\/)?errno\.h)$/, macros: /^E[A-Z\d]+$(?<!EPS|EPSILON)/ },
  C_LIBRARY,
  {
    headers: /^(cublas|cusparse|cusolver)\w*\.h$/,
    macros: /^CU(BLAS|SPARSE|SOLVER)|^cublas/,
    brings: HALVES + COMPLEX,
  },
  {
    headers: /^cufft(Xt|w)?\.h$/,
    macros: /^CUFFT/,
    brings: `${COMPLEX}typedef float cufftReal; typedef double cufftDoubleReal;
      typedef cuComplex cufftComplex; typedef cuDoubleComplex cufftDoubleComplex; typedef int cufftHandle;`,
  },
  { headers: /^nccl\.h$/, macros: /^NCCL/, brings: HALVES },
  {
    headers: /^(cudnn\w*|curand|nvml|nvrtc|nvjpeg|npp\w*|cupti\w*|cufile|nvToolsExt\w*)\.h$|^nvtx3\//,
    macros: /^(CUDNN|CURAND|NVML|NVRTC|NVJPEG|NPP|CUPTI|CUFILE|NVTX)/,
  },
  {
    headers: /^(cuda_(profiler_api|\w+_interop|occupancy)|cuda(Profiler|E?GL|VDPAU|\w*Typedefs))\.h$/,
    macros: /^(PFN_|CUDA_OCC|GL_)/,
  },
  { headers: /^thrust\//, macros: /^_*THRUST/ },
  // They launch kernels, or allocate. Each includes the parts that device code uses.
  {
    headers: /^cub\/(cub\.cuh|device\/|util_(allocator|device|debug))/,
    macros: /^Cub(Debug|Log)/,
    brings: cubParts(),
  },
  { headers: /^(GL|GLES\d?|GLFW|GLUT|OpenGL)\//, macros: /^(GLX?|GLU|GLUT|GLEW|GLFW|FREEGLUT)(_|$)/ },
  { headers: /^mpi\.h$/, macros: /^(O?MPI_|MPICH|OPEN_MPI)/ },
  { headers: /^opencv2?\//, macros: /^(CV_|OPENCV|HAVE_OPENCV|MIN$|MAX$)/ },
  { headers: /^(Python\.h$|pybind11\/|nanobind\/|numpy\/)/, macros: /^_?(Py|PY|NB_|NPY_|HAVE_|SIZEOF_)/ },
  {
    headers: /^helper_(cuda\w*|functions|timer|string|image|gl)\.h$/,
    macros: /^(HELPER_|COMMON_HELPER|EXIT_WAIVED|checkCudaErrors|getLastCudaError)/,
    brings: "#ifndef MAX\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#endif",
  },
  {
    headers: /^(torch|ATen|c10|THC|TH)\//,
    macros: /^(TORCH_|AT_|ATEN_|C10_|CAFFE2_|THC?_|PYBIND11_|PY_)/,
    brings: HALVES + TORCH,
  },
];

function cubParts(): string {
  const parts = {
    block:
      "adjacent_difference discontinuity exchange histogram load merge_sort radix_rank radix_sort reduce scan store",
    warp: "exchange load merge_sort reduce scan store",
    thread: "load operators reduce scan store",
  };
  const headers = Object.entries(parts).flatMap(([level, names]) =>
    names.split(" ").map((name) => `cub/${level}/${level}_${name}.cuh`),
  );
  return [...headers, "cub/version.cuh", "cuda_fp16.h", "cuda_bf16.h"]
    .map((header) => `#include <${header}>\n`)
    .join("");
}

export function libraryOf(header: string): Library | undefined {
  return LIBRARIES.find(({ headers }) => headers.test(header));
}
