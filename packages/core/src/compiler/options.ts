import { misuse } from "../base/misuse.ts";
import {
  checkBoolean,
  checkChoice,
  checkInteger,
  checkList,
  checkOptions,
  checkString,
} from "../base/options.ts";
import { type Architecture, checkArchitecture } from "./architecture.ts";
import { checkPath, cleanText } from "./source.ts";

/** The options that `compile` and `link` share. */
export interface CodeOptions {
  /** What to make code for. With it no GPU is needed; the default is the device's own. */
  readonly arch?: Architecture | readonly Architecture[];
  /** The default is cubin for an `sm_` architecture and PTX for a `compute_` one. */
  readonly output?: "cubin" | "ptx" | "ltoir" | "fatbin";
  /** What messages call the source. */
  readonly name?: string;
  /** `false` neither reads nor writes the cache. */
  readonly cache?: boolean;
  /** Rejects the promise at once. The tool cannot be stopped, and finishes in the background. */
  readonly signal?: AbortSignal;
  /** Code for a debugger, unoptimised. */
  readonly debug?: boolean;
  /** Source lines for profilers, compute-sanitizer and the emulator's faults. */
  readonly lineInfo?: boolean;
  /** The most registers that a thread may use, from 1 to 255. */
  readonly maxRegisters?: number;
  /** Treats subnormal `float` values as zero. */
  readonly flushToZero?: boolean;
  /** `false` allows a faster `float` division that is not correctly rounded. */
  readonly preciseDivision?: boolean;
  /** `false` allows a faster `float` square root that is not correctly rounded. */
  readonly preciseSqrt?: boolean;
  /** Whether a product and a sum may be fused. */
  readonly fma?: boolean;
  /** Threads to optimise on. 0 is all of them. */
  readonly splitCompile?: number;
  /** Flags for the assembler, such as `"-v"`. */
  readonly ptxasOptions?: readonly string[];
  /** Passed to the tool as they are. The result is then not cached, as they may name other inputs. */
  readonly flags?: readonly string[];
}

/** Options of `compile` and `gpu.compile`. One that the source's language lacks is an error. */
export interface CompileOptions extends CodeOptions {
  /** The default follows a file's extension (`.ptx`, `.ll`, `.bc`), and is otherwise `"cuda"`. */
  readonly language?: "cuda" | "ptx" | "nvvm";
  /** Macros. `true` is 1 and `false` is 0. A whole number is a C integer: write `"2.0f"` for a `float`. */
  readonly defines?: Readonly<Record<string, string | number | bigint | boolean>>;
  /** Macros to remove. */
  readonly undefines?: readonly string[];
  /** Folders to look for headers in, before the toolkit's. */
  readonly includePaths?: readonly (string | URL)[];
  /** Headers in memory, by the name that includes them. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Headers to include before the source. */
  readonly preInclude?: readonly string[];
  /** Hears of each path where a header was looked for, found or not: what a watcher must watch. */
  readonly onHeaderPath?: (path: string) => void;
  /** Templates to make code for, such as `"fill<double>"`. */
  readonly instantiate?: readonly string[];
  /** The C++ standard. The default is the compiler's own. */
  readonly std?: "c++11" | "c++14" | "c++17" | "c++20" | "c++23";
  /** Code for `link`, which may use functions that other objects define. */
  readonly relocatable?: boolean;
  /** Optimises as one program, and still lets its PTX be linked with the device runtime. */
  readonly extensibleWholeProgram?: boolean;
  /** Trades the accuracy of `float` arithmetic and functions for speed. */
  readonly fastMath?: boolean;
  /** Trades the code's speed for the compiler's. */
  readonly fastCompile?: "min" | "mid" | "max";
  /** Optimises `debug` code after all. */
  readonly optimizeDebug?: boolean;
  /** Tries harder to merge loads and stores into vectors. */
  readonly extraVectorization?: boolean;
  /** Treats every pointer parameter of a kernel as `__restrict__`. */
  readonly restrict?: boolean;
  /** Treats functions and variables with no annotation as `__device__`. */
  readonly defaultDevice?: boolean;
  /** Leaves out textures and the device runtime, to compile sooner. */
  readonly minimal?: boolean;
  /** Allows `__int128`. On by default on Linux. */
  readonly int128?: boolean;
  /** Allows `__float128`. */
  readonly float128?: boolean;
  /** `false` silences all warnings. */
  readonly warnings?: boolean;
  /** Diagnostics to silence, by number. */
  readonly suppressWarnings?: readonly number[];
  /** Diagnostics to treat as errors, by number. */
  readonly warningsAsErrors?: readonly number[];
  /** Reuses the parsed headers between this process's compiles that begin with the same includes. */
  readonly precompiledHeaders?: boolean;
  /** For NVVM IR: whether to link NVIDIA's maths functions (`__nv_sinf` and so on). The default is `true`. */
  readonly libdevice?: boolean;
}

/** Options of `link`. */
export interface LinkOptions extends CodeOptions {
  /** 0 turns optimisation off. */
  readonly optimizationLevel?: 0 | 3;
  /** With LTO, the symbols of the only kernels to keep. */
  readonly kernelsUsed?: readonly string[];
  /** With LTO, the symbols of the variables that the host uses. */
  readonly variablesUsed?: readonly string[];
  /** With LTO, drops the variables that no kernel uses and `variablesUsed` does not name. */
  readonly removeUnusedVariables?: boolean;
  /** Adds the linker's account of its work to `log`. */
  readonly verbose?: boolean;
  /** Links the device runtime, which kernels that launch kernels need. */
  readonly deviceRuntime?: boolean;
}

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

const LINKER: Partial<Record<keyof LinkOptions, Flag>> = {
  ...ASSEMBLER,
  ...ARITHMETIC,
  splitCompile: count("-split-compile=", 0, 1024),
  optimizationLevel: choice("-O", [0, 3]),
  kernelsUsed: each("-kernels-used="),
  variablesUsed: each("-variables-used="),
  removeUnusedVariables: when("-optimize-unused-variables"),
  verbose: when("-verbose"),
};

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
      "precompiledHeaders",
      "onHeaderPath",
    ],
  ],
  ptx: [ASSEMBLER, ["language"]],
  nvvm: [{ ...ARITHMETIC, lineInfo: when("-generate-line-info") }, ["language", "libdevice"]],
  link: [LINKER, ["deviceRuntime"]],
} satisfies Record<string, [Record<string, Flag>, string[]]>;

/** The options, checked and copied, so that the caller may change them during the work. */
export interface Settings {
  readonly archs: readonly Architecture[] | undefined;
  readonly output: CodeOptions["output"];
  readonly name: string | undefined;
  readonly cache: boolean;
  readonly flags: readonly string[];
  readonly includePaths: readonly string[];
  readonly headers: ReadonlyMap<string, string>;
  readonly preInclude: readonly string[];
  readonly onPath: ((path: string) => void) | undefined;
  readonly instantiate: readonly string[];
  readonly precompiledHeaders: boolean;
  readonly libdevice: boolean;
  readonly deviceRuntime: boolean;
}

export function settingsFor(job: keyof typeof JOBS, given: CompileOptions & LinkOptions = {}): Settings {
  const subject = job === "link" ? job : job === "cuda" ? "compile" : `compile (${job})`;
  const [table, others] = JOBS[job];
  checkOptions(subject, given, [...COMMON, ...others, ...Object.keys(table)]);
  const { int128 = job === "cuda" && process.platform === "linux" ? true : undefined } = given;
  const options: CompileOptions & LinkOptions = { ...given, int128 };
  const flags = Object.entries(table).flatMap(([key, flag]) => {
    const value = options[key as keyof typeof options];
    return value === undefined ? [] : flag(`${subject}: ${key}`, value);
  });
  const { arch, output, name, onHeaderPath } = options;
  if (onHeaderPath !== undefined && typeof onHeaderPath !== "function") {
    throw misuse(`${subject}: onHeaderPath`, "a function", onHeaderPath);
  }
  const headers = checkRecord(`${subject}: headers`, options.headers ?? {}).map(([header, text]) => {
    const place = `${subject}: header ${checkText(`${subject}: headers`, header)}`;
    return [header, cleanText(place, checkString(place, text))] as const;
  });
  return {
    archs: arch === undefined ? undefined : checkArchitectures(`${subject}: arch`, arch),
    output:
      output === undefined
        ? output
        : checkChoice(`${subject}: output`, output, ["cubin", "ptx", "ltoir", "fatbin"]),
    name: name === undefined ? name : checkText(`${subject}: name`, name),
    cache: checkBoolean(`${subject}: cache`, options.cache, true) && !options.flags?.length,
    flags,
    includePaths: checkList(`${subject}: includePaths`, options.includePaths ?? [], checkPath),
    headers: new Map(headers),
    onPath: onHeaderPath,
    preInclude: checkList(`${subject}: preInclude`, options.preInclude ?? [], checkText),
    instantiate: [...new Set(checkList(`${subject}: instantiate`, options.instantiate ?? [], checkText))],
    precompiledHeaders: checkBoolean(`${subject}: precompiledHeaders`, options.precompiledHeaders),
    libdevice: checkBoolean(`${subject}: libdevice`, options.libdevice, true),
    deviceRuntime: checkBoolean(`${subject}: deviceRuntime`, options.deviceRuntime),
  };
}

function checkArchitectures(subject: string, arch: unknown): Architecture[] {
  if (!Array.isArray(arch)) return [checkArchitecture(subject, arch)];
  if (arch.length === 0) throw misuse(subject, "at least one architecture", arch);
  return [...new Set(checkList(subject, arch, checkArchitecture))];
}
