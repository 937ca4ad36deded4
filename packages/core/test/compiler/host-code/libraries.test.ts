import { describe, expect, test } from "vitest";
import { program, run, signaturesOf } from "./support.ts";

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

  test("includes Thrust's algorithms, which run on the calling thread", async () => {
    const source = `#include <thrust/execution_policy.h>
      __global__ void k(int* x) {
        int a[] = {4, 1, 3, 9, 2};
        thrust::sort(thrust::seq, a, a + 5, thrust::greater<int>());
        thrust::reverse(thrust::seq, a, a + 5);
        thrust::exclusive_scan(thrust::seq, a, a + 5, x, 10);
        x[5] = thrust::lower_bound(thrust::seq, a, a + 5, 4) - a;
        x[6] = thrust::count_if(thrust::device, a, a + 5, [](int n) { return n > 1; });
        x[7] = thrust::reduce(thrust::seq, a, a + 5);
        thrust::inclusive_scan(thrust::seq, a, a + 3, x + 8);
      }`;
    expect(await run(source, "i32", 11)).toEqual([10, 11, 13, 16, 20, 3, 4, 19, 1, 3, 6]);
  });

  test("includes the state of PyTorch's generator", async () => {
    const source = `#include <ATen/cuda/CUDAGraphsUtils.cuh>
      __global__ void k(int* x) {
        int64_t kept[] = {7, 8};
        at::PhiloxCudaState plain{{5}, {6}}, captured{{}, {}, 100, true};
        captured.seed_.ptr = kept, captured.offset_.ptr = kept + 1;
        auto a = at::cuda::philox::unpack(plain), b = at::cuda::philox::unpack(captured);
        x[0] = std::get<0>(a), x[1] = std::get<1>(a), x[2] = std::get<0>(b), x[3] = std::get<1>(b);
      }`;
    expect(await run(source, "i32", 4)).toEqual([5, 6, 7, 108]);
  });

  test.skipIf(process.platform === "win32")("includes GCC's spellings and glibc's macros", async () => {
    const source = `#include <cinttypes>\n#include <cuda/std/cstdint>
      struct S { __extension__ union { int a; }; int b; };
      __global__ void k(int* x) {
        register __signed__ int one;
        __asm__ __volatile__("mov.u32 %0, 1;" : "=r"(one));
        __typeof__(x[0]) copy = x[0] = one;
        copy++;
        S s = {.b = 5};
        __builtin_memcpy(x + 1, &s.b, 4);
        x[2] = sizeof(uint_fast32_t) + sizeof("%" PRIu64);
      #if defined(__GLIBCXX__) && __GLIBC_PREREQ(2, 17) && BYTE_ORDER == LITTLE_ENDIAN
        x[3] = copy;
      #endif
      }`;
    expect(await run(source, "i32", 4)).toEqual([1, 5, 12, 2]);
  });

  test("includes the standard's small algorithms, and PyTorch's limits and shuffles", async () => {
    const source = `#include <ATen/cuda/DeviceUtils.cuh>
      __global__ void k(float* x) {
        int a[] = {4, 9, 6};
        x[0] = *std::max_element(a, a + std::size(a)) + std::gcd(4, 6) + thrust::minimum<int>()(5, 3);
        x[1] = std::min(1, 2, [](int l, int r) { return l > r; });
        x[2] = at::numeric_limits<float>::lower_bound();
        x[3] = WARP_SHFL(c10::cuda::compat::max(1.5f, 2.5f), 0, 32, 1);
      }`;
    expect(await run(source, "f32", 4)).toEqual([14, 2, Number.NEGATIVE_INFINITY, 2.5]);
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
