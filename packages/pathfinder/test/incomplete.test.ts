import { expect, test } from "vitest";
import { Machine, toolkit } from "./machine.ts";

const SITE = "/venv/lib/python3.12/site-packages";
const INSTALLED = "/home/cuda-13";
const env = { VIRTUAL_ENV: "/venv", CUDA_NODE_HOME: "/home" };

/** What PyTorch brings: NVRTC, nvJitLink and the runtime's headers, but neither crt nor CCCL. */
const TORCH = [
  "lib/libnvrtc.so.13",
  "lib/libnvrtc-builtins.so.13.0",
  "lib/libnvJitLink.so.13",
  "include/cuda_runtime.h",
].map((file) => `${SITE}/nvidia/cu13/${file}`);

test("an environment's NVRTC without its headers gives way to a complete install", () => {
  const machine = new Machine(...TORCH, ...toolkit(INSTALLED, "13.5"));
  expect(machine.toolchain({ env })).toMatchObject({
    root: INSTALLED,
    includePaths: [`${INSTALLED}/include`, `${INSTALLED}/include/cccl`],
    nvJitLink: `${INSTALLED}/lib64/libnvJitLink.so.13`,
  });
  expect(machine.find("headers", "cudart", { env })).toBe(`${INSTALLED}/include`);
  expect(machine.explain("library", "nvrtc", { env }).passedOver).toEqual([
    { path: TORCH[0], reason: `it lacks the header set crt, and ${INSTALLED} is complete` },
  ]);
});

test.each([
  ["nothing is installed", []],
  ["another major is installed", toolkit("/home/cuda-12", "12.9")],
  ["the install is incomplete too", toolkit(INSTALLED, "13.5").slice(0, -1)],
])("it is used when %s, and installing is the whole remedy", (_, files) => {
  const machine = new Machine(...TORCH, ...files);
  expect(machine.toolchain({ env })?.root).toBe(SITE);
  expect(machine.explain("headers", "cccl", { env }).message).toContain(
    "run `npx cuda-node install --major 13`, or add it there",
  );
});

test("a complete environment keeps its place", () => {
  const machine = new Machine(...toolkit("/conda", "13.0"), ...toolkit(INSTALLED, "13.5"));
  expect(machine.toolchain({ env: { CONDA_PREFIX: "/conda", CUDA_NODE_HOME: "/home" } })?.root).toBe(
    "/conda",
  );
});

test("an incomplete one that CUDA_PATH names keeps its place, and the remedy says so", () => {
  const machine = new Machine(...TORCH, ...toolkit(INSTALLED, "13.5"));
  const options = { env: { ...env, CUDA_PATH: "/venv" } };
  expect(machine.toolchain(options)?.root).toBe(SITE);
  expect(machine.explain("headers", "cccl", options).message).toContain(`set CUDA_PATH to ${INSTALLED}`);
});
