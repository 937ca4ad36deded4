import { createRequire } from "node:module";
import { librariesOf } from "@cuda-node/generator/src/libraries.ts";
import { runNode } from "@cuda-node/testing";
import { expect } from "vitest";

export const MAJORS = [12, 13] as const;
export const moduleNames = (major) => librariesOf(major).map(({ name }) => name);
/** The libraries to check against their headers. Those of the maths libraries come only with gigabytes of code. */
export const libraryNames = (major) =>
  librariesOf(major)
    .filter(({ large }) => !large || process.env.CUDA_NODE_TEST_MATHS === "1")
    .map(({ name }) => name);
export const EVERY_LIBRARY = MAJORS.flatMap((major) => libraryNames(major).map((name) => [name, major]));

/** A built module of the bindings. */
export const bindings = (major, name) =>
  createRequire(import.meta.url)(`@cuda-node/bindings-${major}/${name}`);

/** Runs `action` with environment variables that a stand-in reads. */
export async function withSettings(settings, action) {
  for (const [name, value] of Object.entries(settings)) process.env[name] = String(value);
  try {
    return await action();
  } finally {
    for (const name of Object.keys(settings)) delete process.env[name];
  }
}

/** The libraries that NVIDIA also ships for Windows. */
export const ON_WINDOWS = [
  "driver",
  "runtime",
  "nvrtc",
  "nvjitlink",
  "nvvm",
  "nvfatbin",
  "nvml",
  "cupti",
  "cublas",
  "cublaslt",
  "cufft",
  "curand",
  "cusolver",
  "cusparse",
];

/**
 * Runs a module in a new process that finds the stand-in as it would the real library, and returns what the
 * module passes to `print`.
 */
export async function runWith(standIn, env, source) {
  const prelude = `
    import { addon } from "@cuda-node/native/internal";
    const symbolAddress = (name) => addon().symbol(addon().open(${JSON.stringify(standIn.path)}, {}), name);
    const readLog = () => addon().readString(symbolAddress("stand_in_log")).split("\\n").slice(0, -1);
    const caught = (action) => { try { action(); } catch (e) { return { ...e, message: e.message }; } };
    const print = (value) => console.log(JSON.stringify(value));`;
  const { code, stdout, stderr } = await runNode(prelude + source, { env: { ...standIn.env, ...env } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}
