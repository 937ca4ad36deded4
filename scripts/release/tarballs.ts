import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { run } from "../lib/run.ts";
import { readManifest, root } from "../lib/workspace.ts";

export const release = join(root, "release");

/** The file that pnpm writes for the package in `folder`. */
export function tarballName(folder: string): string {
  const { name, version } = readManifest(folder);
  return `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;
}

/** Replaces the contents of `destination` with every package's tarball. */
export function packAll(destination: string): void {
  rmSync(destination, { recursive: true, force: true });
  mkdirSync(destination, { recursive: true });
  const pack = `npx --yes ${readManifest(root).packageManager} --filter "./packages/*" pack`;
  // npx is a batch file on Windows, so it needs a shell, and the path must stay out of the shell's text.
  run(pack, [], {
    shell: true,
    stdio: ["ignore", "ignore", "inherit"],
    env: { ...process.env, npm_config_pack_destination: destination },
  });
}
