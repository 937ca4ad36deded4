import type { ParameterType } from "../signature/implicit.ts";
import type { Architecture } from "./architecture.ts";

/** Somewhere of your own to keep compiled code, such as a `Map`. The blocking calls need one that returns no promises. */
export interface CodeCache {
  /** What `set` was given for the key, if that is still there. */
  get(key: string): Uint8Array | null | undefined | PromiseLike<Uint8Array | null | undefined>;
  /** The key is 64 hexadecimal digits. A promise that it returns is awaited. */
  set(key: string, entry: Uint8Array): unknown;
}

/** The options that `compile` and `link` share. */
export interface CodeOptions {
  /** What to make code for. With it no GPU is needed; the default is the device's own. */
  readonly arch?: Architecture | readonly Architecture[];
  /** The default is cubin for an `sm_` architecture and PTX for a `compute_` one. */
  readonly output?: "cubin" | "ptx" | "ltoir" | "fatbin";
  /** What messages call the source. */
  readonly name?: string;
  /** `false` neither reads nor writes the cache. A {@link CodeCache} takes its place. */
  readonly cache?: boolean | CodeCache;
  /** Rejects the promise at once, and drops the work that has not begun. */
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
  readonly headers?: Readonly<Record<string, string | Uint8Array>>;
  /** Headers to include before the source. */
  readonly preInclude?: readonly string[];
  /** Hears of each path where a header was looked for, found or not: what a watcher must watch. */
  readonly onHeaderPath?: (path: string) => void;
  /** Templates to make code for, such as `"fill<double>"`. */
  readonly instantiate?: readonly string[];
  /** Kernels' parameters, as `module.kernel` takes them. The compiler is then not asked for their types. */
  readonly signatures?: Readonly<Record<string, readonly ParameterType[]>>;
  /** The C++ standard. The default is the compiler's own. */
  readonly std?: "c++11" | "c++14" | "c++17" | "c++20" | "c++23";
  /** Code for `link`, which may use functions that other objects define. */
  readonly relocatable?: boolean;
  /** Lets kernels launch kernels in code that is optimised as a whole. A cubin comes linked with the device runtime. */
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
  /** For NVVM IR: more modules, as text or bitcode, to compile as one program with the source. */
  readonly modules?: readonly (string | Uint8Array)[];
  /** For NVVM IR: whether to link NVIDIA's maths functions (`__nv_sinf` and so on). The default is `true`. */
  readonly libdevice?: boolean;
}

/** Options of `link`. */
export interface LinkOptions extends CodeOptions {
  /** Links incrementally: the result may leave functions undefined, and is an object for a later link. */
  readonly relocatable?: boolean;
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
