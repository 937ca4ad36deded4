// NVRTC has no C library, but most kernels begin by including some of it. These stand in for the
// headers whose contents NVRTC has built in or that are only a few names. What one lacks is an error to use.
import {
  floatMacros,
  limitsMacros,
  type Macros,
  mathMacros,
  stdintMacros,
  stdioMacros,
  stdlibMacros,
} from "./standard-macros.ts";
import type { ByteText } from "./text.ts";

/** A header's name and text, and then those of the headers that it includes. */
export type StandIn = readonly (readonly [name: string, text: ByteText])[];

/** Defines those that are not yet. libcu++ gives the same limits other spellings, which is diagnostic 47. */
export function guarded(macros: Macros): string {
  const definitions = Object.entries(macros).map(
    ([name, value]) => `#ifndef ${name.replace(/\(.*/, "")}\n#define ${name} ${value}\n#endif\n`,
  );
  return `#pragma nv_diag_suppress 47\n${definitions.join("")}`;
}

function once(macros: Macros, declarations = ""): string {
  return `#pragma once\n${guarded(macros)}${declarations}\n`;
}

function inStd(names: readonly string[]): string {
  return `namespace std { ${names.map((name) => `using ::${name};`).join(" ")} }`;
}

// As libcu++ has them, which declares the same names.
const INTEGERS = { 8: "char", 16: "short", 32: "int", 64: "long long", ptr: "long long" };

function integerTypes(): string {
  return Object.entries(INTEGERS)
    .map(
      ([width, type]) =>
        `typedef signed ${type} int${width}_t; typedef unsigned ${type} uint${width}_t; ${inStd([`int${width}_t`, `uint${width}_t`])}`,
    )
    .join("\n");
}

const MATH_FUNCTIONS = `abs acos asin atan atan2 ceil cos cosh exp exp2 fabs floor fma fmax fmin fmod hypot isfinite
  isinf isnan log log10 log2 pow round sin sinh sqrt tan tanh trunc`;

/** It follows NDEBUG as that is at each inclusion, where NVRTC's own goes by the flags alone. */
const ASSERT = `#undef assert
#ifdef NDEBUG
#define assert(...) (void)0
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
`;

const HEADERS = new Map<string, () => string>([
  ["assert", () => ASSERT],
  ["float", () => once(floatMacros())],
  ["limits", () => once(limitsMacros())],
  ["math", () => once(mathMacros(), inStd(MATH_FUNCTIONS.split(/\s+/)))],
  ["stddef", () => ""],
  ["stdint", () => once(stdintMacros(), integerTypes())],
  ["stdio", () => once(stdioMacros())],
  ["stdlib", () => once(stdlibMacros())],
  ["string", () => ""],
]);

/** The stand-in for a header such as `stdint.h` or `cstdint`. */
export function standardHeader(name: string): StandIn | undefined {
  const stem = name.endsWith(".h") ? name.slice(0, -2) : name.startsWith("c") ? name.slice(1) : "";
  const text = HEADERS.get(stem)?.();
  return text === undefined ? undefined : [[`cuda-node/${stem}.h`, text]];
}

export const DRIVER_HEADER = "cuda-node/cuda.h";

/** The toolkit's `cuda.h`, with its functions marked for the device, since NVRTC refuses even to declare the host's. */
export function driverHeader(real: ByteText): StandIn {
  const included: StandIn[number][] = [];
  const text = real
    .replace(/^#define CUDAAPI\b.*/gm, "#define CUDAAPI __device__")
    .replace(/^#include <(.*)>/gm, (line, name) => {
      const standIn = standardHeader(name) ?? [];
      included.push(...standIn);
      return standIn.length > 0 ? `#include "${standIn[0][0]}"` : line;
    });
  return [[DRIVER_HEADER, text], ...included];
}
