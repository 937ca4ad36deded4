import { basename } from "node:path";
import { expect, test } from "vitest";
import { findBitcode, findStaticLibrary } from "../src/index.ts";

test.each([12, 13])("the static libraries and the bitcode of CUDA %i are found in its wheels", (major) => {
  const root = `${process.env.CUDA_NODE_HOME}/cuda-${major}`;
  const options = { major, roots: [root], env: {} };
  const found = [
    findStaticLibrary("cudadevrt", options),
    findStaticLibrary("cudart_static", options),
    findBitcode("device", options),
  ];
  expect(found.map(({ path }) => basename(path))).toEqual([
    "libcudadevrt.a",
    "libcudart_static.a",
    "libdevice.10.bc",
  ]);
  for (const { path } of found) expect(path).toContain(`cuda-${major}`);
});
