import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, program, scratchFolder } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { cudaNode, main } from "./command.ts";

test("--help lists the subcommands, and --version gives the package's", async () => {
  expect((await cudaNode(["--help"])).stdout).toMatch(/install[\s\S]*locate[\s\S]*doctor/);
  expect((await cudaNode(["--version"])).stdout).toBe(`${manifest.version}\n`);
});

test.each([
  [["docter"], "Did you mean doctor?"],
  [["locate", "nvrtc", "--jsn"], "Did you mean --json?"],
  [["locate", "nvrct"], 'Did you mean "nvrtc"?'],
  [["locate", "ptxs"], 'Did you mean the tool "ptxas"?'],
  [["install", "--major", "11"], "Allowed choices are 12, 13"],
  [["install", "cublas", "cuftt"], 'Did you mean "cufft"?'],
  [["install", "cudnn"], "The names are cublas, cufft,"],
  [["doctor", "--timeout", "soon"], "It must be above 0"],
])("%j is refused", async (args, advice) => {
  expect(await cudaNode(args, { CUDA_NODE_HOME: scratchFolder() })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(advice),
  });
});

describeWith(program("script"), "on a terminal", () => {
  test("there is colour unless NO_COLOR is set", () => {
    const output = (env: NodeJS.ProcessEnv) =>
      execFileSync("script", ["-qc", '"$NODE" "$MAIN" locate nvrct', "/dev/null"], {
        env: { PATH: process.env.PATH, TERM: "xterm", NODE: process.execPath, MAIN: main, ...env },
        encoding: "utf8",
      });
    expect(output({})).toContain("\x1b[31merror:");
    expect(output({ NO_COLOR: "1" })).toMatch(/^error: Unknown/);
  });
});

describe("locate", () => {
  function toolkit(): string {
    const root = scratchFolder("cudä toolkit ");
    for (const folder of ["lib64", "bin", "include"]) mkdirSync(join(root, folder));
    for (const file of [
      "lib64/libnvjpeg.so.12",
      "lib64/libnvjpeg.so.13",
      "bin/nvprune",
      "include/nvjpeg.h",
    ]) {
      writeFileSync(join(root, file), "", { mode: 0o755 });
    }
    return root;
  }

  test.each([
    [["nvjpeg"], "lib64/libnvjpeg.so.13"],
    [["NVJPEG", "--major", "12"], "lib64/libnvjpeg.so.12"],
    [["nvjpeg", "--kind", "headers"], "include"],
    [["nvprune"], "bin/nvprune"],
  ])("%j prints the path alone", async (args, file) => {
    const root = toolkit();
    expect(await cudaNode(["locate", ...args], { CUDA_PATH: root })).toMatchObject({
      code: 0,
      stdout: `${join(root, file)}\n`,
      stderr: "",
    });
  });

  test.each([
    ["12", [], "12"],
    ["12", ["--major", "13"], "13"],
    ["", [], "13"],
  ])("CUDA_NODE_MAJOR=%j with %j finds CUDA %s's", async (CUDA_NODE_MAJOR, args, major) => {
    const root = toolkit();
    const { stdout } = await cudaNode(["locate", "nvjpeg", ...args], { CUDA_PATH: root, CUDA_NODE_MAJOR });
    expect(stdout).toBe(`${join(root, `lib64/libnvjpeg.so.${major}`)}\n`);
  });

  test("--json gives the source and major too", async () => {
    const root = toolkit();
    const { stdout } = await cudaNode(["locate", "nvjpeg", "--json"], { CUDA_PATH: root });
    const path = join(root, "lib64/libnvjpeg.so.13");
    expect(JSON.parse(stdout)).toEqual({ name: "nvjpeg", path, source: "CUDA_PATH", major: 13 });
  });

  test("exits with 1 when there is none, and explains on stderr", async () => {
    const stderr = expect.stringContaining("pip install cupauliprop-cu13");
    expect(await cudaNode(["locate", "cupauliprop"])).toMatchObject({ code: 1, stdout: "", stderr });
    expect(await cudaNode(["locate", "cupauliprop", "--json"])).toMatchObject({ code: 1, stdout: "null\n" });
  });
});
