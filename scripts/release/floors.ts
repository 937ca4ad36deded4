import { join } from "node:path";
import { capture } from "../lib/run.ts";
import { readManifest } from "../lib/workspace.ts";

/**
 * The tag of the oldest release of a bindings package that core accepts, or undefined while that
 * release is still to be made from the working tree.
 */
export function floorTag(repository: string, major: number): string | undefined {
  const { name, version } = readManifest(join(repository, `packages/bindings-${major}`));
  const floor = readManifest(join(repository, "packages/core")).peerDependencies?.[name].replace("^", "");
  const tag = `${name}@${floor}`;
  if (capture("git", ["tag", "--list", tag], { cwd: repository }) !== "") return tag;
  if (version === floor) return undefined;
  throw new Error(`Core's floor is ${tag}, but there is no such tag. \`git fetch --tags\` may bring it.`);
}
