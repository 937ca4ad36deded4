import { describe, expect, test } from "vitest";
import { Device } from "../../../src/index.ts";
import { build, program } from "./support.ts";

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
      "deduced from a type in an unnamed namespace",
      `namespace { struct Twice { static const int n = 2; }; }
       template<class F> void go(F) { fill<int, F::n><<<1, 1>>>(0); } int main() { go(Twice{}); }`,
      ["int, 2"],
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
      "through a recursion that deduces",
      `template<int N, class T> void go(T* p) { fill<T, N><<<1, 1>>>(p); if constexpr (N < 3) go<N + 1>(p); }
       void f(char* p) { go<1>(p); }`,
      ["char, 1", "char, 2", "char, 3"],
    ],
    [
      "through a recursion that a specialisation ends",
      `template<int N> void go() { fill<int, N><<<1, 1>>>(0); go<N - 1>(); } template<> void go<0>() {}
       template<int N> struct Loop { static void run() { fill<char, N><<<1, 1>>>(0); Loop<N - 1>::run(); } };
       template<> struct Loop<3> { static void run() {} };
       void f() { go<2>(); Loop<5>::run(); }`,
      ["char, 4", "char, 5", "int, 1", "int, 2"],
    ],
    [
      "through a template that takes a function",
      `constexpr int six() { return 6; } template<int (*F)()> void go() { fill<int, F()><<<1, 1>>>(0); }
       void f() { go<six>(); }`,
      ["int, 6"],
    ],
    [
      "from the members of a class",
      `template<class T> struct A { enum { N = 7 }; void run(); private: T *a, *b; };
       template<class T> void A<T>::run() { fill<T, N><<<1, 1>>>(0); fill<<<1, 1>>>(b); } template struct A<int>;
       struct B { void run() { fill<<<1, 1>>>(this->p); } char* p; };`,
      ["char, 1", "int, 1", "int, 7"],
    ],
    [
      "from the host's variables, unless a template's parameter hides one",
      "static short *a, *b; int N; template<int N> void go() { fill<int, N><<<1, 1>>>(0); } void f() { fill<<<1, 1>>>(b); go<2>(); }",
      ["int, 2", "short, 1"],
    ],
    [
      "with the names that a function brings in",
      `namespace a { constexpr int A = 2; } namespace b { constexpr int B = 3; }
       void f() { using namespace std; using std::cout; using namespace a; using b::B; fill<int, A * B><<<1, 1>>>(0); }`,
      ["int, 6"],
    ],
    [
      "deduced from containers",
      `void f(const std::unique_ptr<long[]>& u) {
         thrust::device_vector<short> s(3); thrust::device_vector<float> x, y;
         fill<<<1, 1>>>(u.get()); fill<<<1, 1>>>(thrust::raw_pointer_cast(s.data()));
         auto p = thrust::raw_pointer_cast(&y[0]); fill<<<1, 1>>>(p + 1);
       }
       void g(std::vector<int>& v) { fill<<<1, 1>>>(v.data() + 1); }`,
      ["float, 1", "int, 1", "long, 1", "short, 1"],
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

  test("lose only that instance of a host's template which does not compile", async () => {
    const source = program(
      `namespace { enum Mode { fast, slow }; } struct Plain {}; struct Boxed { typedef short type; };
       template<class T> __global__ void odd(T* x) { *x %= 2; }
       ${FILL}`,
      `template<Mode M, class T, int... N> void go() { odd<T><<<1, 1>>>(0); fill<T, M><<<1, 1>>>(0); }
       template<class T> void unbox() { fill<typename T::type, 9><<<1, 1>>>(0); }
       void f() { go<fast, float>(); go<slow, double, 1, 2>(); go<slow, int>(); unbox<Plain>(); unbox<Boxed>(); }`,
    );
    const { kernels, diagnostics } = await build(source);
    expect(kernels.map(({ name }) => name).sort()).toEqual([
      "fill<double, 1>",
      "fill<float, 0>",
      "fill<int, 1>",
      "fill<short, 9>",
      "odd<int>",
    ]);
    expect(diagnostics).toMatchObject([{ severity: "warning", message: expect.stringMatching(/integral/) }]);
  });

  test("keep an instance whose class has a broken member that it does not use", async () => {
    const source = program(
      `template<class T> struct Box {
         typedef T value;
         typedef typename lib::category<lib::tag,
           value, T>::type category;
       };
       template<class T> __global__ void k(T* x) { *x = sizeof(Box<T>); }`,
      "int main() { k<int><<<1, 1>>>(0); }",
    );
    expect((await build(source)).kernels.map(({ name }) => name)).toEqual(["k<int>"]);
  });

  test("of a PyTorch extension are deduced from accessors, for the cases of its own dispatch", async () => {
    const source = `#include <torch/extension.h>
      #define DISPATCH(tag, ...) AT_DISPATCH_SWITCH(tag, "k", AT_DISPATCH_CASE(at::kByte, __VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__))
      template<class A, class T> __global__ void k(A, T*, T*) {}
      void forward(torch::Tensor x) {
        auto rows = x.packed_accessor64<int, 2>();
        auto unknown = pointerOf(x);
        DISPATCH(x.scalar_type(), [&] { k<<<1, 1>>>(rows, unknown, x.data_ptr<scalar_t>()); });
      }`;
    expect((await build(source)).kernels.map(({ name }) => name).sort()).toEqual(
      ["double", "float", "unsigned char"].map((type) =>
        expect.stringMatching(
          `^k<at::GenericPackedTensorAccessor<int, 2, at::DefaultPtrTraits, long.*>, ${type}>$`,
        ),
      ),
    );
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
