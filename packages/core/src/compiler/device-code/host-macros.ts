// The macros that a source has under nvcc before it includes anything.
import {
  floatMacros,
  limitsMacros,
  type Macros,
  mathMacros,
  stdintMacros,
  stdioMacros,
  stdlibMacros,
} from "../standard-macros.ts";

export const IS_WINDOWS = process.platform === "win32";

const FLOAT_INFINITY = "__builtin_bit_cast(float, 0x7f800000)";
const DOUBLE_INFINITY = "__builtin_bit_cast(double, 0x7ff0000000000000)";

/** NVIDIA's headers must not see these: they would take NVRTC for nvcc. */
export function hostMacros(): Macros {
  const isArm = process.arch === "arm64";
  if (IS_WINDOWS)
    return { __NVCC__: 1, _WIN32: 1, _WIN64: 1, _MSC_VER: 1930, [isArm ? "_M_ARM64" : "_M_X64"]: 100 };
  const sizes = {
    SHORT: 2,
    INT: 4,
    LONG: 8,
    LONG_LONG: 8,
    POINTER: 8,
    SIZE_T: 8,
    INT128: 16,
    FLOAT: 4,
    DOUBLE: 8,
  };
  const limits = Object.entries({ ...limitsMacros(), ...stdintMacros("L"), ...floatMacros() }).filter(
    ([name]) => /^(SCHAR|SHRT|INT|LONG|SIZE|PTRDIFF|U?INT(\d+|PTR|MAX))_MAX$|^(FLT|DBL)_/.test(name),
  );
  return {
    ...Object.fromEntries(limits.map(([name, value]) => [`__${name}__`, value])),
    __LONG_LONG_MAX__: limitsMacros().LLONG_MAX,
    ...Object.fromEntries(
      `__NVCC__ __linux__ __linux linux __unix__ __unix unix __ELF__ _LP64 ${isArm ? "__aarch64__" : "__x86_64__ __x86_64 __amd64__ __MMX__ __SSE__ __SSE2__"}`
        .split(" ")
        .map((name) => [name, 1]),
    ),
    ...Object.fromEntries(Object.entries(sizes).map(([type, size]) => [`__SIZEOF_${type}__`, size])),
    __GNUC__: 11,
    __GNUG__: 11,
    __GNUC_MINOR__: 0,
    __GNUC_PATCHLEVEL__: 0,
    __GXX_EXPERIMENTAL_CXX0X__: 1,
    __GLIBCXX__: 20220421,
    _GLIBCXX_RELEASE: 11,
    __GLIBC__: 2,
    __GLIBC_MINOR__: 35,
    __WORDSIZE: 64,
    __CHAR_BIT__: 8,
    __ORDER_LITTLE_ENDIAN__: 1234,
    __ORDER_BIG_ENDIAN__: 4321,
    __BYTE_ORDER__: 1234,
  };
}

/** What nvcc's own includes define, and the spellings that it takes from GCC. */
export function unaskedMacros(): Macros {
  return {
    ...limitsMacros(),
    ...stdioMacros(),
    ...stdlibMacros(),
    ...mathMacros(),
    CUDA_DOUBLE_MATH_FUNCTIONS: 1,
    ...(!IS_WINDOWS && gnuMacros()),
    // C++17 dropped it, and nvcc still takes it.
    register: "",
    CLOCKS_PER_SEC: IS_WINDOWS ? 1000 : "1000000L",
    // These are constant expressions.
    INFINITY: FLOAT_INFINITY,
    HUGE_VALF: FLOAT_INFINITY,
    HUGE_VAL: DOUBLE_INFINITY,
    NAN: "__builtin_bit_cast(float, 0x7fc00000)",
    "offsetof(type, member)": "((size_t)__INTADDR__(&((type*)0)->member))",
  };
}

function gnuMacros(): Macros {
  const byteOrders = ["BYTE_ORDER", "LITTLE_ENDIAN", "BIG_ENDIAN"].flatMap((name) =>
    [name, `__${name}`].map((each) => [each, name === "BIG_ENDIAN" ? 4321 : 1234]),
  );
  const keywords = ["asm", "volatile", "signed", "const"].flatMap((word) =>
    [`__${word}`, `__${word}__`].map((each) => [each, word]),
  );
  return {
    ...Object.fromEntries([...byteOrders, ...keywords]),
    "__GLIBC_PREREQ(major, minor)": "((major) * 1000 + (minor) <= 2035)",
    __extension__: "",
    "__typeof__(...)": "cuda_node_typeof<decltype((__VA_ARGS__))>",
    "__typeof(...)": "__typeof__(__VA_ARGS__)",
    "typeof(...)": "__typeof__(__VA_ARGS__)",
    "__builtin_memcpy(...)": "::memcpy(__VA_ARGS__)",
    "__builtin_memset(...)": "::memset(__VA_ARGS__)",
    "__builtin_inff()": FLOAT_INFINITY,
    "__builtin_huge_valf()": FLOAT_INFINITY,
    "__builtin_huge_val()": DOUBLE_INFINITY,
    "__builtin_inf()": DOUBLE_INFINITY,
  };
}
