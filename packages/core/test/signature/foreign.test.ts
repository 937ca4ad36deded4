import { expect, test } from "vitest";
import { compile, Device, ObjectCode, pointer, struct } from "../../src/index.ts";

const SOURCE = `
  struct Add { int by; __device__ int operator()(int x) const { return x + by; } };
  __device__ Add operator+(Add a, Add) { return a; }
  __device__ int negate(int x) { return -x; }
  enum class Mode { slow, fast };
  template<class T, int N> struct Pack { typedef T type; static const int size = N; T items[N]; };
  template<bool> struct When {};
  template<> struct When<true> { typedef void type; };
  template<class F> __global__ void apply(int* x, F f) { *x = f(*x); }
  template<int (*f)(int)> __global__ void call(int* x) { *x = f(*x); }
  template<Add (*f)(Add, Add)> __global__ void fold(int) {}
  template<class T> __global__ void choose(T* x, Mode mode) { x->by = int(mode); }
  template<class P> __global__ void real(typename P::type* x, typename P::type y) {}
  template<int N> __global__ void next(Pack<short, N + 1>, float (*)[N]) {}
  template<class T> __global__ typename When<sizeof(T) == 4 && !(Pack<T, 2>::size > 2)>::type guarded(T*, const T*) {}
  template<class P> __global__ typename When<P::size == 2>::type sized(double*, double*) {}`;

const SIGNATURES = {
  "apply<Add>": "int*, Add",
  "call<&negate>": "int*",
  "fold<&operator+>": "int",
  "choose<Add>": "Add*, Mode",
  "next<2>": "Pack<short, (2 + 1)>, float(*)[2]",
  "guarded<float>": "float*, const float*",
  "sized<Pack<int, 2>>": "double*, double*",
};

async function foreign(instantiate) {
  const code = await compile(SOURCE, { arch: "compute_80", instantiate });
  return ObjectCode.from(code.bytes());
}

test("foreign PTX has the signatures of kernels whose template arguments are classes and functions", async () => {
  const { kernels } = await foreign(Object.keys(SIGNATURES).map((name) => name.replace("+>", "+ >")));
  expect(Object.fromEntries(kernels.map(({ name, parameters }) => [name, parameters?.join(", ")]))).toEqual(
    SIGNATURES,
  );
});

test("a member type that PTX shows only as an integer stays unknown", async () => {
  const { kernels } = await foreign(["real<Pack<unsigned, 1>>"]);
  expect(kernels[0].parameters).toBeNull();
});

test("its classes are passed as bytes of the right size, or as they are declared", async () => {
  const gpu = Device.get();
  using module = await gpu.load(await foreign(["apply<Add>", "choose<Add>"]));
  using x = gpu.zeros("i32", 1);
  const one = { threads: 1 };
  module.kernel("choose", [pointer("i32"), "u32"]).launch(one, x, 2 ** 32 - 1);
  expect(await x.read()).toEqual(Int32Array.of(-1));
  module.kernels.choose.launch(one, x, 1);
  module.kernels.apply.launch(one, x, new Uint8Array(Int32Array.of(10).buffer));
  module.kernel("apply", [pointer("i32"), struct({ by: "i32" })]).launch(one, x, { by: 100 });
  module.kernel("apply", [pointer("i32"), "i32"]).launch(one, x, 1000);
  expect(await x.read()).toEqual(Int32Array.of(1111));
  expect(() => module.kernels.apply.launch(one, x, new Uint8Array(8))).toThrow(/4 bytes/);
  expect(() => module.kernel("apply", [pointer("i32"), "f64"]).launch(one, x, 1)).toThrow(/4 bytes/);
  expect(() => module.kernel("apply", [pointer("f32"), "i32"]).launch(one, x, 1)).toThrow(
    /declared differently/,
  );
});
