import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { cudaNode } from "./command.ts";

const program = fileURLToPath(new URL("fixtures/profiled.ts", import.meta.url));
const env = { CUDA_NODE_HOME: process.env.CUDA_NODE_HOME, PATH: process.env.PATH };
const ROW = /% +3 .* bump +\S*profiled\.ts:12\n/;

test("a TypeScript program runs unchanged, with its own options, output and exit code", async () => {
  const output = join(scratchFolder(), "trace.json");
  for (const _ of ["new", "replaced"]) {
    const { code, stdout, stderr } = await cudaNode(
      ["profile", "-o", output, program, "exit", "-o", "--help"],
      env,
    );
    expect({ code, stdout }).toEqual({ code: 5, stdout: "3 exit -o --help\n" });
    expect(stderr).toMatch(ROW);
  }
  const { traceEvents } = JSON.parse(readFileSync(output, "utf8"));
  expect(traceEvents.filter(({ cat }) => cat === "kernel")).toHaveLength(3);
});

test("a program that throws still gets its table", async () => {
  const { code, stderr } = await cudaNode(["profile", program, "throw"], env);
  expect(code).toBe(1);
  expect(stderr).toMatch(ROW);
  expect(stderr).toContain("Error: It failed.");
});

test("its workers and child processes print no tables of their own", async () => {
  const { code, stderr } = await cudaNode(["profile", program, "fork"], env);
  expect(code).toBe(0);
  expect(stderr.match(/The profile lasted/g)).toHaveLength(1);
});

test("a server that is stopped gets its table, and ends", async () => {
  const running = cudaNode(["profile", program, "serve"], env);
  await once(running.child.stdout, "data");
  running.child.kill("SIGTERM");
  const { code, stderr } = await running;
  expect(code).toBe(143);
  expect(stderr).toMatch(ROW);
});

test("a file that is not a trace is not replaced, and the program does not start", async () => {
  const output = join(scratchFolder(), "package.json");
  writeFileSync(output, "{}");
  const { code, stdout, stderr } = await cudaNode(["profile", "-o", output, program], env);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain("is not a trace");
  expect(readFileSync(output, "utf8")).toBe("{}");
});

test("a folder is refused as the trace's file, by name", async () => {
  const output = scratchFolder();
  const { code, stdout, stderr } = await cudaNode(["profile", "-o", output, program], env);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain(`${output} is a folder`);
});
