import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describeWith } from "@cuda-node/testing";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { packageFolders, readManifest, root } from "../../lib/workspace.ts";
import { projectAfter, TOUR_RIGHT, tarballOf, tarballs } from "./project.ts";

// pnpm lets each package reach only what it declares, and the application only `cuda-node`.
describeWith(tarballs, "cuda-node, installed with pnpm", () => {
  const project = projectAfter(({ folder, run }) => {
    const { "cuda-node": umbrella, ...overrides } = Object.fromEntries(
      packageFolders().map((each) => [readManifest(each).name, `file:${tarballOf(basename(each))}`]),
    );
    const manifest = { type: "module", dependencies: { "cuda-node": umbrella }, pnpm: { overrides } };
    writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
    return run("npx", "--yes", readManifest(root).packageManager, "install", "--config.hoist=false");
  });

  test("runs arrays, kernels and the profiler", async () => {
    expect(await project.run(process.execPath, "tour.js")).toEqual(TOUR_RIGHT);
  });

  test("runs them from a bundle", async () => {
    const outfile = join(project.folder, "bundle.js");
    const entryPoints = [join(project.folder, "tour.js")];
    buildSync({ entryPoints, outfile, bundle: true, format: "esm", platform: "node" });
    expect(await project.run(process.execPath, outfile)).toEqual(TOUR_RIGHT);
  });
});
