import { UnsupportedError } from "@cuda-node/core";
import { loadBindings } from "@cuda-node/core/extend";
import type { LibraryCall } from "./call.ts";

const modules = new Map<string, unknown>();

/** A maths library's bindings, such as those of `"cusolver"`. */
export function loadLibrary<Module>({ engine, name }: LibraryCall, library: string): Module {
  if (engine.gpu.emulated)
    throw new UnsupportedError(`${name} needs ${library} and a real GPU, not the emulator.`);
  if (!modules.has(library)) modules.set(library, loadBindings(library));
  return modules.get(library) as Module;
}
