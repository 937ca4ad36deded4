// Builds and tests core, as committed, against the oldest bindings of each major that it accepts.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { run } from "../lib/run.ts";
import { root } from "../lib/workspace.ts";
import { floorTag } from "./floors.ts";

function testAgainst(tag: string, major: number): void {
  const cwd = join(root, "build/floor");
  rmSync(cwd, { recursive: true, force: true });
  run("git", ["clone", "--quiet", root, cwd]);
  run("git", ["restore", "--source", tag, `packages/bindings-${major}/src`], { cwd });
  mkdirSync(join(cwd, ".cache"));
  symlinkSync(join(root, ".cache/home"), join(cwd, ".cache/home"), "junction");

  const pnpm = (...args: string[]) => run("pnpm", args, { cwd });
  pnpm("install", "--frozen-lockfile");
  pnpm("exec", "turbo", "run", "build", "build:addon", "--filter=@cuda-node/core...");
  pnpm("exec", "vitest", "run", "--project", `core-${major}`);
}

for (const major of [12, 13]) {
  const tag = floorTag(root, major);
  if (tag) testAgainst(tag, major);
  else console.log(`The floor of bindings-${major} is this tree, which the project core-${major} tests.`);
}
