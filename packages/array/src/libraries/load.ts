import { UnsupportedError } from "@cuda-node/core";
import { destroyAfterWorker, loadBindings } from "@cuda-node/core/extend";
import type { LibraryCall } from "./call.ts";

const modules = new Map<string, unknown>();

interface HasHandles<Handle> {
  create(): Handle;
  functionAddress(name: "destroy"): bigint;
}

/**
 * The handle of this name on the call's device. It lasts as long as the thread, since destroying one waits for the
 * whole device, and so spoils a capture that another thread has open.
 */
export function handleOf<Handle extends bigint>(
  call: LibraryCall,
  key: string,
  lib: HasHandles<Handle>,
): Handle {
  return call.cached(key, () => {
    const handle = lib.create();
    destroyAfterWorker(call.engine.gpu, lib.functionAddress("destroy"), handle);
    return { handle, bytes: 0 };
  });
}

/** A maths library's bindings, such as those of `"cusolver"`. */
export function loadLibrary<Module>({ engine, name }: LibraryCall, library: string): Module {
  if (engine.gpu.emulated)
    throw new UnsupportedError(`${name} needs ${library} and a real GPU, not the emulator.`);
  if (!modules.has(library)) modules.set(library, loadBindings(library));
  return modules.get(library) as Module;
}
