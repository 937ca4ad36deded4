import { pathToFileURL } from "node:url";
import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { root } from "../../lib/workspace.ts";
import { projectWith, RIGHT, TOUR_RIGHT, tarballs } from "./project.ts";

// This builds everything again, so it runs only beside the other tests of a release.
describeWith(tarballs, "the last commit, installed from a git URL", () => {
  const project = projectWith(() => [`git+${pathToFileURL(root).href.replace(/\/$/, "")}`]);

  test("runs the opening program", async () => {
    expect(await project.run(process.execPath, "saxpy.js")).toEqual(RIGHT);
  });

  test("runs arrays, kernels and the profiler", async () => {
    expect(await project.run(process.execPath, "tour.js")).toEqual(TOUR_RIGHT);
  });

  test("has the subpaths", async () => {
    const source =
      'import { version } from "cuda-node/bindings-12/nvrtc"; console.log(JSON.stringify(version()));';
    expect(JSON.parse((await project.node("subpath.js", source)).stdout)).toMatchObject({ major: 12 });
  });

  test("has the command", async () => {
    expect((await project.run("node_modules/.bin/cuda-node", "--help")).stdout).toContain("install");
  });
});
