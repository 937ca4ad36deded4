import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findLibrary } from "@cuda-node/pathfinder";
import { describeWith, gpu, program, scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import type { Report } from "../../src/cli/doctor/report.ts";
import { cudaNode } from "./command.ts";

async function doctor(env: NodeJS.ProcessEnv, ...args: string[]): Promise<Report> {
  const { code, stdout, stderr } = await cudaNode(["doctor", "--json", ...args], { ...process.env, ...env });
  const report: Report = JSON.parse(stdout);
  expect([code, stderr]).toEqual([report.ok ? 0 : 1, ""]);
  for (const { fix } of report.problems) expect(fix).toMatch(/\w/);
  return report;
}

/** A folder with one library, built from C. */
function library(name: string, source: string): string {
  const folder = scratchFolder();
  writeFileSync(join(folder, "source.c"), source);
  execFileSync("cc", ["-shared", "-fPIC", "-o", join(folder, name), join(folder, "source.c")]);
  return folder;
}

/** A driver that does not start. Only the stub (34) will not tell its version either. */
const failingDriver = (status: number) => `
  static int fail(void) { return ${status}; }
  int cuDriverGetVersion(int* version) {
    *version = 13000;
    return ${status === 34 ? status : 0};
  }
  int cuGetProcAddress_v2(const char* name, void** function, int version, long flags, int* result) {
    *function = fail;
    if (result) *result = 0;
    return 0;
  }`;

test("on the emulator it compiles and runs a kernel, and says which major and why", async () => {
  const report = await doctor({ CUDA_NODE_EMULATE: "1", CUDA_NODE_MAJOR: "13" }, "--major", "12");
  expect(report).toMatchObject({
    ok: true,
    choice: { major: 12, reasons: [expect.stringContaining("CUDA_NODE_MAJOR")] },
    compile: { toolchain: { major: 12 } },
    link: { path: expect.stringContaining("libnvJitLink.so.12") },
    run: { elements: 1000 },
  });
  expect(report.installations?.found.map(({ version }) => version)).toContain("12.9");
});

test("a bad setting is named in the text, with its fix", async () => {
  const { code, stdout } = await cudaNode(["doctor"], {
    CUDA_NODE_MAJOR: "11",
    CUDA_PATH: "/no/such/toolkit",
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/\[fail\] CUDA major\n.*CUDA_NODE_MAJOR.*\n\s+Fix: /);
  expect(stdout).toContain("/no/such/toolkit: CUDA_PATH names it, but it does not exist");
  expect(stdout).toContain("[skip] Running it");
});

describeWith(program("cc"), "with broken libraries", () => {
  test.each([
    [34, /stub/],
    [803, /kernel module/],
    [804, /forward-compatibility/],
    [100, /CUDA_VISIBLE_DEVICES/],
  ])("a driver that is there but fails with %i does not count, and is named", async (status, fix) => {
    const folder = library("libcuda.so.1", failingDriver(status));
    const { driver, problems } = await doctor({ LD_LIBRARY_PATH: folder });
    expect(driver).toBeNull();
    expect(problems[0]).toMatchObject({
      check: "driver",
      message: expect.stringContaining(join(folder, "libcuda.so.1")),
      fix: expect.stringMatching(fix),
    });
  });

  test("a library under another major's name is reported as what it is", async () => {
    const folder = scratchFolder();
    const file = join(folder, "libcudart.so.13");
    symlinkSync(findLibrary("cudart", { major: 12 })?.path ?? "", file);
    const { problems, installations } = await doctor({ CUDA_PATH: folder, CUDA_NODE_EMULATE: "1" });
    expect(problems).toContainEqual(
      expect.objectContaining({ message: `${file}: it is really libcudart.so.12, from CUDA 12.` }),
    );
    expect(installations?.found.map(({ root }) => root)).not.toContain(folder);
  });

  test("a driver that crashes is reported", async () => {
    const folder = library(
      "libcuda.so.1",
      "__attribute__((constructor)) void start(void) { __builtin_abort(); }",
    );
    const { problems, installations } = await doctor({ LD_LIBRARY_PATH: folder });
    expect(problems[0]).toMatchObject({ check: "driver", message: "The driver check crashed (SIGABRT)." });
    expect(installations?.found).not.toEqual([]);
  });

  test("a linker that is there but cannot link is an error", async () => {
    const folder = library("libnvJitLink.so.13", "int nvJitLinkCreate(void) { return 6; }");
    const env = {
      LD_PRELOAD: join(folder, "libnvJitLink.so.13"),
      CUDA_NODE_MAJOR: "13",
      CUDA_NODE_EMULATE: "1",
    };
    const report = await doctor(env);
    expect(report).toMatchObject({ ok: false, link: null, run: { elements: 1000 } });
    expect(report.problems.find(({ check }) => check === "link")).toMatchObject({
      message: expect.stringContaining("nvJitLink"),
    });
  });

  test("each library is listed, and only one that is there and does not load is a problem", async ({
    skip,
  }) => {
    const { CUDA_NODE_HOME } = process.env;
    const isHere = (name: string) => findLibrary(name, { major: 13, env: { CUDA_NODE_HOME } });
    skip(["cufft", "cusolver"].some(isHere), "this machine has the real ones");
    const folder = library("libcurand.so.10", "int curandGetVersion;");
    writeFileSync(join(folder, "libcufft.so.12"), "not a library");
    const env = { CUDA_NODE_HOME, CUDA_PATH: folder, CUDA_NODE_EMULATE: "1", CUDA_NODE_MAJOR: "13" };
    const { code, stdout } = await cudaNode(["doctor"], env);
    const section = stdout.slice(stdout.indexOf("[warn] Libraries"));
    expect(code).toBe(0);
    expect(section).toContain(`curand   ${join(folder, "libcurand.so.10")} (CUDA_PATH)`);
    expect(section).toContain("cusolver none; `npx cuda-node install cusolver` adds it");
    expect(section).toContain(`${join(folder, "libcufft.so.12")}: it did not load`);
    expect(section.match(/Fix: .*/g)).toEqual([expect.stringContaining("install cufft --major 13")]);
    expect(section).toContain("[skip] Multiplying matrices");
  });

  test("a compiler that hangs is reported", async () => {
    const folder = library(
      "libnvrtc.so.13",
      "int pause(void); __attribute__((constructor)) void start(void) { pause(); }",
    );
    const { problems } = await doctor({ CUDA_PATH: folder, CUDA_NODE_MAJOR: "13" }, "--timeout", "5");
    expect(problems.find(({ check }) => check === "compile")).toMatchObject({
      message: "The compile check gave no answer in 5 s.",
    });
  });
});

describeWith(gpu, "on a GPU", () => {
  test("it lists the GPU that nvidia-smi does, and runs the kernel there", async () => {
    const query = ["--query-gpu=name,compute_cap", "--format=csv,noheader"];
    const { ok, driver, run, libraries, product } = await doctor({});
    const [first] = driver?.gpus ?? [];
    expect(execFileSync("nvidia-smi", query, { encoding: "utf8" })).toContain(
      `${first.name}, ${first.computeCapability}`,
    );
    expect([ok, run?.device]).toEqual([true, first.name]);
    const hasCublas = libraries?.find(({ name }) => name === "cublas")?.found;
    expect(product?.device).toBe(hasCublas ? first.name : undefined);
  });
});
