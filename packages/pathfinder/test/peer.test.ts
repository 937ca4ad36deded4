import { execFileSync, spawnSync } from "node:child_process";
import { describeWith, gpu, runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { listNames } from "../src/index.ts";

const THEIRS = `
import sys
from cuda.pathfinder import load_nvidia_dynamic_lib
for name in sys.argv[1:]:
    try:
        load_nvidia_dynamic_lib(name)
        print(name)
    except RuntimeError:
        pass`;

const peer = {
  name: "Python's cuda.pathfinder",
  required: false,
  present: spawnSync("python3", ["-c", "import cuda.pathfinder"]).status === 0,
};

describeWith([gpu, peer], "beside cuda.pathfinder", () => {
  test("every library that it loads, we load", async () => {
    const names = execFileSync("python3", ["-c", THEIRS, ...listNames("library")], { encoding: "utf8" });
    expect(names).toContain("cuda\n");
    const { code, stdout, stderr } = await runNode(
      `import { loadLibrary } from "@cuda-node/pathfinder";
      for (const name of process.env.NAMES.trim().split("\\n")) console.log(loadLibrary(name).name);`,
      { env: { NAMES: names } },
    );
    expect({ code, stdout, stderr }).toEqual({ code: 0, stdout: names, stderr: "" });
  });
});
