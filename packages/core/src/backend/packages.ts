// The optional peers. They are required, not imported, so that they load on first use and synchronously.
import { createRequire } from "node:module";
import type * as Emulator from "@cuda-node/emulator";
import manifest from "../../package.json" with { type: "json" };
import { CudaError } from "../base/errors.ts";
import type { Major } from "./port.ts";

const require = createRequire(import.meta.url);

/** The version of an installed peer. */
function versionOf(name: string): string | undefined {
  try {
    return require(`${name}/package.json`).version;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}

/** Why a major's bindings cannot be used, with the fix, or `undefined` when they can. */
export function bindingsProblem(major: Major): string | undefined {
  const name = `@cuda-node/bindings-${major}` as const;
  const floor = manifest.peerDependencies[name].slice(1);
  const version = versionOf(name);
  if (version === undefined) return `${name} is not installed: npm install ${name}`;
  if (version.localeCompare(floor, "en", { numeric: true }) >= 0) return undefined;
  return `${name} is ${version}, and core needs ${floor} or later: npm install ${name}@^${floor}`;
}

/** One module of a major's bindings, such as `"nvrtc"`. The caller knows its type. */
export function requireBindings<Module>(major: Major, library: string): Module {
  return require(`@cuda-node/bindings-${major}/${library}`);
}

export function requireEmulator(): typeof Emulator {
  const name = "@cuda-node/emulator";
  if (versionOf(name) !== undefined) return require(name);
  throw new CudaError("ERR_PACKAGE_MISSING", `Emulated devices need ${name}: npm install ${name}`);
}
