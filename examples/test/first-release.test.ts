// releases/first.tar.gz holds the examples of the first release, so that a shallow clone has them too. It came from
// `git archive 422233b -- examples ':!examples/test' ':!examples/README.md'`, and must never change.
// Core's object-code.test.ts loads the code that the same release saved.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { describeWith, gpu, nccl, program, scratchFolder, useStandIn } from "@cuda-node/testing";
import { afterAll, expect, test } from "vitest";
import { run, start } from "./run-example.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "cuda-node-first-release-"));
const old = (name) => join(folder, name);
execFileSync("tar", ["-xzf", here("releases/first.tar.gz"), "--strip-components=1"], { cwd: folder });
symlinkSync(here("../node_modules"), old("node_modules"), "junction");
afterAll(() => rmSync(folder, { recursive: true, force: true }));

// A GPU bundle has no tsc.
const tsc = here("../../node_modules/typescript/bin/tsc");
const typescript = { name: "TypeScript", required: Boolean(process.env.CI), present: existsSync(tsc) };

describeWith(typescript, "the first release's examples", () => {
  test("type-check against today's declarations", { timeout: 240_000 }, () => {
    const compilerOptions = {
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      allowImportingTsExtensions: true,
      target: "es2022",
      module: "nodenext",
      lib: ["es2023", "esnext.disposable"],
      typeRoots: [here("../../node_modules/@types")],
      types: ["node"],
    };
    writeFileSync(old("tsconfig.json"), JSON.stringify({ compilerOptions }));
    const { stdout, status } = spawnSync(process.execPath, [tsc], { cwd: folder, encoding: "utf8" });
    expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
  });
});

// Each checks its own result, and prints this only if that is right.
test.each([
  ["saxpy.ts", "results are right"],
  ["monte-carlo.ts", "exactly 5.6826"],
  ["fractal.ts", "agrees with the CPU"],
  ["image-filter.ts", "CPU: "],
  ["n-body.ts", " within "],
])("the first release's %s runs", async (name, words) => {
  const scratch = scratchFolder();
  expect(await run(old(name), [], { TMPDIR: scratch, TEMP: scratch })).toContain(words);
});

test("a module that the first release compiled loads, with no compiler", async () => {
  const scratch = scratchFolder();
  writeFileSync(join(scratch, "bytes"), Buffer.alloc(800, "abcdefgh"));
  const output = await run(old("kernel-library/main.ts"), [join(scratch, "bytes")], {
    CUDA_NODE_HOME: scratch,
  });
  expect(output).toMatch(/^800 bytes.* 3\.000 bits/);
});

test("the first release's search service checks itself, serves and stops", async () => {
  const child = start(old("vector-search/main.ts"), ["0"]);
  const exited = once(child, "exit");
  let matches = [];
  for await (const line of createInterface(child.stdout)) {
    const [, width, url] = /(\d+) numbers.* (http:\/\/127\.0\.0\.1:\S+)/.exec(line) ?? [];
    if (url === undefined) continue;
    const body = JSON.stringify({ vector: new Array(Number(width)).fill(1) });
    ({ matches } = await (await fetch(url, { method: "POST", body })).json());
    child.kill("SIGTERM");
  }
  expect([matches.length, await exited]).toEqual([10, [0, null]]);
});

describeWith(program("c++"), "the first release's monitors, on a stand-in NVML", () => {
  useStandIn("nvml");

  test("nvidia-smi.ts lists the cards", async () => {
    expect(await run(old("nvidia-smi.ts"))).toMatch(/^0 +Stand-in Server .* 61 °C +313 W/m);
  });

  test("prometheus-exporter.ts serves their readings", async () => {
    const [url] = await once(start(old("prometheus-exporter.ts"), ["0"]).stdout, "data");
    expect(await (await fetch(String(url).trim())).text()).toContain('gpu_power_watts{gpu="0"} 312.5');
  });
});

describeWith(gpu, "the first release's examples on the bindings", () => {
  test.for(readdirSync(old("bindings")).filter((name) => name !== "common.ts"))(
    "%s",
    async (name, { skip }) => {
      const output = await run(old(`bindings/${name}`));
      skip(name === "peer-to-peer.ts" && output.startsWith("Skipped"), output.trim());
      expect(output).toMatch(/\bright\b/);
    },
  );
});

describeWith([gpu, nccl], "the first release's all-reduce.ts", () => {
  test("gives each of two processes the sum", async () => {
    expect((await run(old("all-reduce.ts"), ["2"])).match(/every element is 3\./g)).toHaveLength(2);
  });
});
