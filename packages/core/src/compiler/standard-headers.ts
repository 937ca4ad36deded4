// NVRTC has no C library, but most kernels begin by including some of it. These stand in for the
// headers whose contents NVRTC has built in or that are only a few names.

const WIDTHS = [
  [8, "char", "127", "255"],
  [16, "short", "32767", "65535"],
  [32, "int", "2147483647", "4294967295U"],
  [64, "long long", "9223372036854775807LL", "18446744073709551615ULL"],
];

function stdint(): string {
  return [
    ...WIDTHS.flatMap(([bits, type, max, unsignedMax]) => [
      `typedef signed ${type} int${bits}_t; typedef unsigned ${type} uint${bits}_t;`,
      `namespace std { using ::int${bits}_t; using ::uint${bits}_t; }`,
      define(`INT${bits}_MAX`, max),
      define(`INT${bits}_MIN`, `(-${max} - 1)`),
      define(`UINT${bits}_MAX`, unsignedMax),
    ]),
    "typedef int64_t intptr_t; typedef uint64_t uintptr_t;",
    "namespace std { using ::intptr_t; using ::uintptr_t; }",
    define("SIZE_MAX", "UINT64_MAX"),
    define("INT64_C(x)", "x##LL"),
    define("UINT64_C(x)", "x##ULL"),
  ].join("\n");
}

function define(name: string, value: string | number): string {
  return `#ifndef ${name.replace(/\(.*/, "")}\n#define ${name} ${value}\n#endif`;
}

function constants(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => define(name, value))
    .join("\n");
}

const MATH_FUNCTIONS = `abs acos asin atan atan2 ceil cos cosh exp exp2 fabs floor fma fmax fmin fmod hypot isfinite
  isinf isnan log log10 log2 pow round sin sinh sqrt tan tanh trunc`;

function math(): string {
  const names = MATH_FUNCTIONS.split(/\s+/).map((name) => `using ::${name};`);
  return `namespace std { ${names.join(" ")} }\n${constants({
    INFINITY: "__int_as_float(0x7f800000)",
    NAN: "__int_as_float(0x7fc00000)",
    M_E: Math.E,
    M_LN2: Math.LN2,
    M_LN10: Math.LN10,
    M_PI: Math.PI,
    M_PI_2: Math.PI / 2,
    M_PI_4: Math.PI / 4,
    M_SQRT2: Math.SQRT2,
    M_SQRT1_2: Math.SQRT1_2,
  })}`;
}

const HEADERS = new Map<string, () => string>([
  ["assert", () => ""],
  ["stddef", () => ""],
  ["stdio", () => ""],
  ["stdlib", () => ""],
  ["string", () => ""],
  // The driver's own header declares host functions, which NVRTC refuses. Kernels include it for one type.
  ["cuda", () => "typedef struct CUtensorMap_st { alignas(64) unsigned char bytes[128]; } CUtensorMap;"],
  ["stdint", stdint],
  ["math", math],
  [
    "float",
    () =>
      constants({
        FLT_MAX: "3.40282347e38F",
        FLT_MIN: "1.17549435e-38F",
        FLT_EPSILON: "1.19209290e-7F",
        DBL_MAX: Number.MAX_VALUE,
        DBL_MIN: 2 ** -1022,
        DBL_EPSILON: Number.EPSILON,
      }),
  ],
  [
    "limits",
    () =>
      constants({
        CHAR_BIT: 8,
        SHRT_MAX: 32767,
        SHRT_MIN: "(-32767 - 1)",
        INT_MAX: 2147483647,
        INT_MIN: "(-2147483647 - 1)",
        UINT_MAX: "4294967295U",
        LLONG_MAX: "9223372036854775807LL",
        LLONG_MIN: "(-9223372036854775807LL - 1)",
        ULLONG_MAX: "18446744073709551615ULL",
      }),
  ],
]);

/** The stand-in for a header such as `stdint.h` or `cstdint`. */
export function standardHeader(name: string): { name: string; text: string } | undefined {
  const stem = name.endsWith(".h") ? name.slice(0, -2) : name.startsWith("c") ? name.slice(1) : "";
  const text = HEADERS.get(stem)?.();
  if (text === undefined) return undefined;
  // libcu++ gives the same limits other spellings, which is diagnostic 47.
  return { name: `cuda-node/${stem}.h`, text: `#pragma once\n#pragma nv_diag_suppress 47\n${text}\n` };
}
