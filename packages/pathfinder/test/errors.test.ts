import { CudaError } from "@cuda-node/native";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import {
  findHeaders,
  findLibrary,
  findTool,
  LibraryNotFoundError,
  listNames,
  loadLibrary,
} from "../src/index.ts";
import { Machine } from "./machine.ts";

test.each([
  [findLibrary, "nvrct", "nvrtc"],
  [findLibrary, "libcublas.so.12", "cublas"],
  [findLibrary, "cudart64_12.dll", "cudart"],
  [findHeaders, "ccl", "cccl"],
  [findTool, "ptxass", "ptxas"],
])("an unknown name suggests the nearest (%#)", (find, name, nearest) => {
  expect(() => find(name)).toThrow(RangeError);
  expect(() => find(name)).toThrow(`Did you mean "${nearest}"?`);
});

test.each<[unknown, ErrorConstructor, string]>([
  [13, TypeError, "must be an object"],
  [null, TypeError, "must be an object"],
  [{ root: [] }, TypeError, 'Unknown option "root". Did you mean "roots"?'],
  [{ major: 11 }, RangeError, "major must be 13 or 12, got 11"],
  [{ major: "13" }, TypeError, "major must be 13 or 12, got '13'"],
  [{ roots: "/opt" }, TypeError, "roots must be an array"],
  [{ roots: [""] }, TypeError, "roots must be an array"],
  [{ env: null }, TypeError, "env must be an object"],
  [{ platform: "windows" }, RangeError, "platform must be"],
  [{ arch: "amd64" }, RangeError, "arch must be"],
])("the options %o are refused", (options, type, text) => {
  const call = () => findLibrary("nvrtc", options as never);
  expect(call).toThrow(type);
  expect(call).toThrow(text);
});

test("a library that is nowhere throws an error with every place and the fix", () => {
  const root = scratchFolder();
  const call = () => loadLibrary("CUPAULIPROP", { major: 12, roots: [root], env: {} });
  expect(call).toThrow(LibraryNotFoundError);
  expect(call).toThrow(CudaError);
  expect(call).toThrow(
    expect.objectContaining({
      code: "ERR_LIBRARY_NOT_FOUND",
      library: "cupauliprop",
      searched: expect.arrayContaining([{ path: root, source: "roots" }]),
    }),
  );
  expect(call).toThrow(`${root} (roots)`);
  expect(call).toThrow("pip install cupauliprop-cu12");
});

test.each([
  ["nvrtc", 12, "npx cuda-node install --major 12"],
  ["cupti", 13, "`npx cuda-node install cupti --major 13`"],
  ["cublasLt", 12, "`npx cuda-node install cublas --major 12`"],
  ["nccl", 13, "`npx cuda-node install nccl --major 13`, or set NCCL_HOME"],
  ["nvjpeg", 13, "`pip install nvidia-nvjpeg`"],
  ["nvjpeg", 12, "`pip install nvidia-nvjpeg-cu12`"],
  ["cudnn", 13, "`pip install nvidia-cudnn-cu13`, or set CUDNN_PATH"],
])("the fix for %s of CUDA %i is %s", (name, major, fix) => {
  expect(new Machine().explain("library", name, { major }).message).toContain(fix);
});

test("errors on Windows give no Linux advice", () => {
  const machine = new Machine();
  for (const name of listNames("library")) {
    const { message } = machine.explain("library", name, { platform: "win32" });
    expect(message).not.toMatch(/LD_LIBRARY_PATH|\.so\b|sudo|apt|\/usr|WSL/);
  }
  expect(machine.explain("library", "nccl", { platform: "win32" }).message).toContain(
    "does not make it for win32-x64",
  );
});

test("on macOS nothing is found, and nothing throws", () => {
  const machine = new Machine("/usr/local/cuda/lib64/libnvrtc.so.13");
  expect(machine.find("library", "nvrtc", { platform: "darwin" })).toBeUndefined();
  expect(machine.installations({ platform: "darwin" })).toEqual([]);
});

test("another target's library cannot be loaded", () => {
  expect(() => loadLibrary("nvrtc", { platform: "win32", arch: "arm64" })).toThrow(
    "win32-arm64 cannot be loaded",
  );
});
