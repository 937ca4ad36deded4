import { pieceNamed } from "./catalogue/index.ts";
import { Context } from "./context.ts";
import { flagsFor } from "./flags/flags.ts";
import { installations, toolchain } from "./installations.ts";
import { load } from "./load.ts";
import { report, toFound } from "./report.ts";
import { Search } from "./search.ts";
import type {
  BuildFlags,
  BuildOptions,
  Found,
  Installation,
  LoadedLibrary,
  SearchKind,
  SearchOptions,
  SearchReport,
  Toolchain,
} from "./types.ts";

/**
 * Finds a shared library, and loads nothing.
 *
 * ```ts
 * findLibrary("cupti", { major: 13 })?.path; // "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so.13"
 * ```
 */
export function findLibrary(name: string, options?: SearchOptions): Found | undefined {
  return find("library", name, options);
}

/** Finds the include folder of a set of headers, such as `"cudart"` or `"cccl"`. */
export function findHeaders(name: string, options?: SearchOptions): Found | undefined {
  return find("headers", name, options);
}

/** Finds a program, such as `"ptxas"`. */
export function findTool(name: string, options?: SearchOptions): Found | undefined {
  return find("tool", name, options);
}

/** Finds a static library: `"cudadevrt"` or `"cudart_static"`. */
export function findStaticLibrary(name: string, options?: SearchOptions): Found | undefined {
  return find("static", name, options);
}

/** Finds a bitcode library, such as `"device"` for libdevice. */
export function findBitcode(name: string, options?: SearchOptions): Found | undefined {
  return find("bitcode", name, options);
}

/**
 * Loads a shared library, after its dependencies. A copy that the system refuses is passed over.
 *
 * @throws {@link LibraryNotFoundError} when no copy loads.
 */
export function loadLibrary(name: string, options?: SearchOptions): LoadedLibrary {
  return load(new Context(options), pieceNamed("library", name));
}

/** Finds the NVRTC that is loaded, or would be, and the headers and libraries of its release. Loads nothing. */
export function findToolchain(options?: SearchOptions): Toolchain | undefined {
  return toolchain(new Context(options));
}

/**
 * The flags that compile and link a program or an addon against libraries or header sets.
 *
 * ```ts
 * const { cflags, ldflags } = buildFlags(["cudart", "cublas"], { major: 13 });
 * execFileSync("g++", [...cflags, "main.cpp", ...ldflags]);
 * ```
 *
 * @throws {@link LibraryNotFoundError} when a library or its headers are missing.
 */
export function buildFlags(names: readonly string[], options?: BuildOptions): BuildFlags {
  const context = new Context(options, "/", ["static"]);
  return flagsFor(context, names, options?.static ?? false);
}

/** Every installation in sight, in the order of the search. */
export function listInstallations(options?: SearchOptions): Installation[] {
  return installations(new Context(options));
}

/** Runs the search of a `find` function, and tells where it looked and what it passed over. */
export function explainSearch(kind: SearchKind, name: string, options?: SearchOptions): SearchReport {
  const search = new Search(new Context(options), pieceNamed(kind, name));
  return report(search, search.first());
}

function find(kind: SearchKind, name: string, options: SearchOptions | undefined): Found | undefined {
  const hit = new Search(new Context(options), pieceNamed(kind, name)).first();
  return hit && toFound(hit);
}
