// Checks the options of a compile or a link, and turns them into each tool's flags.

import { checkFunction } from "../checks/callback.ts";
import { misuse } from "../checks/misuse.ts";
import {
  checkBoolean,
  checkChoice,
  checkInteger,
  checkList,
  checkOptions,
  checkString,
} from "../checks/options.ts";
import { type Declarations, declaredParameters } from "../signature/declared.ts";
import { type Architecture, checkArchitecture } from "./architecture.ts";
import { arithmeticOf } from "./arithmetic.ts";
import type { CodeCache, CodeOptions, CompileOptions, LinkOptions } from "./options.ts";
import { checkPath } from "./source.ts";
import { type ByteText, sourceText } from "./text.ts";

/** Checks an option's value and gives the tool's flags for it. */
type Flag = (subject: string, value: unknown) => string[];

function checkText(subject: string, value: unknown): string {
  if (/^[^\0\r\n]+$/.test(checkString(subject, value))) return value as string;
  throw misuse(subject, "one line of text", value);
}

function checkMacroName(subject: string, value: unknown): string {
  if (/^[A-Za-z_]\w*(\([\w, .]*\))?$/.test(checkString(subject, value))) return value as string;
  throw misuse(subject, "the name of a macro", value);
}

const when =
  (flag: string, wanted = true): Flag =>
  (subject, value) =>
    checkBoolean(subject, value) === wanted ? [flag] : [];
const either =
  (flag: string, no = "0", yes = "1"): Flag =>
  (subject, value) => [flag + (checkBoolean(subject, value) ? yes : no)];
const word = (flag: string): Flag => either(flag, "false", "true");
const count =
  (flag: string, min: number, max: number): Flag =>
  (subject, value) => [flag + checkInteger(subject, value, min, max)];
const choice =
  (flag: string, choices: unknown[]): Flag =>
  (subject, value) => [flag + checkChoice(subject, value, choices)];
const each =
  (flag: string, check: (subject: string, item: unknown) => unknown = checkText): Flag =>
  (subject, value) =>
    checkList(subject, value, check).map((item) => flag + item);

function checkRecord(subject: string, value: unknown): [string, unknown][] {
  if (Object.prototype.toString.call(value) === "[object Object]") return Object.entries(value as object);
  throw misuse(subject, "an object", value);
}

function defines(subject: string, value: unknown): string[] {
  return checkRecord(subject, value).map(([name, given]) => {
    const place = `${subject}.${checkMacroName(subject, name)}`;
    if (given === "") return `-D${name}=`;
    if (typeof given === "boolean") return `-D${name}=${Number(given)}`;
    if (typeof given === "bigint" || Number.isFinite(given)) return `-D${name}=${given}`;
    if (typeof given === "string") return `-D${name}=${checkText(place, given)}`;
    throw misuse(place, "a string, a finite number or a boolean", given);
  });
}

const NVRTC: Partial<Record<keyof CompileOptions, Flag>> = {
  debug: when("--device-debug"),
  lineInfo: when("--generate-line-info"),
  maxRegisters: count("--maxrregcount=", 1, 255),
  // Before the four that it sets, so that they can override it.
  fastMath: when("--use_fast_math"),
  flushToZero: word("--ftz="),
  preciseDivision: word("--prec-div="),
  preciseSqrt: word("--prec-sqrt="),
  fma: word("--fmad="),
  splitCompile: count("--split-compile=", 0, 1024),
  ptxasOptions: each("--ptxas-options="),
  defines,
  undefines: each("-U", checkMacroName),
  std: choice("--std=", ["c++11", "c++14", "c++17", "c++20", "c++23"]),
  relocatable: when("--relocatable-device-code=true"),
  extensibleWholeProgram: when("--extensible-whole-program"),
  fastCompile: choice("--Ofast-compile=", ["min", "mid", "max"]),
  optimizeDebug: when("--dopt=on"),
  extraVectorization: when("--extra-device-vectorization"),
  restrict: when("--restrict"),
  defaultDevice: when("--device-as-default-execution-space"),
  minimal: when("--minimal"),
  int128: when("--device-int128"),
  float128: when("--device-float128"),
  warnings: when("--disable-warnings", false),
  suppressWarnings: each("--diag-suppress=", checkInteger),
  warningsAsErrors: each("--diag-error=", checkInteger),
  flags: each(""),
};

const ARITHMETIC = {
  debug: when("-g"),
  flushToZero: either("-ftz="),
  preciseDivision: either("-prec-div="),
  preciseSqrt: either("-prec-sqrt="),
  fma: either("-fma="),
  flags: each(""),
};

const ASSEMBLER = {
  debug: when("-g"),
  lineInfo: when("-lineinfo"),
  maxRegisters: count("-maxrregcount=", 1, 255),
  ptxasOptions: each("-Xptxas="),
  flags: each(""),
};

export const INCREMENTAL = "-r";

const LINKER: Partial<Record<keyof LinkOptions, Flag>> = {
  ...ASSEMBLER,
  ...ARITHMETIC,
  splitCompile: count("-split-compile=", 0, 1024),
  optimizationLevel: choice("-O", [0, 3]),
  kernelsUsed: each("-kernels-used="),
  variablesUsed: each("-variables-used="),
  removeUnusedVariables: when("-optimize-unused-variables"),
  verbose: when("-verbose"),
  relocatable: when(INCREMENTAL),
};

/** An option of the assembler that has no value, or a number, a boolean or a cache policy for one. */
const NAMES_NO_FILE = /^-[-\w]+([= ](\d+|true|false|c[agsv]|w[bt]))?$/;

const COMMON = ["arch", "output", "name", "cache", "signal"];

/** For each job, the options that become flags, and its other options. */
const JOBS = {
  cuda: [
    NVRTC,
    [
      "language",
      "includePaths",
      "headers",
      "preInclude",
      "instantiate",
      "signatures",
      "precompiledHeaders",
      "onHeaderPath",
    ],
  ],
  ptx: [ASSEMBLER, ["language", "signatures"]],
  nvvm: [{ ...ARITHMETIC, lineInfo: when("-generate-line-info") }, ["language", "libdevice", "modules"]],
  link: [LINKER, ["deviceRuntime"]],
} satisfies Record<string, [Record<string, Flag>, string[]]>;

/** The options, checked and copied, so that the caller may change them during the work. */
export interface Settings {
  readonly archs: readonly Architecture[] | undefined;
  readonly output: CodeOptions["output"];
  readonly name: string | undefined;
  readonly cache: boolean | CodeCache;
  readonly flags: readonly string[];
  /** What LTO-IR keeps for its link. */
  readonly arithmetic: readonly string[];
  readonly includePaths: readonly string[];
  readonly headers: ReadonlyMap<string, ByteText>;
  readonly preInclude: readonly string[];
  readonly onPath: ((path: string) => void) | undefined;
  readonly instantiate: readonly string[];
  readonly signatures: Declarations | undefined;
  readonly precompiledHeaders: boolean;
  /** For a cubin that only the linker can finish. */
  readonly assemblerFlags: readonly string[] | undefined;
  readonly modules: readonly (string | Uint8Array)[];
  readonly libdevice: boolean;
  readonly deviceRuntime: boolean;
}

export function settingsFor(job: keyof typeof JOBS, given: CompileOptions & LinkOptions = {}): Settings {
  const subject = job === "link" ? job : job === "cuda" ? "compile" : `compile (${job})`;
  const [table, others] = JOBS[job];
  checkOptions(subject, given, [...COMMON, ...others, ...Object.keys(table)]);
  const { int128 = job === "cuda" && process.platform === "linux" ? true : undefined } = given;
  const options: CompileOptions & LinkOptions = { ...given, int128 };
  const flagsOf = (flags: Record<string, Flag>): string[] =>
    Object.entries(flags).flatMap(([key, flag]) => {
      const value = options[key as keyof typeof options];
      return value === undefined ? [] : flag(`${subject}: ${key}`, value);
    });
  const flags = flagsOf(table);
  const { arch, output, name, onHeaderPath, signatures } = options;
  if (onHeaderPath !== undefined) checkFunction(`${subject}: onHeaderPath`, onHeaderPath);
  const headers = checkRecord(`${subject}: headers`, options.headers ?? {}).map(([header, text]) => {
    const place = `${subject}: header ${checkText(`${subject}: headers`, header)}`;
    return [header, sourceText(place, checkContent(place, text))] as const;
  });
  const cache = checkCache(`${subject}: cache`, options.cache);
  const mayNameFiles = Boolean(
    options.flags?.length || options.ptxasOptions?.some((each) => !NAMES_NO_FILE.test(each)),
  );
  return {
    archs: arch === undefined ? undefined : checkArchitectures(`${subject}: arch`, arch),
    output:
      output === undefined
        ? output
        : checkChoice(`${subject}: output`, output, ["cubin", "ptx", "ltoir", "fatbin"]),
    name: name === undefined ? name : checkText(`${subject}: name`, name),
    cache: mayNameFiles ? false : cache,
    flags,
    arithmetic: arithmeticOf(options),
    includePaths: checkList(`${subject}: includePaths`, options.includePaths ?? [], checkPath),
    headers: new Map(headers),
    onPath: onHeaderPath,
    preInclude: checkList(`${subject}: preInclude`, options.preInclude ?? [], checkText),
    instantiate: [...new Set(checkList(`${subject}: instantiate`, options.instantiate ?? [], checkText))],
    signatures: signatures === undefined ? undefined : checkSignatures(`${subject}: signatures`, signatures),
    precompiledHeaders:
      checkBoolean(`${subject}: precompiledHeaders`, options.precompiledHeaders) && !mayNameFiles,
    assemblerFlags: options.extensibleWholeProgram ? flagsOf({ ...ASSEMBLER, flags: () => [] }) : undefined,
    modules: checkList(`${subject}: modules`, options.modules ?? [], checkContent).map((module) =>
      typeof module === "string" ? module : new Uint8Array(module),
    ),
    libdevice: checkBoolean(`${subject}: libdevice`, options.libdevice, true),
    deviceRuntime: checkBoolean(`${subject}: deviceRuntime`, options.deviceRuntime),
  };
}

function checkContent(subject: string, content: unknown): string | Uint8Array {
  if (typeof content === "string" || content instanceof Uint8Array) return content;
  throw misuse(subject, "a string or a Uint8Array", content);
}

function checkCache(subject: string, cache: unknown = true): boolean | CodeCache {
  const { get, set } = Object(cache);
  if (typeof cache === "boolean" || (typeof get === "function" && typeof set === "function"))
    return cache as boolean | CodeCache;
  throw misuse(subject, "true, false, or an object with get and set", cache);
}

function checkArchitectures(subject: string, arch: unknown): Architecture[] {
  if (!Array.isArray(arch)) return [checkArchitecture(subject, arch)];
  if (arch.length === 0) throw misuse(subject, "at least one architecture", arch);
  return [...new Set(checkList(subject, arch, checkArchitecture))];
}

function checkSignatures(subject: string, signatures: unknown): Declarations {
  return checkRecord(subject, signatures).map(([name, list]) => [
    name,
    declaredParameters(`${subject}.${name}`, list),
  ]);
}
