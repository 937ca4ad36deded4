import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, fetchedConda, program } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { packageFolders, readManifest, root } from "../../lib/workspace.ts";
import {
  allTarballs,
  fromNpm,
  opening,
  openingSource,
  projectWith,
  RIGHT,
  SLOW,
  TOUR_RIGHT,
  tarballs,
} from "./project.ts";

const runtime = (name: string, version: string) => join(fromNpm(name, version), ".bin", name);

describeWith(tarballs, "cuda-node, installed from its tarballs with scripts off", () => {
  const project = projectWith(() => ["--ignore-scripts", ...allTarballs()]);

  test("has an addon for this platform, and in CI for each", () => {
    const prebuilds = join(project.folder, "node_modules/@cuda-node/native/prebuilds");
    const targets = process.env.CI
      ? ["linux-arm64", "linux-x64", "win32-x64"]
      : [`${process.platform}-${process.arch}`];
    expect(readdirSync(prebuilds, { recursive: true })).toEqual(
      expect.arrayContaining(targets.map((target) => `${target}/cuda_node.node`)),
    );
  });

  test("has a changelog in each package, with an entry for its version once it has one", () => {
    for (const { name, version } of packageFolders().map(readManifest)) {
      const changelog = readFileSync(join(project.folder, "node_modules", name, "CHANGELOG.md"), "utf8");
      expect(changelog).toContain(version === "0.0.0" ? `# ${name}\n` : `\n## ${version}\n`);
    }
  });

  test("has what an npm page shows in each package", () => {
    for (const { name } of packageFolders().map(readManifest)) {
      const read = (file: string) => readFileSync(join(project.folder, "node_modules", name, file), "utf8");
      expect(read("README.md")).toContain(`# ${name}\n`);
      expect(read("LICENSE")).toContain("Apache License");
      expect(JSON.parse(read("package.json"))).toMatchObject({
        description: expect.stringMatching(/\w/),
        keywords: expect.arrayContaining(["cuda"]),
        license: "Apache-2.0",
      });
    }
  });

  test("has a core that takes nothing older than what it was packed with", () => {
    const installed = (name: string) => readManifest(join(project.folder, "node_modules", name));
    const { dependencies, peerDependencies } = installed("@cuda-node/core");
    for (const [name, range] of Object.entries({ ...dependencies, ...peerDependencies })) {
      expect(range).toBe(`${name.endsWith("emulator") ? "" : "^"}${installed(name).version}`);
    }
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

  test("type-checks it, and its own declarations", { timeout: SLOW }, async () => {
    const subpaths = ["array", "kernels", "profiler"].map((name) => `import "cuda-node/${name}";`);
    expect(await project.typeCheck("typed.ts", [...subpaths, openingSource].join("\n"))).toBe("");
  });

  test("has the command", async () => {
    expect((await project.run("node_modules/.bin/cuda-node", "--help")).stdout).toContain("install");
  });

  async function expectMemoryToComeBack(runner: string, ...flags: string[]) {
    const loops = readFileSync(join(root, "packages/core/test/support/forgetful.js"), "utf8");
    writeFileSync(
      join(project.folder, "forgetful.js"),
      `import * as core from "cuda-node";
       core.configure({ emulate: { devices: [{ memory: 192 << 20 }] } });
       ${loops}
       console.log(JSON.stringify(await forgetfulLoops(core, 4 << 20, 100)));`,
    );
    const { peaks, kept } = JSON.parse((await project.run(runner, ...flags, "forgetful.js")).stdout);
    expect(Math.max(peaks.large, peaks.small, peaks.promoted)).toBeLessThan(160);
    expect(kept).toEqual([96, 97, 98, 99]);
  }

  describeWith(program("micromamba"), "on a later Node", () => {
    test.each([22, 24])(
      "%i runs the opening program, and loops that close nothing",
      { timeout: SLOW },
      async (major) => {
        const node = join(fetchedConda(`node-${major}`, [`nodejs=${major}`]), "bin/node");
        expect((await project.run(node, "--version")).stdout).toMatch(`v${major}.`);
        expect(await project.run(node, "saxpy.js")).toEqual(RIGHT);
        expect(await project.run(node, "tour.js")).toEqual(TOUR_RIGHT);
        await expectMemoryToComeBack(node);
      },
    );
  });

  test("Bun runs the opening program, and loops that close nothing", { timeout: SLOW }, async () => {
    expect(await project.run(runtime("bun", "1.5"), "saxpy.ts")).toEqual(RIGHT);
    await expectMemoryToComeBack(runtime("bun", "1.5"));
  });

  test.each([
    ["Node", () => [process.execPath]],
    ["Bun", () => [runtime("bun", "1.5")]],
    ["Deno", () => [runtime("deno", "2.9"), "run", "--allow-all"]],
  ])("%s runs arrays, kernels and the profiler", { timeout: SLOW }, async (_, command) => {
    const [runner, ...flags] = command();
    expect(await project.run(runner, ...flags, "tour.js")).toEqual(TOUR_RIGHT);
  });

  test("Deno runs the opening program, and loops that close nothing", { timeout: SLOW }, async () => {
    expect(await project.run(runtime("deno", "2.9"), "run", "--allow-all", "saxpy.ts")).toEqual(RIGHT);
    await expectMemoryToComeBack(runtime("deno", "2.9"), "run", "--allow-all");
  });
});
