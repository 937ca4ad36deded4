import { runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";

test.skipIf(process.platform === "win32").each([
  ["SIGINT", "await compile"],
  ["SIGTERM", "compileSync"],
])("%s still ends the process after %s", async (signal, call) => {
  const source = `
    import { compile, compileSync } from "@cuda-node/core";
    ${call}("__global__ void k() {}", { arch: "sm_80", cache: false });
    process.kill(process.pid, "${signal}");
    setTimeout(() => {}, 1000);`;
  expect(await runNode(source, { timeout: 20_000 })).toMatchObject({ signal, stderr: "" });
});
