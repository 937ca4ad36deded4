import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { CompileError, compile, compileSync, Device, link } from "../../src/index.ts";

const MAIN = "int main() { std::cout << 1 << std::endl; }";
const program = (code, main = MAIN) => `#include <iostream>\n${code}\n${main}`;
const build = (source, options) => compile(source, { arch: "compute_80", ...options });
const failure = (source, options) =>
  build(source, options).then(
    () => expect.unreachable(),
    (error) => error,
  );

async function signaturesOf(source, options) {
  const { kernels } = await build(source, options);
  return kernels.map(({ name, parameters }) => `${name}(${parameters.join(", ")})`).sort();
}

/** What the kernel `k` leaves in its only buffer. */
async function run(source, type, length, options) {
  using module = await Device.get().compile(source, options);
  using x = Device.get().zeros(type, length);
  module.kernels.k.launch({ threads: 1 }, x);
  return [...(await x.read())];
}

describe("a file with host code", () => {
  test("runs its kernel, whose parameters have their names and types", async () => {
    const source = `#include <algorithm>
      #include <fstream>
      #include <vector>
      #include <cublas_v2.h>
      #include <cuda_runtime.h>
      #define CHECK(call) do { if ((call) != cudaSuccess) throw std::runtime_error(#call); } while (0)
      using namespace std;
      struct Line {
        float slope, offset;
        Line(const vector<float>& v) : slope(v[0]), offset{v[1]} {}
        ~Line() { cout << "}"; }
        friend ostream& operator<<(ostream& out, const Line& line) { return out << line.slope; }
        __device__ float at(float x) const;
      };
      __device__ float Line::at(float x) const { return slope * x + offset; }
      static vector<string> names{"a", R"(})"};
      cublasHandle_t handle;
      const string y = "a host's constant with a parameter's name";
      __global__ void apply(float* y, Line line) { y[threadIdx.x] = line.at(threadIdx.x); }
      void apply(vector<float>& v) { apply<<<1, 3>>>(v.data(), Line(v)); CHECK(cudaDeviceSynchronize()); }
      int main() try { sort(names.begin(), names.end()); } catch (...) { return 1; }`;
    using module = await Device.get().compile(source);
    using y = Device.get().zeros("f32", 3);
    module.kernels.apply.launch({ grid: 1, block: 3 }, y, { slope: 2, offset: 0.5 });
    expect([...(await y.read())]).toEqual([0.5, 2.5, 4.5]);
    expect(() => module.kernels.apply.launch({ threads: 1 }, y, 1)).toThrow("line");
    expect(module.code.log).toBe("");
  });

  test("gives the code that its kernels give alone", async () => {
    const kernels = `#include <cuda_fp16.h>
      constexpr int N = 4;
      __constant__ float weights[N];
      __device__ float weigh(const half* x) {
        float sum = 0;
        #pragma unroll
        for (int i = 0; i < N; i++) sum += weights[i] * __half2float(x[i]);
        return sum;
      }
      __global__ void __launch_bounds__(64) k(float* y, const half* x) { y[threadIdx.x] = weigh(x); }`;
    const [alone, whole] = await Promise.all([build(kernels), build(program(kernels))]);
    expect(Buffer.from(whole.bytes()).toString()).toBe(Buffer.from(alone.bytes()).toString());
  });

  test("is cut where a macro makes both a kernel and its launcher", () => {
    const source = `#define OP(name, T) extern "C" __global__ void name(T* x) { ++*x; } void run_##name(T* x) { name<<<1, 1>>>(x); }
      OP(up32, int) OP(up64, double)
      #include <torch/extension.h>
      REGISTER_OP(up32)
      TORCH_LIBRARY(ops, m) { m.def("up32", &run_up32); }`;
    expect(compileSync(source, { arch: "compute_80" }).kernels.map(({ parameters }) => parameters)).toEqual([
      ["int*"],
      ["double*"],
    ]);
  });

  test("keeps the layout of a class whose virtual functions and constructors are the host's", async () => {
    const source = program(`
      struct Shape { virtual void print(std::ostream&) const = 0; int sides; };
      struct Base { Base(std::string) {} int a; char b; };
      struct Derived : Base { char c; };
      __global__ void k(int* x) { x[0] = sizeof(Shape); x[1] = sizeof(Derived); }`);
    expect(await run(source, "i32", 2)).toEqual([16, process.platform === "win32" ? 12 : 8]);
  });

  test("keeps its variables, and for a link the functions that other files may call", async () => {
    const library = program(
      "__device__ int offset = 2; __device__ int triple(int x) { return 3 * x + offset; }",
    );
    const user = "__device__ int triple(int); __global__ void k(int* x) { *x = triple(4); }";
    const objects = await Promise.all([library, user].map((source) => compile(source, { output: "ltoir" })));
    using module = await Device.get().load(await link(objects));
    using x = Device.get().zeros("i32", 1);
    module.kernels.k.launch({ threads: 1 }, x);
    expect(await x.read()).toEqual(Int32Array.of(14));
  });

  test("may lack a header that only the host needs, and is compiled again once that appears", async () => {
    const folder = scratchFolder();
    const file = join(folder, "k.cu");
    writeFileSync(
      file,
      program(
        '#include "util/timer.h"\n__device__ int f(double) { return 1; }\n__global__ void k(int* x) { *x = f(0); }',
      ),
    );
    expect((await build({ file })).diagnostics).toMatchObject([
      { severity: "warning", message: expect.stringContaining("util/timer.h") },
    ]);
    expect(await run({ file }, "i32", 1)).toEqual([1]);
    mkdirSync(join(folder, "util"));
    writeFileSync(join(folder, "util", "timer.h"), "__device__ int f(int) { return 2; }");
    expect(await run({ file }, "i32", 1)).toEqual([2]);
  });

  test("leaves a host's library out even where it is installed", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, "pybind11"));
    writeFileSync(join(folder, "pybind11", "stl.h"), "#error It needs Python.");
    expect(
      await signaturesOf("#include <pybind11/stl.h>\n__global__ void k(int) {}", { includePaths: [folder] }),
    ).toEqual(["k(int)"]);
  });

  test("has the device runtime for kernels that launch kernels", async () => {
    const source = program(
      "__global__ void child() {} __global__ void k() { cudaStream_t s; cudaStreamCreateWithFlags(&s, 1); child<<<1, 1, 0, s>>>(); }",
    );
    expect(await signaturesOf(source, { relocatable: true })).toEqual(["child()", "k()"]);
  });

  test("that reads the clock is compiled each time", async () => {
    const kept = new Map();
    await build(program("__global__ void k(char* x) { *x = __TIME__[7]; }"), { cache: kept });
    expect(kept.size).toBe(0);
    await build(program("__global__ void k(char* x) { *x = 7; }"), { cache: kept });
    expect(kept.size).toBe(1);
  });
});

describe("an error in such a file", () => {
  test("has its own file and line, and no word of the host's code", async () => {
    const error = await failure(
      program("void a() {\n  std::vector<int> v;\n}\n__global__ void k(int* x) {\n  *x = oops;\n}"),
      { name: "k.cu" },
    );
    expect(error).toBeInstanceOf(CompileError);
    expect(error.diagnostics).toMatchObject([
      { file: "k.cu", line: 6, message: 'identifier "oops" is undefined' },
    ]);
  });

  test.each([
    ["a host function", "int helper() { return 1; }", "helper()", /host's helper.*__device__/],
    ["a host variable", "int count = 1;", "count", /host's count/],
    [
      "a function that uses the host's library",
      "__device__ int f() { return std::rand(); }",
      "f()",
      /"rand".*left out.*iostream/s,
    ],
    ["a struct that does", "struct S { std::vector<int> v; };", "sizeof(S)", /std::vector.*left out/s],
    [
      "a field whose type is missing",
      '#include "dx.h"\nstruct V { Float3 at; };\n__device__ V* all;',
      "((V*)x)[1].at.x",
      /"Float3"/,
    ],
    ["a header that is missing", '#include "sizes.h"', "WIDTH", /without sizes\.h.*"WIDTH".*includePaths/s],
    ["a failed assertion", 'constexpr int N = 3; static_assert(N % 2 == 0, "odd");', "N", /odd/],
    ["a brace that is not closed", "void f() {", "1", /\(2\).*nothing matches this "{"/],
    ["a texture reference", "texture<int, 1> old;", "tex1Dfetch(old, 0)", /texture objects/],
  ])("names %s", async (_, code, value, message) => {
    expect((await failure(program(`${code}\n__global__ void k(int* x) { *x = ${value}; }`))).message).toMatch(
      message,
    );
  });

  test.each([
    [
      "an overload's body",
      "__device__ int f(double) { return 1; }\n__device__ int f(int) { return lost(); }",
      "f(0)",
    ],
    [
      "an overload's parameter",
      "__device__ int f(double) { return 1; }\n__device__ int f(lost x) { return 2; }",
      "f(0)",
    ],
    [
      "an overload's mark",
      "__device__ int f(double) { return 1; }\nLOST_MARK int f(int) { return 2; }",
      "f(0)",
    ],
    [
      "a specialisation",
      "template<class T> struct S { enum { n = 1 }; };\ntemplate<> struct S<int> { enum { n = lost }; };",
      "S<int>::n",
    ],
    [
      "a constant that hides another",
      "const int n = 1;\nnamespace a { const int n = lost;\n__device__ int f() { return n; } }",
      "a::f()",
    ],
    [
      "a specialisation's argument",
      "template<class T> struct S { enum { n = 1 }; };\ntemplate<> struct S<lost> { enum { n = 2 }; };",
      "S<int>::n",
    ],
    [
      "a function's specialisation",
      "template<class T> __device__ int f() { return 1; }\ntemplate<> __device__ int f<lost>() { return 2; }",
      "f<int>()",
    ],
    [
      "a constructor",
      "struct S {\n int n;\n __device__ S(double) : n(1) {}\n __device__ S(lost)\n : n(2) {}\n};",
      "S(0).n",
    ],
    [
      "an overload with a standard type",
      "__device__ int f(double) { return 1; }\n__device__ std::size_t f(lost x)\n{ return 2; }",
      "f(0)",
    ],
    ["fields that a macro declares", "struct S {\n int a;\n LOST_FIELDS(b);\n};", "sizeof(S)"],
  ])("in %s never lets something else take its place", async (_, code, value) => {
    const source = program(`#include "gone.h"\n${code}\n__global__ void k(int* x) { *x = ${value}; }`);
    for (const options of [{}, { arch: "sm_80" }, { output: "ltoir" }])
      expect((await failure(source, options)).message).toMatch(/lost/i);
  });
});

describe("a condition after a header that is left out", () => {
  const choosing = (header, condition) =>
    program(
      `#include <${header}>\n${condition}\n#define V 1\n#else\n#define V 2\n#endif\n__global__ void k(int* x) { *x = V; }`,
    );

  test.each([
    ["config.h", "#ifdef USE_DOUBLE", "USE_DOUBLE"],
    ["config.h", "#ifdef _USE_DOUBLE_", "_USE_DOUBLE_"],
    ["config.h", "#if __PRECISION__ > 1", "__PRECISION__"],
    ["config.h", "#if 0\n#elif LEVEL > 1", "LEVEL"],
    ["cudnn.h", "#define NEW (CUDNN_MAJOR >= 8)\n#if NEW", "CUDNN_MAJOR"],
    ["torch/extension.h", "/* a\n */ #if TORCH_VERSION_MAJOR > \\\n 1", "TORCH_VERSION_MAJOR"],
    ["cudnn.h", "#if CUDA_VERSION > 5", "CUDA_VERSION"],
    ["unistd.h", "#if defined(_POSIX_VERSION)", "_POSIX_VERSION"],
    ["cerrno", "#ifdef ENOSPC", "ENOSPC"],
  ])("is an error if %s may decide %j, until the options do", async (header, condition, macro) => {
    const source = choosing(header, condition);
    expect((await failure(source)).message).toMatch(
      new RegExp(`whether ${macro} is defined.*undefines`, "s"),
    );
    expect(await run(source, "i32", 1, { undefines: [macro] })).toEqual([2]);
    expect(await run(source, "i32", 1, { defines: { [macro]: 9 } })).toEqual([1]);
  });

  test.each([
    ["a default", "#ifndef TILE\n#define TILE 16\n#endif\n__global__ void k(int* x) { *x = TILE; }"],
    ["a kernel", "#if TILE\n__global__ void tiled() {}\n#endif\n__global__ void k() {}"],
    ["a statement", "__global__ void k(int* x) {\n#ifdef TILE\n*x = 1;\n#endif\n}"],
    [
      "a macro's argument",
      "#define K(n) __global__ void k(int* x) { *x = n; }\n#if TILE\n#define N 1\n#else\n#define N 2\n#endif\nK(\nN\n)",
    ],
    [
      "within an invocation",
      "#define K(n) __global__ void k(int* x) { *x = n; }\nK\n(1\n#if TILE\n+ 1\n#endif\n)",
    ],
    [
      "code after #line",
      '#line 900 "made.cu"\n#if TILE\n#define N 1\n#else\n#define N 2\n#endif\n__global__ void k(int* x) { *x = N; }',
    ],
    [
      "another condition",
      "#if TILE\n#define FAST\n#endif\n__global__ void k(int* x) {\n#ifdef FAST\n*x = 1;\n#endif\n}",
    ],
  ])("is an error if it chooses %s", async (_, code) => {
    expect((await failure(program(`#include "config.h"\n${code}`))).message).toMatch(
      /whether TILE is defined, and config\.h/,
    );
  });

  test.each([
    ["cublas_v2.h", "#ifdef USE_DOUBLE", 2],
    ["ATen/cuda/CUDAContext.h", "#if CUDA_VERSION >= 12000", 1],
    ["arpa/inet.h", "#ifdef ENABLE_FP32", 2],
    ["config.h", "#define MINE 1\n#if MINE", 1],
    ["config.h", "#if __CUDA_ARCH__ >= 500 && !defined(__HIPCC__)", 1],
    ["vector", "#if INT_MAX > 65536 && defined(UINT32_MAX) && CUDART_VERSION >= 12000", 1],
    ["config.h", "#if defined(_DEBUG) || defined(__APPLE__) || defined(_OPENMP) || defined(__clang__)", 2],
    ["vector", "#if __has_include(<optional>) && __has_include(<unistd.h>) != __has_include(<conio.h>)", 1],
    ["vector", "#if __has_include(<nowhere.h>)", 2],
    ["vector", "#if defined(_WIN32) || (__INT_MAX__ > 65536 && __FLT_MANT_DIG__ == 24)", 1],
    ["vector", "#if defined(__linux__) || defined(_WIN32)", 1],
    ["vector", "#if defined(_WIN32) || __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__", 1],
  ])("is right if %s cannot decide %j", async (header, condition, value) => {
    expect(await run(choosing(header, condition), "i32", 1)).toEqual([value]);
  });

  test("is an error in a folder with accents, by the file's true name", async () => {
    const file = join(scratchFolder("noyaux é 日"), "k.cu");
    writeFileSync(file, choosing("config.h", "#ifdef FAST"));
    expect((await failure({ file })).diagnostics).toMatchObject([{ file, line: 3 }]);
    writeFileSync(file, program("__global__ void k() { oops; }"));
    expect((await failure({ file })).diagnostics).toMatchObject([{ file, line: 2 }]);
  });

  test("is an error in a header that a macro names", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "v.h"), "#if TILE\n#define N 1\n#else\n#define N 2\n#endif\n");
    const source = program(
      '#include "config.h"\n#define NAME "v.h"\n#include NAME\n__global__ void k(int* x) { *x = N; }',
    );
    expect((await failure(source, { includePaths: [folder] })).message).toContain("whether TILE is defined");
  });

  test("is nobody's concern before the header, as a guard, or in the host's code", async () => {
    const source = `#ifndef TILE\n#define TILE 16\n#endif\n#include "config.h"
      #ifndef MINE_H\n#define MINE_H\n__global__ void k(int* x) { *x = TILE; }\n#endif
      int main() {\n#ifdef VERBOSE\nputs("");\n#endif\n}`;
    expect(await run(source, "i32", 1)).toEqual([16]);
  });
});

describe("templates", () => {
  const FILL = "template<class T, int N = 1> __global__ void fill(T* x) { *x = N; }";

  test.each([
    [
      "that a launch spells out",
      "int main() { fill<float, 2><<<1, 1>>>(0); fill<int><<<1, 1>>>(0); }",
      ["float, 2", "int, 1"],
    ],
    [
      "with local constants and aliases",
      "const int N = 9; void f() { const int A = 2, N = A * 2; typedef short S; { constexpr int A = 7; } fill<S, N + A><<<1, 1>>>(0); }",
      ["short, 6"],
    ],
    [
      "through the host's templates, under if constexpr",
      `template<int N> void go() { if constexpr (N > 2) { go<N / 2>(); } else fill<int, N><<<1, 1>>>(0); }
       int main() { go<8>(); go<1>(); }`,
      ["int, 1", "int, 2"],
    ],
    [
      "deduced from variables and casts",
      `template<class T> void go(T* p, std::string) { fill<<<1, 1>>>(p + 1); }
       void f(short* s, void* v) { double d, *e; go(e, ""); fill<<<1, 1>>>(s); fill<<<1, 1>>>((char*)v); }`,
      ["char, 1", "double, 1", "short, 1"],
    ],
    [
      "of the host's explicit instantiations",
      `namespace a { template<class T> struct Layer { void run(); }; template<class T> void go(T* p) { fill<T, 3><<<1, 1>>>(p); }
       template<class T> void Layer<T>::run() { fill<T, 4><<<1, 1>>>(0); } template void go(int*); } template struct a::Layer<float>;`,
      ["float, 4", "int, 3"],
    ],
    [
      "that the runtime's functions are given",
      "void f() { cudaLaunchKernel((void*)fill<int, 5>, 1, 1, 0); }",
      ["int, 5"],
    ],
    [
      "but none that only a library knows",
      "void f(Tensor t) { fill<<<1, 1>>>(t.begin()); fill<lib::real><<<1, 1>>>(0); }",
      [],
    ],
  ])("get the instances %s", async (_, host, instances) => {
    const { kernels, log } = await build(program(FILL, host));
    expect(kernels.map(({ name }) => name).sort()).toEqual(instances.map((each) => `fill<${each}>`));
    expect(log).toBe("");
  });

  test("keep the types and macros that `instantiate` names", async () => {
    const source = program(`#define COUNT 3\ntypedef double Real;\n${FILL}`);
    using module = await Device.get().compile(source, { instantiate: ["fill<Real, COUNT>"] });
    using x = Device.get().zeros("f64", 1);
    module.kernel("fill<Real, COUNT>").launch({ threads: 1 }, x);
    expect(await x.read()).toEqual(Float64Array.of(3));
  });

  test("with no instance say how to get one", async () => {
    using module = await Device.get().compile(program(`${FILL} __global__ void other() {}`));
    expect(() => module.kernels.fill).toThrow('{ instantiate: ["fill<...>"] }');
    expect(() => module.kernel("fill<int>")).toThrow('{ instantiate: ["fill<int>"] }');
  });

  test("warn of an instance that does not compile, and keep the others", async () => {
    const source = program(
      "template<class T> __global__ void odd(T* x) { *x %= 2; }",
      "void f() {\nodd<int><<<1, 1>>>(0);\nodd<float><<<1, 1>>>(0);\n}",
    );
    const { kernels, diagnostics } = await build(source);
    expect(kernels.map(({ name }) => name)).toEqual(["odd<int>"]);
    expect(diagnostics).toMatchObject([
      { severity: "warning", line: 5, message: expect.stringMatching(/line 2 .*integral/) },
    ]);
  });

  test("of a PyTorch extension get each type that it dispatches, and round as PyTorch does", async () => {
    const source = `#include <torch/extension.h>
      template<class scalar_t> __global__ void k(scalar_t* x) { scalar_t big = 2048, one = 1; x[0] = (big + one) + one; x[1] = big + 1.0f + 1.0f; }
      template<class T> __global__ void corner(torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> a) { a[1][a.size(1) - 1] = 7; }
      void forward(torch::Tensor x) {
        AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "k", ([&] { k<<<1, 1>>>(x.data_ptr<scalar_t>()); }));
        corner<float><<<1, 1>>>(x.packed_accessor32<float, 2, torch::RestrictPtrTraits>());
      }
      PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }`;
    using module = await Device.get().compile(source);
    expect(module.code.kernels.map(({ name }) => name).sort()).toEqual([
      "corner<float>",
      "k<c10::Half>",
      "k<double>",
      "k<float>",
    ]);
    using halves = Device.get().zeros("f16", 2);
    module.kernel("k<c10::Half>").launch({ threads: 1 }, halves);
    expect([...(await halves.as("u16").read())]).toEqual([0x6800, 0x6801]);
    using x = Device.get().zeros("f32", 4);
    module.kernels.corner.launch({ threads: 1 }, { data_: x, sizes_: [2, 2], strides_: [2, 1] });
    expect([...(await x.read())]).toEqual([0, 0, 0, 7]);
  });
});

describe("what nvcc gives device code unasked", () => {
  test("has its values", async () => {
    const values = {
      m: Number.NEGATIVE_INFINITY,
      "M_PI + M_LOG2E": Math.PI + Math.LOG2E,
      HUGE_VALF: Number.POSITIVE_INFINITY,
      NAN: Number.NaN,
      "INT_MAX - UCHAR_MAX": 2 ** 31 - 256,
      "LONG_MAX == (long)(~0ul >> 1)": 1,
      "uint(-1)": 2 ** 32 - 1,
      "offsetof(S, b) + sizeof(std::size_t)": 16,
      "std::erf(0.0f) + std::max(2, 3)": 3,
      "sqrt(2) + pow(2.0f, 3.0)": Math.SQRT2 + 8,
      "sizeof(pow(2.0f, 2)) + sizeof(std::pow(2.0f, 2)) + sizeof(::pow (2.0f, 2.0f))": 20,
      "round(log2(false?0:pow(0x1p100f, 2)))": 200,
      "sizeof(fma(2.0f, 2, 1)) + sizeof(std::fma(2.0f, 2.0f, 1.0f))": 12,
      "twice(4)": 8,
      "std::min({3, 1, 2}) + std::max({3, 5, 4})": 6,
    };
    const source = `struct S { char a; double b; }; constexpr int twice(int x) { return 2 * x; }
      __global__ void k(double* x) { constexpr float m = -INFINITY; ${Object.keys(values)
        .map((each) => `*x++ = ${each};`)
        .join(" ")} }`;
    expect(await run(source, "f64", Object.keys(values).length)).toEqual(Object.values(values));
  });

  test("leaves a source its own FLT_MAX and pow, and every other pow", async () => {
    const kernel = (value) => `__global__ void k(float* x) { *x = ${value}; }`;
    const own = "#ifndef FLT_MAX\n#define FLT_MAX 1e10f\n#endif\n";
    const sources = [
      own + kernel("FLT_MAX"),
      kernel("std::min(FLT_EPSILON, FLT_MAX)"),
      `struct N { __device__ int pow(int x) { return x + 1; } }; ${kernel("N().pow(2)")}`,
      `#include <complex>\n${kernel('round(std::pow(std::complex<float>(0, 2), 2).real() + pow(std::complex<float>(3, 0), 2).real()) + sizeof("pow(")')}`,
    ];
    const results = await Promise.all(sources.map((source) => run(program(source), "f32", 1)));
    expect(results.flat()).toEqual([1e10, 2 ** -23, 3, 10]);
  });

  test("includes the standard's traits and limits, beside libcu++, with the host's int64_t", async () => {
    const long = process.platform === "win32" ? "long long" : "long";
    const source = `#include <cstdint>\n#include <limits>\n#include <type_traits>\n#include <cuda/std/cstdint>
      __device__ void least(${long}* x) { *x = std::numeric_limits<int64_t>::min(); }
      template<class T, std::enable_if_t<std::is_signed<T>::value, int> = 0> __device__ void store(T* x) { least(x); }
      __global__ void k(cuda::std::int64_t* x) { store(x); }`;
    expect(await run(source, "i64", 1)).toEqual([-(2n ** 63n)]);
  });

  test("has the limits that the source or PyTorch gives a type", async () => {
    const source = `#include <ATen/cuda/detail/KernelUtils.h>
      struct Level { int n; };
      namespace std {
      template<> struct numeric_limits<Level> { static constexpr Level max() { return {9}; } };
      template<> struct hash<Level> { size_t operator()(Level) const; };
      }
      __global__ void k(float* x) {
        int hash = std::numeric_limits<Level>::max().n;
        float limits[] = {float(hash), std::numeric_limits<at::Half>::lowest(), std::numeric_limits<at::BFloat16>::epsilon()};
        CUDA_KERNEL_LOOP(i, 3) x[i] = limits[i];
      }`;
    expect(await run(source, "f32", 3)).toEqual([9, -65504, 2 ** -7]);
  });

  test("includes the half types with cuBLAS", async () => {
    expect(
      await signaturesOf(
        "#include <cublas_v2.h>\n__global__ void k(half* a, nv_bfloat16* b, cuComplex* c) {}",
      ),
    ).toEqual(["k(__half*, __nv_bfloat16*, float2*)"]);
  });

  test("includes all of CUB that runs on the device", { timeout: 120_000 }, async () => {
    const source = `#include <cub/cub.cuh>
      __global__ void k(int* x) { __shared__ cub::BlockReduce<int, 64>::TempStorage s; *x = cub::BlockReduce<int, 64>(s).Sum(*x); }`;
    expect(await signaturesOf(source)).toEqual(["k(int*)"]);
  });
});
