import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describeWith } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { harnessEnvironment, linux, sanitizedEnvironment } from "./builds.ts";

const script = join(import.meta.dirname, "scenarios.cjs");
const base = linux.present ? { ...process.env, ...harnessEnvironment("threads") } : {};
const scenarios = linux.present ? JSON.parse(execFileSync(process.execPath, [script], { env: base })) : [];
const ci = {
  name: "CI, because it builds the addon again",
  required: false,
  present: Boolean(process.env.CI),
};

for (const sanitizer of [undefined, "address", "thread"]) {
  describeWith(
    sanitizer ? [linux, ci] : linux,
    sanitizer ? `with the ${sanitizer} sanitizer` : "the addon",
    () => {
      let env = base;
      beforeAll(() => {
        if (sanitizer) env = { ...base, ...sanitizedEnvironment(sanitizer) };
      }, 600_000);

      test.each(scenarios)("%s", async (name) => {
        // ThreadSanitizer needs a memory layout that address randomisation can spoil.
        const command = ["setarch", "-R", process.execPath, script, name].slice(
          sanitizer === "thread" ? 0 : 2,
        );
        const outcome = await promisify(execFile)(command[0], command.slice(1), { env, timeout: 50_000 });
        expect(outcome).toEqual({ stdout: "passed\n", stderr: "" });
      });
    },
  );
}
