// The headers that only the host's code needs, and that are left out even where they are installed.
import { guarded } from "../standard-headers.ts";
import { IS_WINDOWS } from "./host-macros.ts";
import { DEVICE_UTILITIES, KERNEL_LOOPS, TORCH } from "./torch.ts";

export interface Library {
  readonly headers: RegExp;
  /** The macros that its headers may define. */
  readonly macros: RegExp;
  /** What device code gets by including one of them. */
  readonly brings?: string;
}

const HALVES = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
const COMPLEX = "#include <cuComplex.h>\n";

/** A pattern for the whole of any one of these patterns, which spaces separate. */
function anyOf(patterns: string): RegExp {
  return new RegExp(`^(${patterns.trim().split(/\s+/).join("|")})$`);
}

/** What compilers, platforms and the toolkit decide, and never a header of the user's. Those use underscores too. */
export const SYSTEM_MACROS = anyOf(`
  WIN(32|64) linux unix true false and or not defined _*(USE_|WITH_)?(HIP|ROCM)(CC)?(_.*)?
  __(CUDA|cuda|NV|nv_|GNU|clang|llvm|INTEL|ICC|PGI|EDG|ibmxl|BORLAND|MINGW|CYGWIN|EMSCRIPTEN|HCC|MUSA|SYCL|OPENCL|AMDGCN|gfx|GFX).*
  _(MSC|MSVC|WIN|M_|NVHPC|LIBCPP|CCCL|LIBCUDACXX|CG_).* _(OPENMP|OPENACC|DEBUG|AIX) __(INTELLISENSE|CLION_IDE|JETBRAINS_IDE)__
  __(STDC|cpp_|cplusplus|has_|SIZEOF_|ORDER_|GLIBC|SSS?E|AVX|ARM_|riscv|powerpc|ppc|PPC).* _*(BYTE_ORDER|(LITTLE|BIG)_ENDIAN)__
  _+(linux|unix|WIN(32|64)|APPLE|MACH|ANDROID|QNX|[A-Za-z]+BSD|sun|x86_64|amd64|i386|aarch64|arm(64)?|LP64|FAST_MATH|F16C|FMA)_*
  __(host|device|global|forceinline)__`);

const STANDARD_HEADERS = `
    algorithm any array atomic barrier bit bitset charconv chrono codecvt compare complex concepts condition_variable
    deque exception execution expected filesystem format forward_list [io]?f?stream functional future initializer_list
    iomanip ios iosfwd iostream iterator latch limits list locale map memory memory_resource mutex new numbers numeric
    optional print queue random ranges ratio regex scoped_allocator semaphore set shared_mutex source_location span
    sstream stack stdexcept streambuf string string_view strstream system_error thread tuple type_traits typeindex
    typeinfo unordered_(map|set) utility valarray variant vector version
    c(complex|ctype|fenv|inttypes|iso646|locale|setjmp|signal|std(align|arg|bool)|time|wchar|wctype)
    (complex|ctype|fenv|inttypes|iso646|locale|setjmp|signal|std(align|arg|atomic|bool)|time|wchar|wctype)[.]h`;
const UNIX_HEADERS = `
    (alloca|cxxabi|dirent|dlfcn|endian|execinfo|fcntl|getopt|glob|libgen|malloc|memory|netdb|omp|poll|pthread|pwd)[.]h
    (aio|argp|byteswap|cpuid|elf|err|error|features|fnmatch|ftw|grp|iconv|ifaddrs|langinfo|libintl|link|regex|sched|search)[.]h
    (semaphore|spawn|strings|syscall|sysexits|syslog|termios|tgmath|ucontext|unistd|utime|values|wordexp)[.]h
    (sys|arpa|net|netinet|linux|asm|bits|experimental|ext|tr1|parallel)/.*`;
const WINDOWS_HEADERS = "(conio|direct|intrin|io|process|tchar)[.]h";

/** The headers that the host's compiler would have found. */
export const ON_THE_HOST = anyOf(
  `${STANDARD_HEADERS} cerrno errno[.]h ${IS_WINDOWS ? `${WINDOWS_HEADERS} [Ww]indows[.]h` : UNIX_HEADERS}`,
);

/** The C, C++ and system libraries. nvcc includes some of them unasked. */
export const C_LIBRARY: Library = {
  headers: anyOf(`${STANDARD_HEADERS} ${UNIX_HEADERS} ${WINDOWS_HEADERS} [a-z0-9]*intrin[.]h`),
  macros: anyOf(`
    (_GLIBCXX|__GLIBC|__GNU_LIBRARY|__USE_|_POSIX_|_XOPEN_|_SC_|_MM_|_SYS_).* _(GNU|DEFAULT)_SOURCE
    _(STD[A-Z]+|MATH|STRING|TIME|UNISTD|ASSERT|FEATURES|PTHREAD)_H __WORDSIZE _*(BYTE_ORDER|(LITTLE|BIG)_ENDIAN)
    (PATH|NAME|SSIZE|IOV|PIPE|HOST_NAME)_MAX U?LONG_LONG_M(AX|IN) (WORD|LONG)_BIT ([SU]?CHAR|U?(INT|LONG|LLONG|SHRT))_WIDTH MAXFLOAT MAXPATHLEN
    M_[A-Z0-9_]+[fl][0-9]* CLOCKS_PER_SEC CLOCK_(REALTIME|MONOTONIC|PROCESS|THREAD).* (PRI|SCN)[diuxXo].*
    E(DOM|RANGE|INVAL|NOMEM|NOENT|AGAIN|PERM|IO|INTR|EXIST|ACCES|BUSY) SIG(INT|TERM|KILL|SEGV|ABRT|FPE|USR.|_[A-Z]+)
    (O|FP_FAST|LC|PROT|PTHREAD|RTLD|RUSAGE|RLIMIT|AF|SOCK|SO|IPPROTO|INADDR|MADV|SYS|STD(IN|OUT|ERR))_[A-Za-z_]+
    S_I[A-Z]+ MAP_(SHARED|PRIVATE|ANON|ANONYMOUS|FAILED|HUGETLB) [RWXF]_OK std(in|out|err) errno`),
};

/** A library that is built on CUDA may include the driver's header, and those of NVIDIA's other libraries. */
function onCuda(headers: RegExp, macros: RegExp, brings = ""): Library {
  const others = /^(CU_|(CU[A-Z]+|THRUST|CCCL|NCCL)_(VER|MAJOR|MINOR))/;
  return { headers, macros: new RegExp(`${macros.source}|${others.source}`), brings };
}

const PYTHON_MACROS = /^_?(Py|PY|NB_|NPY_|HAVE_|SIZEOF_)/;
const TORCH_MACROS = new RegExp(`^(TORCH|AT|ATEN|C10|CAFFE2|THC?)_|${PYTHON_MACROS.source}`);
const CCCL_VERSIONS = "#include <cub/version.cuh>\n";

const VALUES = Object.entries({ SHORT: "SHRT", INT: "INT", LONG: "LONG", FLOAT: "FLT", DOUBLE: "DBL" })
  .map(([type, limit]) => guarded({ [`MAX${type}`]: `${limit}_MAX`, [`MIN${type}`]: `${limit}_MIN` }))
  .join("");

/** The first that has a header counts. */
const LIBRARIES: readonly Library[] = [
  { headers: /^(cerrno|(sys\/)?errno\.h)$/, macros: /^E[A-Z\d]+$(?<!EPS|EPSILON)/ },
  { headers: /^(cstdbool|stdbool\.h)$/, macros: /^__bool_true/, brings: "#define _Bool bool" },
  { headers: /^sys\/param\.h$/, macros: /^(MIN|MAX|NBBY|HZ|howmany|roundup)$/ },
  { headers: /^(cfenv|fenv\.h)$/, macros: /^FE_/, brings: floatingEnvironment() },
  { headers: /^values\.h$/, macros: /^(M(AX|IN)[A-Z]+|[A-Z]*BITS.*|[DF]M(AX|IN)EXP)$/, brings: VALUES },
  { headers: /^(cinttypes|inttypes\.h)$/, macros: /^(PRI|SCN)[diuxXo]/, brings: formats() },
  C_LIBRARY,
  { headers: /^boost\//, macros: /^BOOST_/ },
  { headers: /^(gsl|tbb|oneapi\/tbb|X11|SDL[23]?)\//, macros: /^_*(GSL|TBB|SDL|X)_/ },
  { headers: /^[Ww]in(dows|sock2?)\.h$/, macros: /^(_*WIN|MAX_PATH$|min$|max$|TRUE$|FALSE$|ERROR)/ },
  { headers: /^(cblas|lapacke?|fftw3|mkl\w*)\.h$/, macros: /^(CBLAS|OPENBLAS|LAPACK|FFTW|MKL|INTEL_MKL)/ },
  { headers: /^(gtest|glog|gflags|spdlog|fmt)\//, macros: /^(GTEST|GLOG|GFLAGS|GOOGLE|SPDLOG|FMT)_/ },
  { headers: /^(stb_\w+|png|jpeglib|zlib|hdf5|mex)\.h$/, macros: /^(STB|PNG_|JPEG_|Z_|ZLIB_|H5|MX_)/ },
  { headers: /^(GL|GLES\d?|GLFW|GLUT|OpenGL)\//, macros: /^(GLX?|GLU|GLUT|GLEW|GLFW|FREEGLUT)(_|$)/ },
  { headers: /^mpi\.h$/, macros: /^(O?MPI_|MPICH|OPEN_MPI)/ },
  { headers: /^opencv2?\//, macros: /^(CV_|OPENCV|HAVE_OPENCV|MIN$|MAX$)/ },
  { headers: /^(Python\.h$|pybind11\/|nanobind\/|numpy\/)/, macros: PYTHON_MACROS },
  {
    headers: /^helper_(cuda|functions|timer|string|image|gl)\.h$/,
    macros: /^(HELPER_|COMMON_HELPER|EXIT_WAIVED|checkCudaErrors|getLastCudaError|MIN$)/,
    brings: "#ifndef MAX\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#endif",
  },
  onCuda(/^(cublas|cusparse|cusolver)\w*\.h$/, /^CU(BLAS|SPARSE|SOLVER)|^cublas/, HALVES + COMPLEX),
  onCuda(
    /^cufft(Xt|w)?\.h$/,
    /^CUFFT/,
    `${COMPLEX}typedef float cufftReal; typedef double cufftDoubleReal;
    typedef cuComplex cufftComplex; typedef cuDoubleComplex cufftDoubleComplex; typedef int cufftHandle;`,
  ),
  {
    headers: /^(channel_descriptor|driver_functions|nvvm|nvJitLink|nvFatbin)\.h$/,
    macros: /^NV(VM|JITLINK|FATBIN)/,
  },
  onCuda(/^curand_mtgp32(_host|dc_\w+)\.h$/, /^CURAND/, "#include <curand_kernel.h>"),
  onCuda(/^nccl\.h$/, /^NCCL/, HALVES),
  onCuda(
    /^(cudnn\w*|curand|nvml|nvrtc|nvjpeg|npp\w*|cupti\w*|cufile|nvToolsExt\w*)\.h$|^nvtx3\//,
    /^(CUDNN|CURAND|NVML|NVRTC|NVJPEG|NPP|CUPTI|CUFILE|NVTX)/,
  ),
  onCuda(/^cuda_(profiler_api|\w+_interop|occupancy)\.h$/, /^(CUDA_OCC|GL_)/),
  onCuda(/^cuda(Profiler|E?GL|VDPAU|\w*Typedefs)\.h$/, /^(PFN_|GL_)/),
  onCuda(/^thrust\/(?!version\.h)/, /^_*THRUST/, `${CCCL_VERSIONS}${HALVES}#include <thrust/version.h>`),
  // These launch kernels, or allocate. Each includes the parts that device code uses.
  onCuda(
    /^cub\/(cub\.cuh|device\/|util_(allocator|device|debug))/,
    /^Cub(Debug|Log)/,
    CCCL_VERSIONS + HALVES + cubParts(),
  ),
  onCuda(/^ATen\/cuda\/detail\/KernelUtils\.h$/, TORCH_MACROS, `#include <torch/types.h>\n${KERNEL_LOOPS}`),
  onCuda(
    /^(ATen|c10|THC)\/.*(DeviceUtils|NumericLimits|KernelUtils|CUDAMathCompat)\.(cu)?h$/,
    TORCH_MACROS,
    `#include <torch/types.h>\n${DEVICE_UTILITIES}`,
  ),
  onCuda(/^(torch|ATen|c10|THC?)\//, TORCH_MACROS, HALVES + TORCH),
];

function formats(): string {
  const lengths = { 8: "", 16: "", 32: "", 64: IS_WINDOWS ? "ll" : "l" };
  const all = Object.entries(lengths).flatMap(([bits, length]) =>
    Array.from("diuxXo", (letter) => [`PRI${letter}${bits}`, `"${length}${letter}"`]),
  );
  return guarded(Object.fromEntries(all));
}

function floatingEnvironment(): string {
  if (process.platform !== "linux" || process.arch !== "x64") return "";
  const exceptions = {
    FE_INVALID: 1,
    FE_DIVBYZERO: 4,
    FE_OVERFLOW: 8,
    FE_UNDERFLOW: 16,
    FE_INEXACT: 32,
    FE_ALL_EXCEPT: 61,
  };
  return guarded({ ...exceptions, FE_TONEAREST: 0, FE_DOWNWARD: 1024, FE_UPWARD: 2048, FE_TOWARDZERO: 3072 });
}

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
  return headers.map((header) => `#include <${header}>\n`).join("");
}

const INSTALLED =
  /\/((ATen|c10|THC|pybind11|nanobind|opencv2|gtest)\/.*|boost\/(?!preprocessor)(?!.*\/boost\/).*\.hpp|torch\/((extension|torch|types|all|script|library|python)\.h|(csrc|serialize)\/.*)|Python\.h)$/;

/** The usual name of a file that belongs to a host's library, which `includePaths` may have as nvcc's command does. */
export function installedName(path: string): string | undefined {
  return INSTALLED.exec(path)?.[1];
}

export function libraryOf(header: string): Library | undefined {
  return LIBRARIES.find(({ headers }) => headers.test(header));
}
