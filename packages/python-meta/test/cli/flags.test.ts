import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { describeWith, program, scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { cudaNode, main } from "./command.ts";

const home = process.env.CUDA_NODE_HOME ?? "";
const prefix = join(process.execPath, "../..");
const nodeGyp = join(prefix, "lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js");
const need = (name: string, ...files: string[]) => ({
  name,
  present: files.every((file) => existsSync(file)),
  required: Boolean(process.env.CI),
});
const wheels = need("both majors' wheels", join(home, "cuda-12"), join(home, "cuda-13"));
const node = need("Node's headers and npm's node-gyp", join(prefix, "include/node/node_api.h"), nodeGyp);

/** A copy of the addon's source, with `cuda-node` on the path and a home whose name needs quoting. */
function project(major: string, homeName = "Zoë's (CUDA), #1 & co") {
  const folder = scratchFolder();
  cpSync(new URL("fixtures/addon", import.meta.url), folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ binary: { napi_versions: [8] } }));
  mkdirSync(join(folder, "bin"));
  writeFileSync(join(folder, "bin/cuda-node"), '#!/bin/sh\nexec "$NODE" "$MAIN" "$@"', { mode: 0o755 });
  symlinkSync(home, join(folder, homeName));
  const env = {
    PATH: join(folder, "bin") + delimiter + process.env.PATH,
    NODE: process.execPath,
    MAIN: main,
    INCLUDE: join(prefix, "include/node"),
    HOME: folder,
    CUDA_PATH: join(folder, homeName, `cuda-${major}`),
    CUDA_NODE_MAJOR: major,
  };
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  // Nothing but the addon's own run path can lead to its libraries.
  const load = (file: string) =>
    execFileSync(process.execPath, ["-p", "require(process.argv[1])", join(folder, file)], {
      env: {},
      encoding: "utf8",
    });
  return { env, run, load, expected: `${major} ${major} NVRTC_SUCCESS cudaErrorMemoryAllocation\n` };
}

describeWith([wheels, node, program("cc"), program("cmake")], "an addon builds and loads", () => {
  const CC = 'cc -shared -fPIC -I"$INCLUDE" -o addon.node addon.c';

  test.each(["12", "13"])("with CUDA %s, from a shell's substitution", (major) => {
    const { run, load, expected } = project(major, "zoë");
    run("sh", "-c", `${CC} $(cuda-node flags cudart nvrtc)`);
    expect(load("addon.node")).toBe(expected);
  });

  test.each(["12", "13"])("with CUDA %s's static runtime, from a folder that needs quoting", (major) => {
    const { run, load, expected } = project(major, "Zoë's $(CUDA), #1");
    run("sh", "-c", `flags=$(cuda-node flags cudart nvrtc --static); eval '${CC}' "$flags"`);
    expect(load("addon.node")).toBe(expected);
    expect(run("readelf", "--dynamic", "addon.node")).not.toContain("libcudart");
  });

  test.each(["12", "13"])("with CUDA %s, by node-gyp", (major) => {
    const { run, load, expected } = project(major);
    run(process.execPath, nodeGyp, "rebuild", `--nodedir=${prefix}`);
    expect(load("build/Release/addon.node")).toBe(expected);
  });

  test.each(["12", "13"])("with CUDA %s, by cmake-js", (major) => {
    const { run, load, expected } = project(major);
    const native = createRequire(new URL("../../../native/package.json", import.meta.url));
    run(process.execPath, native.resolve("cmake-js/bin/cmake-js"), "build");
    expect(load("build/Release/addon.node")).toBe(expected);
  });
});

describeWith(wheels, "flags", () => {
  test("--includes and --libs are the two halves of the whole, which --json has too", async () => {
    const { env } = project("12", "home");
    const [all, includes, libs, json] = await Promise.all(
      [[], ["--includes"], ["--libs"], ["--json"]].map(async (args) =>
        (await cudaNode(["flags", "cudart", ...args], env)).stdout.trim(),
      ),
    );
    expect(includes).toMatch(/^(-I\S+ ?){3}$/);
    expect(all).toBe(`${includes} ${libs}`);
    expect(JSON.parse(json)).toMatchObject({ major: 12, ldflags: libs.split(" ") });
  });

  test.each([
    [["cudart", "--for", "node-gyp"], "home", "needs one of --includes and --libs"],
    [["cudart", "--for", "node-gyp", "--libs"], "<!(date)", "node-gyp cannot take"],
    [["cudart", "--for", "cmake-js", "--includes"], "a;b", "cmake-js cannot take"],
    [["nvvm"], "home", "a program would ask for libnvvm.so.4"],
  ])("%j in the folder %s prints no flags, and says why", async (args, name, reason) => {
    const { CUDA_PATH, CUDA_NODE_MAJOR } = project("12", name).env;
    expect(await cudaNode(["flags", ...args], { CUDA_PATH, CUDA_NODE_MAJOR })).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(reason),
    });
  });
});
