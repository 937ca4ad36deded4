import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

const packages = fileURLToPath(new URL("../../..", import.meta.url));

const manifestOf = (folder: string) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** A folder for the current suite, whose name has a space and an accent. */
export function projectFolder(): string {
  const folder = join(realpathSync(tmpdir()), `mön projet ${randomUUID()}`);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Cross-builds the addon, and installs the packages and the guest scripts in `folder`, with no links. */
export function installProject(folder: string, target: string): void {
  execFileSync(process.execPath, [join(packages, "native/scripts/cross-build-addon.js"), target]);
  const copy = (from: string, to: string) =>
    cpSync(from, join(folder, to), { recursive: true, dereference: true });
  const copyDependencies = (source: string, modules: string) => {
    const names = Object.keys(manifestOf(source).dependencies ?? {});
    for (const name of names.filter((each) => !each.startsWith("@cuda-node/"))) {
      const other = realpathSync(join(modules, name));
      copy(other, join("node_modules", name));
      // pnpm keeps a package's dependencies beside it.
      copyDependencies(other, join(other, ".."));
    }
  };
  for (const source of readdirSync(packages).map((name) => join(packages, name))) {
    const { name } = manifestOf(source);
    for (const file of ["package.json", "dist"]) copy(join(source, file), join("node_modules", name, file));
    copyDependencies(source, join(source, "node_modules"));
  }
  copy(join(packages, "native/prebuilds", target), join("node_modules/@cuda-node/native/prebuilds", target));
  copy(fileURLToPath(new URL("guest", import.meta.url)), ".");
}
