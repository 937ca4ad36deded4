import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describeWith, fetched, fetchedConda, program } from "@cuda-node/testing";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { root } from "../../lib/workspace.ts";
import { allTarballs, opening, openingSource, projectWith, RIGHT, SLOW, tarballs } from "./project.ts";

/** The program of a runtime that its makers publish on npm. */
function fromNpm(name: string, version: string): string {
  const request = `${name}@${version}`;
  const folder = fetched(name, [request], (prefix) =>
    execFileSync("npm", ["install", "--prefix", prefix, request]),
  );
  return join(folder, "node_modules/.bin", name);
}

describeWith(tarballs, "cuda-node, installed from its tarballs with scripts off", () => {
  const project = projectWith(() => ["--ignore-scripts", ...allTarballs()]);

  test("has an addon for each platform", () => {
    const prebuilds = join(project.folder, "node_modules/@cuda-node/native/prebuilds");
    expect(readdirSync(prebuilds, { recursive: true }).filter((file) => String(file).includes("."))).toEqual(
      ["linux-arm64", "linux-x64", "win32-x64"].map((target) => `${target}/cuda_node.node`),
    );
  });

  test("runs the opening program", async () => {
    expect(await project.run(process.execPath, "saxpy.js")).toEqual(RIGHT);
  });

  test("runs it through require", async () => {
    const body = opening.replace(/import (\{.*\}) from "cuda-node";/, 'const $1 = require("cuda-node");');
    expect(await project.node("saxpy.cjs", `(async () => {${body}})();`)).toEqual(RIGHT);
  });

  test("runs it in a worker", async () => {
    const source = 'import { Worker } from "node:worker_threads"; new Worker("./saxpy.js");';
    expect(await project.node("worker.js", source)).toEqual(RIGHT);
  });

  test("runs it under tsx", async () => {
    const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
    expect(await project.run(process.execPath, tsx, "saxpy.ts")).toEqual(RIGHT);
  });

  test("runs it from a minified esbuild bundle", async () => {
    const [entry, outfile] = [join(project.folder, "saxpy.ts"), join(project.folder, "out/bundle.js")];
    buildSync({
      entryPoints: [entry],
      outfile,
      bundle: true,
      minify: true,
      platform: "node",
      format: "esm",
      target: "node20",
    });
    expect(await project.run(process.execPath, outfile)).toEqual(RIGHT);
  });

  test("type-checks it, and its own declarations", { timeout: SLOW }, async () => {
    expect(await project.typeCheck("saxpy.ts", openingSource)).toBe("");
  });

  test("has the command", async () => {
    expect((await project.run("node_modules/.bin/cuda-node", "--help")).stdout).toContain("install");
  });

  describeWith(program("micromamba"), "on a later Node", () => {
    test.each([22, 24])("%i runs the opening program", { timeout: SLOW }, async (major) => {
      const node = join(fetchedConda(`node-${major}`, [`nodejs=${major}`]), "bin/node");
      expect((await project.run(node, "--version")).stdout).toMatch(`v${major}.`);
      expect(await project.run(node, "saxpy.js")).toEqual(RIGHT);
    });
  });

  test("Bun runs the opening program", { timeout: SLOW }, async () => {
    expect(await project.run(fromNpm("bun", "1.5"), "saxpy.ts")).toEqual(RIGHT);
  });

  test("Deno runs the opening program", { timeout: SLOW }, async () => {
    expect(await project.run(fromNpm("deno", "2.9"), "run", "--allow-all", "saxpy.ts")).toEqual(RIGHT);
  });
});
