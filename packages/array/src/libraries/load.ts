import { UnsupportedError } from "@cuda-node/core";
import { loadBindings } from "@cuda-node/core/extend";
import type { LibraryCall } from "./call.ts";

const modules = new Map<string, unknown>();

interface HasHandles<Handle> {
  create(): Handle;
  destroy(handle: Handle): void;
  functionAddress(name: "destroy"): bigint;
}

/** The one handle that a library has on the call's device. */
export function handleOf<Handle extends bigint>(
  call: LibraryCall,
  library: string,
  lib: HasHandles<Handle>,
): Handle {
  return call.cached(library, () => {
    const handle = lib.create();
    return { handle, bytes: 0, release: lib.destroy, destructor: [lib.functionAddress("destroy"), handle] };
  });
}

/** A maths library's bindings, such as those of `"cusolver"`. */
export function loadLibrary<Module>({ engine, name }: LibraryCall, library: string): Module {
  if (engine.gpu.emulated)
    throw new UnsupportedError(`${name} needs ${library} and a real GPU, not the emulator.`);
  if (!modules.has(library)) modules.set(library, loadBindings(library));
  return modules.get(library) as Module;
}
