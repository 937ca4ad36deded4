// The other packages. They are required, not imported, so that they load on first use and synchronously.

import bindings12 from "@cuda-node/bindings-12/package.json" with { type: "json" };
import bindings13 from "@cuda-node/bindings-13/package.json" with { type: "json" };
import type * as Emulator from "@cuda-node/emulator/internal";
import { requireAt, resolveWith } from "@cuda-node/native/internal";
import type * as Pathfinder from "@cuda-node/pathfinder/internal";
import manifest from "../../package.json" with { type: "json" };
import { CudaError } from "../checks/errors.ts";
import type { Major } from "./port.ts";

let nearby: NodeJS.Require | undefined;

function loader(): NodeJS.Require {
  nearby ??= requireAt(import.meta.filename);
  return nearby;
}

/**
 * Loads one of a library's own dependencies when it is first needed, without waiting, and from a bundle too.
 * Pass `import.meta.filename`.
 */
export function requireFrom<Module>(filename: string | undefined, name: string): Module {
  return requireAt(filename, name)(name);
}

/** The version of an installed peer. */
function versionOf(name: string): string | undefined {
  const file = resolveWith(loader(), `${name}/package.json`);
  return file && loader()(file).version;
}

function rank(version: string): number {
  return version.split(".", 3).reduce((sum, part) => sum * 1e4 + Number.parseInt(part, 10), 0);
}

/** Why a major's bindings cannot be used, with the fix, or `undefined` when they can. */
export function bindingsProblem(major: Major): string | undefined {
  const name = `@cuda-node/bindings-${major}`;
  // The oldest that will do are those that core was built and tested with.
  const floor = (major === 12 ? bindings12 : bindings13).version;
  const version = versionOf(name);
  if (version === undefined) return `${name} is not installed: npm install ${name}`;
  if (rank(version) >= rank(floor)) return undefined;
  return `${name} is ${version}, and core needs ${floor} or later: npm install ${name}@^${floor}`;
}

/** One module of a major's bindings, such as `"nvrtc"`. The caller knows its type. */
export function requireBindings<Module>(major: Major, library: string): Module {
  return loader()(`@cuda-node/bindings-${major}/${library}`);
}

export function pathfinder(): typeof Pathfinder {
  return loader()("@cuda-node/pathfinder/internal");
}

export function requireEmulator(): typeof Emulator {
  const name = "@cuda-node/emulator";
  const version = versionOf(name);
  // Only npm refuses to install a peer that is out of range.
  if (version === manifest.version) return loader()(`${name}/internal`);
  const wanted = `${name}@${manifest.version}`;
  const installed = version ? `, and ${version} is installed` : "";
  throw new CudaError(
    "ERR_PACKAGE_MISSING",
    `Emulated devices need ${wanted}${installed}: npm install ${wanted}`,
  );
}
