import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { elf, Machine, toolkit } from "./machine.ts";

const DRIVER = "/usr/lib/x86_64-linux-gnu/libcuda.so.1";

describe("the driver", () => {
  test.each([
    ["/usr/local/cuda/lib64/stubs", /stub/],
    ["/usr/local/cuda/compat", /forward-compatibility/],
    ["/usr/local/cuda/compat/lib.real", /forward-compatibility/],
  ])("is never taken from %s, even through a link", (folder, reason) => {
    const machine = new Machine(`${folder}/libcuda.so.1`, DRIVER).link(
      "/links/libcuda.so.1",
      `${folder}/libcuda.so.1`,
    );
    const { found, passedOver } = machine.explain("library", "cuda", {
      env: { LD_LIBRARY_PATH: `/links:${folder}` },
    });
    expect(found?.path).toBe(DRIVER);
    expect(passedOver.map((each) => each.reason)).toEqual([
      expect.stringMatching(reason),
      expect.stringMatching(reason),
    ]);
  });

  test("under WSL is the one from Windows, whatever Linux packages are installed", () => {
    const machine = new Machine(DRIVER, "/usr/lib/wsl/lib/libcuda.so.1");
    const env = { LD_LIBRARY_PATH: "/usr/lib/x86_64-linux-gnu" };
    expect(machine.find("library", "cuda", { env })).toBe("/usr/lib/wsl/lib/libcuda.so.1");
  });

  test("comes only from the system", () => {
    const machine = new Machine("/t/libcuda.so.1", "/t/lib/libcuda.so.1", "/t/lib/libnvidia-ml.so.1");
    const options = { roots: ["/t"], env: { CUDA_PATH: "/t", CONDA_PREFIX: "/t" } };
    expect(machine.find("library", "cuda", options)).toBeUndefined();
    expect(machine.find("library", "nvml", options)).toBeUndefined();
  });
});

describe("a bad file is passed over for the next, with the reason", () => {
  const bad = "/bad/lib64/libcublas.so.13";
  test.each<[string, (machine: Machine) => unknown, string]>([
    ["it is built for linux-arm64, not linux-x64", (m) => m.write(bad, elf("arm64")), bad],
    ["it is cut short: 64 of 9000 bytes", (m) => m.write(bad, elf("x64", 9000)), bad],
    ["it is a link to nothing", (m) => m.link(bad, "gone"), bad],
    ["it is a link to nothing", (m) => m.link("/bad/lib64", "gone"), "/bad/lib64"],
    ["it is a link to nothing", (m) => m.link("/bad", "gone"), "/bad"],
    ["it is a loop of links", (m) => m.link(bad, "libcublas.so.13"), bad],
    ["it is a loop of links", (m) => m.link("/bad/lib64", "lib64"), "/bad/lib64"],
    ["it is not a file", (m) => m.write(`${bad}/inside`), bad],
    [
      "it is not from CUDA 13 or 12",
      (m) => m.write("/bad/lib64/libcublas.so.11"),
      "/bad/lib64/libcublas.so.11",
    ],
    ["CUDA_PATH names it, but it does not exist", () => {}, "/bad"],
  ])("%s (%#)", (reason, spoil, path) => {
    const machine = new Machine().write("/good/lib64/libcublas.so.13", elf("x64"));
    spoil(machine);
    expect(
      machine.explain("library", "cublas", { env: { CUDA_PATH: "/bad", CUDA_HOME: "/good" } }),
    ).toMatchObject({
      found: { source: "CUDA_HOME" },
      passedOver: [{ path, reason }],
    });
  });

  test("an unreadable folder", () => {
    const machine = new Machine(bad, "/usr/lib/libcublas.so.13");
    chmodSync(machine.root, 0o755);
    chmodSync(`${machine.root}/bad/lib64`, 0);
    // Root can read anything.
    const user = process.geteuid?.();
    if (user === 0) process.seteuid?.(65534);
    try {
      expect(machine.explain("library", "cublas", { roots: ["/bad"] })).toMatchObject({
        found: { source: "loader" },
        passedOver: [{ path: "/bad/lib64", reason: "permission to read it is denied" }],
      });
    } finally {
      if (user === 0) process.seteuid?.(0);
      chmodSync(`${machine.root}/bad/lib64`, 0o755);
    }
  });

  test("a tool that is not executable", () => {
    const { passedOver } = new Machine()
      .write("/t/bin/ptxas", "", 0o644)
      .explain("tool", "ptxas", { roots: ["/t"] });
    expect(passedOver).toEqual([{ path: "/t/bin/ptxas", reason: "it is not executable" }]);
  });

  test("CUDA 11's files, where they have CUDA 12's names", () => {
    const machine = new Machine("/t/lib64/libcusolver.so.11", "/t/include/cuda_runtime.h");
    machine.write("/t/include/cuda_runtime_api.h", "#define CUDART_VERSION  11080\n");
    for (const [kind, name] of [
      ["library", "cusolver"],
      ["headers", "cudart"],
    ] as const) {
      const { found, passedOver } = machine.explain(kind, name, { roots: ["/t"] });
      expect([found, passedOver[0].reason]).toEqual([undefined, "it is from CUDA 11"]);
    }
  });
});

describe("pieces that must match NVRTC", () => {
  const withoutNvrtc = (files: string[]) => files.filter((file) => !file.includes("nvrtc"));
  const onlyNvrtc = (files: string[]) => files.filter((file) => file.includes("nvrtc"));
  const env = { CUDA_PATH: "/a", CUDA_HOME: "/b" };

  test.each(["12.9", "13.1"])("come from its installation, past an earlier CUDA %s", (version) => {
    const machine = new Machine(...withoutNvrtc(toolkit("/a", version)), ...toolkit("/b", "13.0"));
    machine.write("/a/version.json", JSON.stringify({ cuda: { name: "CUDA SDK", version: `${version}.0` } }));
    expect(machine.toolchain({ env })).toEqual({
      major: 13,
      version: "13.0",
      root: "/b",
      source: "CUDA_HOME",
      nvrtc: "/b/lib64/libnvrtc.so.13",
      includePaths: ["/b/include", "/b/include/cccl"],
      libdevice: "/b/nvvm/libdevice/libdevice.10.bc",
      cudadevrt: "/b/lib64/libcudadevrt.a",
      nvJitLink: "/b/lib64/libnvJitLink.so.13",
    });
    expect(machine.find("static", "cudadevrt", { env })).toBe("/b/lib64/libcudadevrt.a");
    expect(machine.find("library", "nvjitlink", { env })).toBe("/b/lib64/libnvJitLink.so.13");
  });

  test("are missing rather than taken from another release", () => {
    const machine = new Machine(...onlyNvrtc(toolkit("/a", "13.0")), ...toolkit("/b", "13.1"));
    const { found, message } = machine.explain("static", "cudadevrt", { env });
    expect(found).toBeUndefined();
    expect(message).toContain(
      "/b/lib64/libcudadevrt.a: it is from CUDA 13.1, and must match /a/lib64/libnvrtc.so.13",
    );
    expect(message).toContain("nvidia-cuda-runtime~=13.0.0");
    expect(machine.toolchain({ env, roots: [] })).toMatchObject({ root: "/a", includePaths: [] });
  });

  test("may come from another copy of the same release", () => {
    const machine = new Machine(...onlyNvrtc(toolkit("/a", "13.0")), ...toolkit("/b", "13.0"));
    expect(machine.toolchain({ env })).toMatchObject({ root: "/a", cudadevrt: "/b/lib64/libcudadevrt.a" });
  });

  test("come from the caller's roots when asked for alone, but not in a toolchain", () => {
    const machine = new Machine("/mine/include/cuda_runtime.h", ...toolkit("/a", "13.0"));
    expect(machine.find("headers", "cudart", { env, roots: ["/mine"] })).toBe("/mine/include");
    expect(machine.toolchain({ env, roots: ["/mine"] })?.includePaths[0]).toBe("/a/include");
  });
});
