import { spawnSync } from "node:child_process";
import { closeSync, copyFileSync, cpSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, fetched, fetchedConda, fetchedWheels, program } from "@cuda-node/testing";
import { beforeAll, expect, test, vi } from "vitest";
import { allTarballs, projectWith, TOUR_RIGHT, tarballs } from "../../../../scripts/test/installs/project.ts";
import { installProject, projectFolder } from "./project.ts";

const WHEELS = [
  ...["nvrtc", "cupti", "runtime", "crt"].map((name) => `nvidia-cuda-${name}==13.5.*`),
  "nvidia-cuda-cccl==13.3.5.*",
  ...["nvrtc", "cupti"].map((name) => `nvidia-cuda-${name}-cu12==12.9.*`),
];

vi.setConfig({ testTimeout: 120_000 });

const needs = ["wine", "x86_64-w64-mingw32-g++-posix", "micromamba", "pip"].map(program);

describeWith(needs, "Windows Node under Wine", () => {
  const project = projectFolder();
  const onWindows = (path: string) => `Z:${path.replaceAll("/", "\\")}`;
  const site = onWindows(join(project, ".venv/Lib/site-packages"));
  let prefix: string;

  function wine(args: string[], env: NodeJS.ProcessEnv = {}) {
    // Windows Node cannot write to a Unix pipe.
    const log = join(project, "output.txt");
    const output = openSync(log, "w");
    const settings = {
      WINEPREFIX: prefix,
      WINEDEBUG: "-all",
      WINEDLLOVERRIDES: "mscoree=;mshtml=",
      LC_ALL: "C.UTF-8",
    };
    const { status } = spawnSync("wine", args, {
      cwd: project,
      env: {
        PATH: process.env.PATH,
        HOME: project,
        ...settings,
        VIRTUAL_ENV: onWindows(join(project, ".venv")),
        ...env,
      },
      stdio: ["ignore", output, output],
      timeout: 110_000,
    });
    closeSync(output);
    const text = readFileSync(log, "utf8");
    expect(status, text).toBe(0);
    return text;
  }

  const node = (args: string[], env?: NodeJS.ProcessEnv) => JSON.parse(wine(["./node.exe", ...args], env));

  beforeAll(() => {
    installProject(project, "win32-x64");
    cpSync(fetchedWheels("windows-wheels", WHEELS, ["win_amd64"]), join(project, ".venv/Lib/site-packages"), {
      recursive: true,
    });
    const nodejs = fetchedConda("windows-node", ["--platform=win-64", "nodejs=20"]);
    for (const name of ["node.exe", "other.exe"]) copyFileSync(join(nodejs, "node.exe"), join(project, name));
    prefix = fetched("wine-prefix", ["win10"], (folder) => {
      prefix = folder;
      wine(["winecfg", "-v", "win10"]);
    });
  }, 900_000);

  test("loads CUPTI under its plain and its dated name", () => {
    const paths = [
      `${site}\\nvidia\\cu13\\bin\\x86_64\\cupti64_13.dll`,
      `${site}\\nvidia\\cuda_cupti\\bin\\cupti64_2025.2.1.dll`,
    ];
    expect(node(["libraries.mjs", "cupti:13:cuptiGetVersion", "cupti:12:cuptiGetVersion"])).toEqual(
      paths.map((path) => ({ path, loadedFrom: path, hasSymbol: true })),
    );
  });

  test.each([
    [12, "cuLaunchKernel"],
    // This release answers nothing without a driver, on Linux too.
    [13, "CuptiError from cuptiGetCallbackName"],
  ])("calls CUPTI %i through the bindings, and fails cleanly to collect without a driver", (major, name) => {
    const refusal = "CuptiError from cuptiSubscribe";
    expect(node(["cupti.mjs", String(major)])).toEqual([name, refusal, refusal]);
  });

  test.each([
    [13, 5, "cu13\\bin\\x86_64\\nvrtc64_130_0.dll"],
    [12, 9, "cuda_nvrtc\\bin\\nvrtc64_120_0.dll"],
  ])("compiles with NVRTC %i.%i through the bindings", (major, minor, file) => {
    expect(node(["bindings.mjs", String(major)])).toEqual({
      target: "win32-x64",
      before: { name: "nvrtc", path: `${site}\\nvidia\\${file}`, source: "python", major },
      version: { major, minor },
      entries: ["here", "thread"],
      worker: { source: "loaded", entry: "worker" },
    });
  });

  test("core compiles with headers under the accented folder, and runs the kernel on the emulator", () => {
    // The user's temporary folder has the user's name in it too.
    expect(node(["core.mjs"], { TEMP: onWindows(project) })).toEqual([1.5, 3, 4.5]);
  });

  describeWith(tarballs, "installed from the tarballs", () => {
    const packed = projectWith(() => ["--ignore-scripts", ...allTarballs()]);

    test("arrays, kernels in JavaScript and the profiler run on the emulator", () => {
      const tour = onWindows(join(packed.folder, "tour.js"));
      expect(node([tour], { CUDA_NODE_EMULATE: "1" })).toEqual(JSON.parse(TOUR_RIGHT.stdout));
    });
  });

  test("doctor misses the driver, gives Windows' advice, and runs its kernel", () => {
    const report = node(["node_modules/cuda-node/dist/cli/main.js", "doctor", "--json"], {
      CUDA_NODE_EMULATE: "1",
    });
    expect(report).toMatchObject({ ok: true, driver: null, run: { elements: 1000 } });
    expect(report.problems[0].fix).toContain("nvidia.com/drivers");
  });

  test("the addon loads in a program that is not called node.exe", () => {
    const [loaded] = JSON.parse(wine(["./other.exe", "libraries.mjs", "cudart:13:cudaMalloc"]));
    expect(loaded).toMatchObject({ hasSymbol: true });
  });

  test("a DLL that will not load is reported with Windows' reason", () => {
    mkdirSync(join(project, "bäd"));
    writeFileSync(join(project, "bäd/nvjpeg64_13.dll"), "not a library");
    const [message] = node(["libraries.mjs", "nvjpeg:13:"], { CUDA_PATH: onWindows(join(project, "bäd")) });
    expect(message).toMatch(/it did not load: .*bäd\\nvjpeg64_13.dll: .*\(error 193\)/);
  });
});
