// Writes archives that run the tests, the benchmarks or any script on a Linux GPU host which has
// neither Node nor a network. `npm run gpu:bundle` builds everything first. For work in progress,
// `tsx scripts/gpu-bundle/main.ts --as-is` checks no types, leaves the addon as it is, and carries
// on past a package that fails to build.
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { run, sourceFiles } from "../lib/run.ts";
import { packageFolders, root } from "../lib/workspace.ts";
import { cached, writeArchive } from "./archive.ts";
import { packCuda12 } from "./cuda-12.ts";
import { dependencyLinks, neededDependencies, store } from "./dependencies.ts";

const output = join(root, "build/gpu");
const staging = join(output, "staging");
const target = `${process.platform}-${process.arch}`;

function buildAsIs(): void {
  for (const folder of packageFolders()) {
    try {
      run(process.execPath, [join(root, "scripts/build-package.js")], { cwd: folder, stdio: "pipe" });
    } catch (error) {
      const reason = /\[ERROR\].*/.exec(String(error))?.[0];
      console.warn(`${relative(root, folder)} keeps its last build: ${reason}`);
    }
  }
}

function packNode(): string {
  return cached(`node-${process.version}-${target}.tar.xz`, (path) => {
    mkdirSync(join(staging, ".bin"));
    run("strip", ["-o", join(staging, ".bin/node"), process.execPath]);
    writeArchive(path, staging, [".bin/node"]);
    rmSync(join(staging, ".bin"), { recursive: true });
  });
}

function packDependency(entry: string): string {
  return cached(`${entry}.tar.xz`, (path) => writeArchive(path, root, [relative(root, join(store, entry))]));
}

function builtFiles(): string[] {
  const addons = join(root, "packages/native/build", target);
  const built = packageFolders().map((folder) => join(folder, "dist"));
  if (existsSync(addons)) {
    built.push(
      ...readdirSync(addons).flatMap((name) => (name.endsWith(".node") ? [join(addons, name)] : [])),
    );
  }
  return built.filter((path) => existsSync(path)).map((path) => relative(root, path));
}

function writeBundle(name: string): void {
  const parts = join(staging, "cuda-node/parts");
  rmSync(staging, { recursive: true, force: true });
  mkdirSync(parts, { recursive: true });
  copyFileSync(new URL("run", import.meta.url), join(staging, "cuda-node/run"));
  for (const [index, part] of [packNode(), ...[...neededDependencies()].map(packDependency)].entries()) {
    copyFileSync(part, join(parts, `${index}.tar.xz`));
  }
  writeArchive(
    join(parts, "tree.tar.xz"),
    root,
    [...sourceFiles(), ...builtFiles(), ...dependencyLinks()],
    1,
  );
  run("tar", ["--create", "--file", join(output, name), "--directory", staging, "cuda-node"]);
  rmSync(staging, { recursive: true });
}

function report(name: string, limit: number): void {
  const megabytes = statSync(join(output, name)).size / 1e6;
  console.log(`${relative(root, join(output, name))}: ${megabytes.toFixed(1)} MB`);
  if (megabytes > limit) throw new Error(`${name} is larger than its limit of ${limit} MB.`);
}

const { values } = parseArgs({ options: { "as-is": { type: "boolean" } } });
if (values["as-is"]) buildAsIs();

writeBundle("cuda-node.tar");
report("cuda-node.tar", 50);
for (const [name, path] of packCuda12()) {
  copyFileSync(path, join(output, name));
  report(name, 60);
}
