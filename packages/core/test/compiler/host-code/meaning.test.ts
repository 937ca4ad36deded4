import { describe, expect, test } from "vitest";
import { build, failure, program, run } from "./support.ts";

const kernel = (code, value) => program(`${code}\n__global__ void k(int* x) { *x = ${value}; }`);

describe("device code keeps its meaning", () => {
  test.each([
    [
      "a trait that looks for a host's member",
      `struct S { int size() const { std::cout << 1; return 0; } };
       template<class T> __device__ auto has(T t, int) -> decltype(t.size(), 0) { return 1; }
       template<class T> __device__ int has(T, long) { return 2; }`,
      "has(S{}, 0) * 10 + has(0, 0)",
      12,
    ],
    [
      "traits that ask about a host's constructors",
      `#include <type_traits>
       struct S { int v; S(int x) : v(x) { std::cout << x; } S(const S& other); }; S::S(const S& other) : v(other.v) {}`,
      "std::is_constructible<S, int>::value * 10 + std::is_trivially_copyable_v<S>",
      10,
    ],
    [
      "a trait that looks for a host's operators",
      `#include <utility>
       struct S { operator bool() const { return std::cout << 1, true; } }; S operator+(S a, S) { std::cout << 1; return a; }
       template<class T> __device__ auto adds(int) -> decltype(bool(std::declval<T>() + std::declval<T>()), 0) { return sizeof(T{} + T{}); }
       template<class T> __device__ int adds(long) { return 7; }`,
      "adds<S>(0)",
      1,
    ],
    [
      "the type of a call to a host's overload",
      'extern "C" double f(int); __device__ short f(float); template<class T> auto same(T t) { return t; }',
      "sizeof(f(1)) * 10 + sizeof(decltype(same('a')))",
      81,
    ],
    [
      "an overload that it adds to std",
      "namespace std { __device__ short sqrt(short x) { return -x; } __device__ char max(char, char) { return 0; } }",
      "std::sqrt(9.f) + std::sqrt(short(1)) + std::max(10, 20)",
      22,
    ],
    [
      "a structured binding of its own tuple",
      `struct P { int a, b; }; template<int I> __device__ int get(const P& p) { return I ? p.a : p.b; }
       namespace std {
         template<> struct tuple_size<P> { static const size_t value = 2; };
         template<size_t I> struct tuple_element<I, P> { typedef int type; };
       }
       __device__ int f() { auto [first, second] = P{1, 2}; return first * 10 + second; }`,
      "f()",
      21,
    ],
    [
      "a loop over its own range",
      `struct R { int all[2]; }; __device__ int* begin(R& r) { return r.all; } __device__ int* end(R& r) { return r.all + 2; }
       __device__ int sum(R r) { int total = 0; for (int each : r) total += each; return total; }`,
      "sum(R{{3, 4}})",
      7,
    ],
    [
      "its own limits, asked of a const type",
      "struct Q {}; namespace std { template<> struct numeric_limits<Q> { static const int digits = 5; }; }",
      "std::numeric_limits<const Q>::digits",
      5,
    ],
    [
      "a comparison in a template's default",
      `template<class T, bool = sizeof(T) >= 4> struct Wide;
       template<class T> struct Wide<T, true> { enum { n = 1 }; }; template<class T> struct Wide<T, false> { enum { n = 2 }; };`,
      "Wide<int>::n * 10 + Wide<char>::n",
      12,
    ],
    [
      "a declaration of a standard class that differs from libcu++'s",
      `#include <cuda/std/tuple>
       struct P { int a; template<int> __device__ int get() const { return -a; } };
       namespace std {
         template<class...> struct tuple_size;
         template<> struct tuple_size<P> { static const size_t value = 1; };
         template<> struct tuple_element<0, P> { typedef int type; };
       }
       __device__ int f() { auto [only] = P{3}; return only + std::tuple_size<P>::value; }`,
      "f()",
      -2,
    ],
    [
      "the traits of a standard tuple",
      "typedef std::tuple<char, short> T;",
      "std::tuple_size<T>::value * 10 + sizeof(std::tuple_element<1, T>::type)",
      22,
    ],
    ["an integer that is scaled", "", "ldexp(3, 2) + std::scalbn(1, 4)", 28],
    ["a struct that holds a file", "struct Log { FILE* file; int n; };", "sizeof(Log)", 16],
  ])("with %s", async (_, code, value, expected) => {
    expect(await run(kernel(code, value), "i32", 1)).toEqual([expected]);
  });

  test.runIf(process.platform === "linux" && process.arch === "x64")("with the host's features", async () => {
    const code =
      "#if defined(__SIZEOF_INT128__) && defined(__SSE2__)\nconst int n = 1;\n#else\nconst int n = 2;\n#endif";
    expect(await run(kernel(code, "n"), "i32", 1)).toEqual([1]);
  });

  test("or is refused, where it specialises a standard trait", async () => {
    const code =
      "#include <torch/types.h>\nnamespace std { template<> struct is_arithmetic<at::Half> : std::true_type {}; }";
    expect((await failure(kernel(code, "std::is_arithmetic<at::Half>::value"))).message).toMatch(
      /is_arithmetic/,
    );
  });

  test("and computes no infinity or constant power as it runs", async () => {
    const code = await build(
      program(
        "__global__ void k(float* x, double* y) { *x = -INFINITY; y[0] = HUGE_VAL; y[1] = std::pow((3.14), 1.5); }",
      ),
    );
    expect(Buffer.from(code.bytes()).toString()).not.toMatch(/\b(div|rcp|call)\./);
  });
});
