// The macros of the C library's headers, with the values of this platform's. `#if` takes an unknown name for
// zero, so a header that lacked one would choose a branch silently.

export type Macros = Readonly<Record<string, string | number>>;

const WINDOWS = process.platform === "win32";
const CHAR_IS_UNSIGNED = process.platform === "linux" && process.arch === "arm64";

/** A macro that is an error wherever it is evaluated: an unknown name in code, and a division by zero in `#if`. */
function unavailable(names: string): Macros {
  return Object.fromEntries(
    names.split(/\s+/).map((name) => [name, `(1 / ${name}_is_not_available_in_device_code)`]),
  );
}

function signed(name: string, bits: number, suffix = bits === 64 ? "LL" : ""): Macros {
  const max = `${2n ** BigInt(bits - 1) - 1n}${suffix}`;
  return { [`${name}_MAX`]: max, [`${name}_MIN`]: `(-${max} - 1)` };
}

function unsigned(name: string, bits: number, suffix = bits === 64 ? "LL" : ""): Macros {
  return { [`${name}_MAX`]: `${2n ** BigInt(bits) - 1n}${bits < 32 ? "" : "U"}${suffix}` };
}

function both(name: string, bits: number, suffix?: string): Macros {
  return { ...signed(name, bits, suffix), ...unsigned(`U${name}`, bits, suffix) };
}

function literals(name: string, bits: number): Macros {
  return {
    [`${name}_C(x)`]: bits === 64 ? "x##LL" : "x",
    [`U${name}_C(x)`]: bits === 64 ? "x##ULL" : bits === 32 ? "x##U" : "x",
  };
}

/** `suffix` is that of the literals of a 64-bit type. */
export function stdintMacros(suffix = "LL"): Macros {
  const fastest = (bits: number): number => (bits === 8 ? 8 : Math.max(bits, WINDOWS ? 32 : 64));
  const macros: Macros = Object.assign(
    {},
    ...[8, 16, 32, 64].flatMap((bits) => [
      both(`INT${bits}`, bits),
      both(`INT_LEAST${bits}`, bits),
      both(`INT_FAST${bits}`, fastest(bits)),
      literals(`INT${bits}`, bits),
    ]),
    both("INTPTR", 64),
    both("INTMAX", 64),
    literals("INTMAX", 64),
    signed("PTRDIFF", 64),
    unsigned("SIZE", 64),
    signed("SIG_ATOMIC", 32),
    { WCHAR_MIN: 0, WINT_MIN: WINDOWS ? 0 : "0U" },
    WINDOWS ? unsigned("WCHAR", 16) : (CHAR_IS_UNSIGNED ? unsigned : signed)("WCHAR", 32),
    unsigned("WINT", WINDOWS ? 16 : 32),
  );
  return Object.fromEntries(
    Object.entries(macros).map(([name, value]) => [name, `${value}`.replace("LL", suffix)]),
  );
}

export function limitsMacros(): Macros {
  return {
    CHAR_BIT: 8,
    MB_LEN_MAX: WINDOWS ? 5 : 16,
    ...(CHAR_IS_UNSIGNED ? { CHAR_MIN: 0, CHAR_MAX: 255 } : signed("CHAR", 8)),
    ...signed("SCHAR", 8),
    ...unsigned("UCHAR", 8),
    ...both("SHRT", 16),
    ...both("INT", 32),
    ...both("LONG", WINDOWS ? 32 : 64, "L"),
    ...both("LLONG", 64),
  };
}

function floating(prefix: string, suffix: string, digits: number, maxExponent: number): Macros {
  const min = 2 ** (2 - maxExponent);
  const epsilon = 2 ** (1 - digits);
  const max = (2 - epsilon) * 2 ** (maxExponent - 1);
  const values = {
    MAX: max.toExponential() + suffix,
    MIN: min.toExponential() + suffix,
    TRUE_MIN: (min * epsilon).toExponential(16) + suffix,
    EPSILON: epsilon.toExponential() + suffix,
    MANT_DIG: digits,
    DIG: Math.floor((digits - 1) * Math.log10(2)),
    DECIMAL_DIG: Math.ceil(1 + digits * Math.log10(2)),
    MAX_EXP: maxExponent,
    MIN_EXP: `(${3 - maxExponent})`,
    MAX_10_EXP: Math.floor(Math.log10(max)),
    MIN_10_EXP: `(${Math.ceil(Math.log10(min))})`,
    HAS_SUBNORM: 1,
  };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}_${name}`, value]));
}

export function floatMacros(): Macros {
  return {
    FLT_RADIX: 2,
    FLT_ROUNDS: 1,
    FLT_EVAL_METHOD: 0,
    ...floating("FLT", "F", 24, 128),
    ...floating("DBL", "", 53, 1024),
    // Device code has no long double.
    ...unavailable(`DECIMAL_DIG ${Object.keys(floating("LDBL", "", 53, 1024)).join(" ")}`),
  };
}

export function mathMacros(): Macros {
  return {
    INFINITY: "__int_as_float(0x7f800000)",
    NAN: "__int_as_float(0x7fc00000)",
    HUGE_VALF: "__int_as_float(0x7f800000)",
    HUGE_VAL: "__longlong_as_double(0x7ff0000000000000LL)",
    M_E: Math.E,
    M_LOG2E: Math.LOG2E,
    M_LOG10E: Math.LOG10E,
    M_LN2: Math.LN2,
    M_LN10: Math.LN10,
    M_PI: Math.PI,
    M_PI_2: Math.PI / 2,
    M_PI_4: Math.PI / 4,
    M_1_PI: 1 / Math.PI,
    M_2_PI: 2 / Math.PI,
    M_2_SQRTPI: 2 / Math.sqrt(Math.PI),
    M_SQRT2: Math.SQRT2,
    M_SQRT1_2: Math.SQRT1_2,
    MATH_ERRNO: 1,
    MATH_ERREXCEPT: 2,
    ...(WINDOWS
      ? { FP_NAN: 2, FP_INFINITE: 1, FP_ZERO: 0, FP_SUBNORMAL: "(-2)", FP_NORMAL: "(-1)" }
      : { FP_NAN: 0, FP_INFINITE: 1, FP_ZERO: 2, FP_SUBNORMAL: 3, FP_NORMAL: 4 }),
    // What ilogb gives on the device.
    FP_ILOGB0: "(-2147483647 - 1)",
    FP_ILOGBNAN: "(-2147483647 - 1)",
    ...unavailable("HUGE_VALL math_errhandling"),
  };
}

export function stdioMacros(): Macros {
  return {
    EOF: "(-1)",
    SEEK_SET: 0,
    SEEK_CUR: 1,
    SEEK_END: 2,
    BUFSIZ: WINDOWS ? 512 : 8192,
    ...unavailable("FILENAME_MAX FOPEN_MAX TMP_MAX L_tmpnam _IOFBF _IOLBF _IONBF"),
  };
}

export function stdlibMacros(): Macros {
  return {
    EXIT_SUCCESS: 0,
    EXIT_FAILURE: 1,
    RAND_MAX: WINDOWS ? 32767 : 2147483647,
    ...unavailable("MB_CUR_MAX"),
  };
}
