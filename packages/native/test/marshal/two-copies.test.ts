import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { runNode, scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";

const native = fileURLToPath(new URL("../..", import.meta.url));

test("two evaluations of the package share the addon's file and each other's errors", async () => {
  const copy = scratchFolder();
  cpSync(join(native, "dist"), join(copy, "dist"), { recursive: true });
  cpSync(join(native, "package.json"), join(copy, "package.json"));
  symlinkSync(join(native, "build"), join(copy, "build"));
  const folders = [native, copy].map((folder) => pathToFileURL(join(folder, "dist")).href);

  const outcome = await runNode(`
    const copies = [];
    for (const folder of ${JSON.stringify(folders)}) {
      const errors = await import(folder + "/internal.js");
      const $ = await import(folder + "/marshal/index.js");
      const plan = { c: "atol", shape: "s8(i)", status: "none", arguments: () => [[0, $.string, "text"], [1, $.output($.i64), null, "value"]] };
      const libc = new $.Library({ load: () => ({ handle: errors.addon().open("libc.so.6", {}) }), plans: () => ({ atol: plan }) });
      copies.push({ ...errors, atol: libc.routine("atol") });
    }
    const [first, second] = copies;
    const error = new second.DriverError("CODE", "");
    console.log([
      first.atol.run(["1"]), second.atol.run(["2"]), await first.atol.start(["3"]), await second.atol.start(["4"]),
      first.DriverError === second.DriverError,
      error instanceof first.DriverError, error instanceof first.CudaError,
      error instanceof first.NvrtcError, new Error() instanceof first.CudaError,
    ].join(" "));`);
  expect(outcome).toMatchObject({ code: 0, stderr: "", stdout: "1 2 3 4 false true true false false\n" });
});
