import type * as Nvfatbin from "@cuda-node/bindings-13/nvfatbin";
import type * as Nvjitlink from "@cuda-node/bindings-13/nvjitlink";
import type * as Nvrtc from "@cuda-node/bindings-13/nvrtc";
import type * as Nvvm from "@cuda-node/bindings-13/nvvm";
import { findLibrary, findToolchain, type Toolchain } from "@cuda-node/pathfinder";
import { activeMajor } from "../backend/backend.ts";
import { requireBindings } from "../backend/packages.ts";

interface Tools {
  readonly nvfatbin: typeof Nvfatbin;
  readonly nvjitlink: typeof Nvjitlink;
  readonly nvrtc: typeof Nvrtc;
  readonly nvvm: typeof Nvvm;
}

/** The bindings of one of the compiler's libraries. What core uses of them is the same in both majors. */
export async function tool<Name extends keyof Tools>(name: Name): Promise<Tools[Name]> {
  return requireBindings(activeMajor(), name);
}

let found: Toolchain | undefined;

/** NVRTC and the files of its release, found without loading anything. */
export function toolchain(): Toolchain | undefined {
  found ??= findToolchain({ major: activeMajor() });
  return found;
}

export function libraryPath(name: string): string | undefined {
  return findLibrary(name, { major: activeMajor() })?.path;
}
