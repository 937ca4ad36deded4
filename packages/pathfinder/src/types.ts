/** The sorts of thing that can be searched for. */
export type SearchKind = "library" | "headers" | "tool" | "static" | "bitcode";

/** What led the search to a place. They are tried in this order. */
export type SearchSource =
  | "loaded"
  | "roots"
  | "CUDA_PATH"
  | "CUDA_HOME"
  | "CUDNN_PATH"
  | "NCCL_HOME"
  | "python"
  | "conda"
  | "CUDA_NODE_HOME"
  | "loader"
  | "nvcc"
  | "system";

/** What to look for, and where to look first. */
export interface SearchOptions {
  /** The CUDA major, 12 or 13. Without it: the one already loaded, or else the newest in the first place that has any. */
  readonly major?: number;
  /** Folders to search first: toolkits, Python or conda environments, or folders of wheels or libraries. */
  readonly roots?: readonly string[];
  /** Replaces `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Looks for another platform's files. */
  readonly platform?: NodeJS.Platform;
  /** Looks for another architecture's files. */
  readonly arch?: NodeJS.Architecture;
}

/** A file or folder that a search found. */
export interface Found {
  /** The catalogue's spelling of the name. */
  readonly name: string;
  /** An absolute path: the file, or for headers the folder to put on the include path. */
  readonly path: string;
  readonly source: SearchSource;
  /** Undefined for the driver's libraries, and where nothing on disk says which major a file serves. */
  readonly major: number | undefined;
}

/** A library that is in this process. */
export interface LoadedLibrary extends Found {
  /** The system's handle. It is shared, and stays valid until the process ends. */
  readonly handle: bigint;
}

/** NVRTC and the pieces that must match it. A piece that its release lacks is undefined. */
export interface Toolchain {
  readonly major: number;
  /** Major and minor, such as `"13.0"`. */
  readonly version: string | undefined;
  readonly root: string;
  readonly source: SearchSource;
  readonly nvrtc: string;
  /** The folders with the runtime, crt and CCCL headers, each once, spelt so that NVRTC can open them. */
  readonly includePaths: readonly string[];
  readonly libdevice: string | undefined;
  readonly cudadevrt: string | undefined;
  readonly nvJitLink: string | undefined;
}

/** What to build against. */
export interface BuildOptions extends SearchOptions {
  /** Links the runtime into the program, as nvcc does. Other libraries stay shared. */
  readonly static?: boolean;
}

/** What a C or C++ compiler needs to build against NVIDIA's libraries. No item is quoted. */
export interface BuildFlags {
  /** Undefined where nothing on disk says which major the files serve. */
  readonly major: number | undefined;
  readonly includePaths: readonly string[];
  /** The files to link, each before those that it needs. On Windows these are import libraries. */
  readonly libraries: readonly string[];
  /** The folders of the shared libraries, where the program must find them when it runs. */
  readonly runPaths: readonly string[];
  /** The compiler's arguments for `includePaths`. */
  readonly cflags: readonly string[];
  /** The arguments that link `libraries` and, on Linux, record `runPaths`. They go after the program's own files. */
  readonly ldflags: readonly string[];
}

/** The files of one CUDA major under one folder. */
export interface Installation {
  readonly root: string;
  readonly source: SearchSource;
  readonly major: number | undefined;
  /** Major and minor, such as `"13.0"`. */
  readonly version: string | undefined;
  /** For each kind, the path of every name that is there. */
  readonly holds: Readonly<Record<SearchKind, Readonly<Record<string, string>>>>;
}

/** A folder that a search looked in. */
export interface SearchedPlace {
  readonly path: string;
  readonly source: SearchSource;
}

/** A file or folder that was seen and not used. */
export interface PassedOver {
  readonly path: string;
  readonly reason: string;
}

/** How a search went. */
export interface SearchReport {
  readonly found: Found | undefined;
  readonly searched: readonly SearchedPlace[];
  readonly passedOver: readonly PassedOver[];
  /** All of the above for a person to read, with the fix when nothing was found. */
  readonly message: string;
}
