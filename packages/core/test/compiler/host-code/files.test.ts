import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { compile, compileSync, Device, link } from "../../../src/index.ts";
import { build, program, run, signaturesOf } from "./support.ts";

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

  test("keeps the layout and the constants of a class that holds the host's containers", async () => {
    const source = program(`
      struct S { enum { N = 3 }; std::vector<int> v; std::string s; std::shared_ptr<S> a; std::unique_ptr<S> b; int last; };
      __global__ void k(int* x) { x[0] = S::N; x[1] = (char*)&((S*)x)->last - (char*)x; }`);
    expect(await run(source, "i32", 2)).toEqual([3, 80]);
  });

  test("keeps a class whose members a macro puts on one line, with a type of the host's among them", async () => {
    const source = program(`
      #define BOX(name) struct name { int n; typedef std::list<int> all; __device__ int twice() { return 2 * n; } };
      BOX(A)
      __global__ void k(int* x) { *x = A{4}.twice(); }`);
    expect(await run(source, "i32", 1)).toEqual([8]);
  });

  test("keeps a class that takes over its base's host functions", async () => {
    const source = program(`
      template<class T> struct Base { T n; void operator+=(T); void print(); };
      template<class T> struct Box : Base<T> {
        using Base<T>::operator+=;
        using Base<T>::print;
      };
      __global__ void k(int* x) { *x = sizeof(Box<short>); }`);
    expect(await run(source, "i32", 1)).toEqual([2]);
  });

  test("takes nvcc's branch where a header's branch for NVRTC does not compile", async () => {
    const source = program(`
      #ifdef __CUDACC_RTC__
      typedef unsigned uint64_t;
      #endif
      #include <cuda/std/cstdint>
      __global__ void k(int* x) { *x = sizeof(uint64_t); }`);
    expect(await run(source, "i32", 1)).toEqual([8]);
  });

  test("may include the host's headers from one that a macro names", async () => {
    const folder = scratchFolder();
    writeFileSync(
      join(folder, "v.h"),
      "#include <cstdint>\n#include <vector>\nconst uint8_t N = UINT8_MAX;\n",
    );
    const source = program('#define NAME "v.h"\n#include NAME\n__global__ void k(int* x) { *x = N; }');
    expect(await run(source, "i32", 1, { includePaths: [folder] })).toEqual([255]);
  });

  test("gives the compiler a project's own libcu++ whole, and leaves its Thrust out", async () => {
    const folder = scratchFolder();
    for (const part of ["cuda/std", "thrust"]) mkdirSync(join(folder, part), { recursive: true });
    writeFileSync(
      join(folder, "cuda/std/version"),
      "#ifdef __NVCC__\n#error It takes NVRTC for nvcc.\n#endif\n#include <cuda/std/own.h>\n",
    );
    writeFileSync(join(folder, "cuda/std/own.h"), "#define OWN 7\n");
    writeFileSync(join(folder, "thrust/version.h"), "");
    writeFileSync(join(folder, "thrust/sort.h"), "#error It needs the host.\n");
    const source = program("#include <cuda/std/version>\n__global__ void k(int* x) { *x = OWN; }");
    expect(await run(source, "i32", 1, { includePaths: [folder] })).toEqual([7]);
    const sorting = program("#include <thrust/sort.h>\n__global__ void k(int) {}");
    rmSync(join(folder, "cuda"), { recursive: true });
    expect(await signaturesOf(sorting, { includePaths: [folder] })).toEqual(["k(int)"]);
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

  test("has the runtime's functions for dependent launches", async () => {
    const source = program(
      "__global__ void k() { cudaGridDependencySynchronize(); cudaTriggerProgrammaticLaunchCompletion(); }",
    );
    expect(await signaturesOf(source, { arch: "compute_90" })).toEqual(["k()"]);
  });

  test("that reads the clock is compiled each time", async () => {
    const kept = new Map();
    await build(program("__global__ void k(char* x) { *x = __TIME__[7]; }"), { cache: kept });
    expect(kept.size).toBe(0);
    await build(program("__global__ void k(char* x) { *x = 7; }"), { cache: kept });
    expect(kept.size).toBe(1);
  });
});
