// Builds and tests core, as committed, against the oldest bindings of each major that it accepts.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { capture, run } from "../lib/run.ts";
import { root } from "../lib/workspace.ts";
import { floorTag } from "./floors.ts";

function testAgainst(tag: string, major: number): void {
  const cwd = join(root, "build/floor");
  rmSync(cwd, { recursive: true, force: true });
  run("git", ["clone", "--quiet", root, cwd]);
  // Its manifest too: today's may export modules that the old source lacks.
  run("git", ["restore", "--source", tag, `packages/bindings-${major}`], { cwd });
  mkdirSync(join(cwd, ".cache"));
  symlinkSync(join(root, ".cache/home"), join(cwd, ".cache/home"), "junction");

  const pnpm = (...args: string[]) => run("pnpm", args, { cwd });
  pnpm("install", "--no-frozen-lockfile");
  pnpm("exec", "turbo", "run", "build", "build:addon", "--filter=@cuda-node/core...");
  // Tests import the umbrella too. Its types may name newer modules, so it is only bundled.
  run(process.execPath, [join(cwd, "scripts/build-package.js")], { cwd: join(cwd, "packages/python-meta") });
  pnpm("exec", "vitest", "run", "--project", `core-${major}`);
}

function hasChangedSince(tag: string, major: number): boolean {
  return capture("git", ["diff", "--name-only", tag, "HEAD", "--", `packages/bindings-${major}/src`]) !== "";
}

for (const major of [12, 13]) {
  const tag = floorTag(root, major);
  if (tag && hasChangedSince(tag, major)) testAgainst(tag, major);
  else console.log(`The floor of bindings-${major} is this tree, which the project core-${major} tests.`);
}
