// What the kernels of PyTorch's extensions use of its headers, with the same layouts and the same rounding.

/** A 16-bit float that computes as a `float`, and rounds where both sides are narrow or one is an integer. */
function narrowFloat(name: string, native: string, widen: string, round: string): string {
  const operators = [..."+-*/"].map(
    (sign) => `
inline __device__ ${name} operator${sign}(const ${name}& a, const ${name}& b) { return float(a) ${sign} float(b); }
inline __device__ ${name}& operator${sign}=(${name}& a, const ${name}& b) { return a = a ${sign} b; }
${["float", "double", "int", "int64_t"]
  .map((other) => {
    const common = other.startsWith("int") ? name : other;
    const result = `{ return ${common}(a) ${sign} ${common}(b); }`;
    return `inline __device__ ${common} operator${sign}(${name} a, ${other} b) ${result}
inline __device__ ${common} operator${sign}(${other} a, ${name} b) ${result}`;
  })
  .join("\n")}`,
  );
  return `
namespace c10 {
struct alignas(2) ${name} {
  typedef bool cuda_node_comparison;
  unsigned short x;
  ${name}() = default;
  __device__ ${name}(float value) : x(${native}_raw(${round}(value)).x) {}
  __device__ ${name}(const ${native}& value) : x(${native}_raw(value).x) {}
  __device__ operator float() const { return ${widen}(*reinterpret_cast<const ${native}*>(&x)); }
  ${name === "Half" ? "" : "explicit "}__device__ operator ${native}() const { return *reinterpret_cast<const ${native}*>(&x); }
};
inline __device__ ${name} operator-(const ${name}& a) { return -float(a); }
${operators.join("")}
}
namespace at { using c10::${name}; }
namespace torch { using c10::${name}; }`;
}

const ACCESSORS = `
namespace at {
template<class T> struct DefaultPtrTraits { typedef T* PtrType; };
template<class T> struct RestrictPtrTraits { typedef T* __restrict__ PtrType; };
template<class T, size_t N, template<class> class P = DefaultPtrTraits, class I = int64_t> struct TensorAccessor {
  typename P<T>::PtrType data_; const I* sizes_; const I* strides_;
  __device__ I size(I i) const { return sizes_[i]; }
  __device__ I stride(I i) const { return strides_[i]; }
  __device__ T* data() const { return data_; }
  __device__ TensorAccessor<T, N - 1, P, I> operator[](I i) const { return {data_ + strides_[0] * i, sizes_ + 1, strides_ + 1}; }
};
template<class T, template<class> class P, class I> struct TensorAccessor<T, 1, P, I> {
  typename P<T>::PtrType data_; const I* sizes_; const I* strides_;
  __device__ I size(I i) const { return sizes_[i]; }
  __device__ I stride(I i) const { return strides_[i]; }
  __device__ T* data() const { return data_; }
  __device__ T& operator[](I i) const { return data_[strides_[0] * i]; }
};
template<class T, size_t N, template<class> class P = DefaultPtrTraits, class I = int64_t> struct GenericPackedTensorAccessor {
  typename P<T>::PtrType data_; I sizes_[N]; I strides_[N];
  __device__ I size(I i) const { return sizes_[i]; }
  __device__ I stride(I i) const { return strides_[i]; }
  __device__ T* data() const { return data_; }
  __device__ decltype(auto) operator[](I i) const { return TensorAccessor<T, N, P, I>{data_, sizes_, strides_}[i]; }
};
template<class T, size_t N, template<class> class P = DefaultPtrTraits, class I = int64_t> using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, P, I>;
template<class T, size_t N, template<class> class P = DefaultPtrTraits> using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, P, int32_t>;
template<class T, size_t N, template<class> class P = DefaultPtrTraits> using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, P, int64_t>;
}
namespace at { namespace cuda { namespace detail {
template<class T, class I> struct TensorInfo { T* data; I sizes[25]; I strides[25]; int dims; };
template<class T, class I, int Dims> struct IndexToOffset {
  static __device__ I get(I index, const TensorInfo<T, I>& info) {
    I offset = 0;
    for (int axis = (Dims < 0 ? info.dims : Dims) - 1; axis > 0; axis--) {
      offset += index % info.sizes[axis] * info.strides[axis];
      index /= info.sizes[axis];
    }
    return offset + index * info.strides[0];
  }
};
} } }
namespace torch {
${"DefaultPtrTraits RestrictPtrTraits TensorAccessor GenericPackedTensorAccessor PackedTensorAccessor PackedTensorAccessor32 PackedTensorAccessor64".replace(/\w+/g, "using at::$&;")}
}`;

/** The comparisons are templates, so that they take no operand which would have to be converted. */
const ARITHMETIC = `
namespace c10 {
${"== != < > <= >=".replace(/\S+/g, "template<class T> __device__ typename T::cuda_node_comparison operator$&(T a, T b) { return float(a) $& float(b); }\n")}
}
namespace at {
template<class T> struct OpMathType { typedef T type; };
template<> struct OpMathType<Half> { typedef float type; };
template<> struct OpMathType<BFloat16> { typedef float type; };
template<class T> using opmath_type = typename OpMathType<T>::type;
template<class T, bool isCuda> struct AccumulateType;
template<class T> struct AccumulateType<T, true> : OpMathType<T> {};
${["char", "signed char", "unsigned char", "short", "int"].map((type) => `template<> struct AccumulateType<${type}, true> { typedef int64_t type; };`).join("\n")}
template<class T, bool isCuda> using acc_type = typename AccumulateType<T, isCuda>::type;
template<class T> __device__ T ceil_div(T a, T b) { return (a + b - 1) / b; }
}
template<class T> __device__ T THCCeilDiv(T a, T b) { return (a + b - 1) / b; }
inline __device__ at::Half atomicAdd(at::Half* to, at::Half value) { return atomicAdd(reinterpret_cast<__half*>(to), __float2half(value)); }
inline __device__ at::BFloat16 atomicAdd(at::BFloat16* to, at::BFloat16 value) { return atomicAdd(reinterpret_cast<__nv_bfloat16*>(to), __float2bfloat16(value)); }
inline __device__ void atomicAdd(int64_t* to, int64_t value) { atomicAdd(reinterpret_cast<unsigned long long*>(to), (unsigned long long)value); }
inline __device__ at::Half __ldg(const at::Half* from) { return __ldg(reinterpret_cast<const __half*>(from)); }
inline __device__ at::BFloat16 __ldg(const at::BFloat16* from) { return __ldg(reinterpret_cast<const __nv_bfloat16*>(from)); }
template<class T, class V> __device__ auto gpuAtomicAdd(T* to, V value) { return atomicAdd(to, T(value)); }
template<class T, class V> __device__ void gpuAtomicAddNoReturn(T* to, V value) { atomicAdd(to, T(value)); }`;

const RANDOM = `
namespace at {
struct PhiloxCudaState {
  union Payload { uint64_t val; int64_t* ptr; };
  Payload seed_, offset_; uint32_t offset_intragraph_; bool captured_;
};
namespace cuda { namespace philox {
inline __device__ std::tuple<uint64_t, uint64_t> unpack(PhiloxCudaState state) {
  if (!state.captured_) return {state.seed_.val, state.offset_.val};
  return {uint64_t(*state.seed_.ptr), uint64_t(*state.offset_.ptr) + state.offset_intragraph_};
}
} }
}`;

/** The number and the type of each of PyTorch's names. */
const SCALAR_TYPES = Object.entries({
  Byte: [0, "uint8_t"],
  Char: [1, "int8_t"],
  Short: [2, "int16_t"],
  Int: [3, "int"],
  Long: [4, "int64_t"],
  Half: [5, "at::Half"],
  Float: [6, "float"],
  Double: [7, "double"],
  Bool: [11, "bool"],
  BFloat16: [15, "at::BFloat16"],
});

const SCALARS = `
namespace c10 { enum class ScalarType : signed char { ${SCALAR_TYPES.map(([name, [number]]) => `${name} = ${number}`)} }; }
namespace at { using c10::ScalarType; }
namespace torch { using c10::ScalarType; }
template<int> struct cuda_node_scalar;
${SCALAR_TYPES.map(
  ([name, [number, type]]) => `template<> struct cuda_node_scalar<${number}> { typedef ${type} type; };
namespace at { constexpr ScalarType k${name} = ScalarType::${name}; }
namespace torch { using at::k${name}; }`,
).join("\n")}`;

const FLOATING = ["double", "float"];
const INTEGRAL = ["uint8_t", "int8_t", "int", "int64_t", "int16_t"];

/** The launch is repeated for each type, which is all that finding its instances needs. There are no complex types. */
function dispatchMacros(): string {
  const cases = (types: readonly string[], alias = "scalar_t"): string =>
    types.map((type) => `{ using ${alias} = ${type}; __VA_ARGS__; }`).join(" ");
  const named = (tag: string): string => `cuda_node_scalar<int(${tag})>::type`;
  const define = (name: string, types: readonly string[], extras: readonly string[] = []): string => {
    const all = cases([...types, ...extras.map(named)]);
    return `#define AT_DISPATCH_${name}(${[...extras, "tag, name, ..."]}) { ${all} }
#define AT_DISPATCH_CASE_${name}(${[...extras, "..."]}) ${all}`;
  };
  const families = Object.entries({
    FLOATING_TYPES: FLOATING,
    FLOATING_AND_COMPLEX_TYPES: FLOATING,
    INTEGRAL_TYPES: INTEGRAL,
    ALL_TYPES: [...INTEGRAL, ...FLOATING],
    ALL_TYPES_AND_COMPLEX: [...INTEGRAL, ...FLOATING],
  });
  return [
    ...families.flatMap(([family, types]) =>
      ["", "_AND", "_AND2", "_AND3", "_AND4"].map((suffix, count) =>
        define(family + suffix, types, [..."abcd".slice(0, count)]),
      ),
    ),
    define("FLOATING_TYPES_AND_HALF", [...FLOATING, "at::Half"]),
    define("REDUCED_FLOATING_TYPES", ["at::Half", "at::BFloat16"]),
    `#define AT_DISPATCH_INDEX_TYPES(tag, name, ...) { ${cases(["int", "int64_t"], "index_t")} }`,
    "#define AT_DISPATCH_SWITCH(tag, name, ...) { __VA_ARGS__ }",
    `#define AT_DISPATCH_CASE(tag, ...) ${cases([named("tag")])}`,
  ].join("\n");
}

const MACROS = `
#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif
#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_RESTRICT __restrict__
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define CUDA_KERNEL_ASSERT(...) if (!(__VA_ARGS__)) __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __func__, 1);`;

export const KERNEL_LOOPS = `
#define CUDA_KERNEL_LOOP_TYPE(i, n, type) \\
  int64_t cuda_node_##i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; \\
  for (type i = cuda_node_##i; cuda_node_##i < (n); i = cuda_node_##i += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)`;

export const DEVICE_UTILITIES = `
${Object.entries({ "": "", _XOR: "_xor", _UP: "_up", _DOWN: "_down" })
  .map(
    ([name, kind]) =>
      `template<class T> __device__ T WARP_SHFL${name}(T value, int lane, int width = 32, unsigned mask = ~0u) { return __shfl${kind}_sync(mask, value, lane, width); }`,
  )
  .join("\n")}
namespace c10 { namespace cuda { namespace compat {
${"abs exp ceil copysign floor log log1p max min sqrt rsqrt tan tanh".replace(/\w+/g, "using ::$&;")}
} } }
namespace at {
template<class T> struct numeric_limits {
  static __device__ T lowest() { return ::std::numeric_limits<T>::lowest(); }
  static __device__ T max() { return ::std::numeric_limits<T>::max(); }
  static __device__ T lower_bound() { return ::std::numeric_limits<T>::has_infinity ? T(-::std::numeric_limits<T>::infinity()) : lowest(); }
  static __device__ T upper_bound() { return ::std::numeric_limits<T>::has_infinity ? ::std::numeric_limits<T>::infinity() : max(); }
};
namespace native {
template<class T, class I> __device__ void fastAtomicAdd(T* to, I index, I, T value, bool) { gpuAtomicAddNoReturn(to + index, value); }
}
}`;

/** Without these, each limit would be zero. */
function limitsOf(name: string, digits: number, maxExponent: number): string {
  const [min, epsilon] = [2 ** (2 - maxExponent), 2 ** (1 - digits)];
  const max = (2 - epsilon) * 2 ** (maxExponent - 1);
  const values = {
    min,
    max,
    lowest: -max,
    epsilon,
    denorm_min: min * epsilon,
    infinity: "INFINITY",
    quiet_NaN: "NAN",
  };
  const members = Object.entries(values).map(
    ([limit, value]) => `static __device__ c10::${name} ${limit}() { return float(${value}); }`,
  );
  return `namespace std { template<> struct numeric_limits<c10::${name}> {
static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true;
${members.join("\n")}
}; }`;
}

export const TORCH = [
  MACROS,
  narrowFloat("Half", "__half", "__half2float", "__float2half"),
  narrowFloat("BFloat16", "__nv_bfloat16", "__bfloat162float", "__float2bfloat16"),
  limitsOf("Half", 11, 16),
  limitsOf("BFloat16", 8, 128),
  ACCESSORS,
  ARITHMETIC,
  RANDOM,
  SCALARS,
  dispatchMacros(),
].join("\n");
