// Writes archives that run the tests, the benchmarks or any script on a Linux GPU host which has
// neither Node nor a network. `npm run gpu:bundle` builds everything first. For work in progress,
// `tsx scripts/gpu-bundle/main.ts --as-is` checks no types, leaves the addon as it is, and carries
// on past a package that fails to build.
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { parseArgs } from "node:util";
import { run, sourceFiles } from "../lib/run.ts";
import { packageFolders, root } from "../lib/workspace.ts";
import { cached, writeArchive } from "./archive.ts";
import { packCuda12 } from "./cuda-12.ts";
import { dependencyLinks, neededDependencies, store } from "./dependencies.ts";
import { inGroups } from "./groups.ts";

const output = join(root, "build/gpu");
const staging = join(output, "staging");
/** The bytes that one upload may have. */
const LIMIT = 50e6;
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

/** Writes a tar file of `cuda-node/run` and some packed parts, which `run` unpacks. */
function writeBundle(name: string, parts: readonly string[]): void {
  const folder = join(staging, "cuda-node");
  mkdirSync(join(folder, "parts"), { recursive: true });
  copyFileSync(new URL("run", import.meta.url), join(folder, "run"));
  for (const part of parts) copyFileSync(part, join(folder, "parts", basename(part)));
  run("tar", ["--create", "--file", join(output, name), "--directory", staging, "cuda-node"]);
  rmSync(folder, { recursive: true });
  report(name, LIMIT / 1e6);
}

function packTree(): string {
  const path = join(staging, "tree.tar.xz");
  writeArchive(path, root, [...sourceFiles(), ...builtFiles(), ...dependencyLinks()], 1);
  return path;
}

function report(name: string, limit: number): void {
  const megabytes = statSync(join(output, name)).size / 1e6;
  console.log(`${relative(root, join(output, name))}: ${megabytes.toFixed(1)} MB`);
  if (megabytes > limit) throw new Error(`${name} is larger than its limit of ${limit} MB.`);
}

const { values } = parseArgs({ options: { "as-is": { type: "boolean" } } });
if (values["as-is"]) buildAsIs();

rmSync(staging, { recursive: true, force: true });
mkdirSync(staging, { recursive: true });
// An earlier run may have written more of these than this one will.
for (const name of readdirSync(output)) if (/^tools-\d+\.tar$/.test(name)) rmSync(join(output, name));
writeBundle("cuda-node.tar", [packTree()]);
const tools = [packNode(), ...[...neededDependencies()].sort().map(packDependency)];
for (const [index, parts] of inGroups(tools, LIMIT).entries()) writeBundle(`tools-${index + 1}.tar`, parts);
rmSync(staging, { recursive: true });
for (const [name, path] of packCuda12()) {
  copyFileSync(path, join(output, name));
  report(name, 60);
}
