import type { SearchKind } from "../types.ts";

/** The CUDA majors that the catalogue covers, newest first. */
export const MAJORS = [13, 12] as const;
export type Major = (typeof MAJORS)[number];

export type FileNames = Readonly<Record<Major, readonly string[]>>;

/**
 * Where a piece lies on one platform. `*` matches within one name, and `{...}` stands for one of the
 * architecture's names in `target.ts`.
 */
export interface Layout {
  /** Best first. For headers, a file that marks the folder. */
  readonly files: FileNames;
  /** Folders under `site-packages`. */
  readonly wheels: readonly string[];
  /** Folders under a toolkit, a conda environment or a prefix such as `/usr`. */
  readonly folders: readonly string[];
  /** Where the piece's own installer puts it: under `/` on Linux, under Program Files on Windows. */
  readonly homes?: readonly string[];
  /** Siblings that the library opens later by bare name. */
  readonly companions?: readonly string[];
  /** The one architecture that it is made for. */
  readonly only?: NodeJS.Architecture;
}

export interface Piece {
  readonly kind: SearchKind;
  readonly name: string;
  /** Another name that people know it by. */
  readonly alias?: string;
  /** What ships it. */
  readonly origin: "toolkit" | "separate" | "driver";
  readonly linux?: Layout;
  readonly win32?: Layout;
  /** The wheel that holds it, without a `-cu12` or `-cu13` ending. */
  readonly wheel?: string;
  /** The header set that declares a library, where neither its name nor its wheel tells. */
  readonly headers?: string;
  /** Libraries to load before it. */
  readonly needs?: readonly string[];
  /** Libraries to load before it, if they are there. */
  readonly wants?: readonly string[];
  /** The variable that names the product's own root. */
  readonly variable?: "CUDNN_PATH" | "NCCL_HOME";
  /** Whether it has to come from the same release as NVRTC, or only had better. */
  readonly matchesNvrtc?: "must" | "should";
  readonly deepBind?: boolean;
}

/** Names with `#` for the major. */
export function named(...names: string[]): FileNames {
  const of = (major: Major) => names.map((name) => name.replace("#", String(major)));
  return { 13: of(13), 12: of(12) };
}

/** The wheel whose CUDA 12 release unpacks to `nvidia/<folder>`. */
export function wheelOf(folder: string): string {
  return `nvidia-${folder.replaceAll("_", "-")}`;
}

/** The full name of the wheel that holds a piece under one major. */
export function wheelFor({ wheel = "", origin }: Piece, major: number): string {
  if (/^(nvpl-|nvidia-cutlass)/.test(wheel)) return wheel;
  if (origin === "toolkit" && major >= 13) return wheel;
  // CUDA 12 keeps crt and NVVM in nvcc's wheel.
  return `${wheel.replace(/^nvidia-(cuda-crt|nvvm)$/, "nvidia-cuda-nvcc")}-cu${major}`;
}

/** Library folders of a toolkit, conda, NixOS, Debian, and a folder that holds the files itself. */
export const LINUX_LIBRARIES = ["lib64", "lib", "targets/{target}/lib", "lib/{triple}", "."];

/** CUDA 13 moved its DLLs down from `bin`. */
export const WINDOWS_LIBRARIES = ["bin/{arch}", "bin/{machine}", "bin", "."];

/** On Windows, PyTorch carries NVIDIA's libraries in its own wheel. */
export const TORCH_DLLS = "torch/lib";
