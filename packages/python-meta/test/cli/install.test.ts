import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test, vi } from "vitest";
import { cudaNode } from "./command.ts";
import { CUDA_13 } from "./compiler-files.ts";

/** A client that logs its call, unpacks CUDA 13's file names, and waits while the file `hold` exists. */
const CLIENT = `
  const fs = require("fs"), path = require("path");
  const args = process.argv.slice(2), name = path.basename(process.argv[1]);
  if (!args.includes("install")) process.exit(0);
  const target = args[args.indexOf("--target") + 1];
  for (const file of ${JSON.stringify(CUDA_13)}) {
    fs.mkdirSync(path.dirname(path.join(target, file)), { recursive: true });
    fs.writeFileSync(path.join(target, file), "");
  }
  console.log("Downloading");
  fs.appendFileSync(path.join(__dirname, "calls"), [name, ...args].join(" ") + "\\n");
  const status = process.env.FAILING === name ? 3 : 0;
  setInterval(() => fs.existsSync(path.join(__dirname, "hold")) || process.exit(status), 10);`;

function machine(...clients: string[]) {
  const bin = scratchFolder();
  const home = join(scratchFolder(), "dätä $(folder)");
  const add = (name: string, source: string) =>
    writeFileSync(join(bin, name), `#!${process.execPath}\n${source}`, { mode: 0o755 });
  for (const name of clients) add(name, CLIENT);
  writeFileSync(join(bin, "calls"), "");
  return {
    home,
    add,
    hold: join(bin, "hold"),
    calls: () => readFileSync(join(bin, "calls"), "utf8").split("\n").slice(0, -1),
    install: (env = {}, args = ["--major", "13"]) =>
      cudaNode(["install", ...args], { PATH: bin, CUDA_NODE_HOME: home, ...env }),
  };
}

test("installs with progress, and the second time calls no client", async () => {
  const { home, calls, install } = machine("pip");
  expect(await install()).toMatchObject({ code: 0, stderr: expect.stringContaining("Downloading") });
  expect(readdirSync(home)).toEqual(["cuda-13"]);
  expect(await install()).toMatchObject({ code: 0, stdout: expect.stringContaining("already installed") });
  expect(calls()).toEqual([expect.stringContaining("nvidia-cuda-nvrtc==13.5.*")]);
});

test.each([
  [{}, ["uv"]],
  [{ FAILING: "uv" }, ["uv", "pip3"]],
])("uv comes first, and pip if it fails (%o)", async (env, used) => {
  const { calls, install } = machine("uv", "pip3");
  expect((await install(env)).code).toBe(0);
  expect(calls().map((call) => call.split(" ")[0])).toEqual(used);
});

test("with no client it says how to get one", async () => {
  expect(await machine().install()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("python3-pip"),
  });
});

test("a failed download leaves nothing", async () => {
  const { home, install } = machine("pip");
  expect(await install({ FAILING: "pip" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("pip failed"),
  });
  expect(readdirSync(home)).toEqual([]);
});

test("an interrupted download leaves nothing", async () => {
  const { home, hold, calls, install } = machine("pip");
  writeFileSync(hold, "");
  const running = install();
  await vi.waitFor(() => expect(calls()).toHaveLength(1), 30_000);
  running.child.kill("SIGINT");
  expect((await running).code).toBe(130);
  expect(readdirSync(home)).toEqual([]);
});

test("a killed download is not taken for an installation, and the next removes it", async () => {
  const { home, hold, calls, install } = machine("pip");
  writeFileSync(hold, "");
  const running = install();
  await vi.waitFor(() => expect(calls()).toHaveLength(1), 30_000);
  running.child.kill("SIGKILL");
  rmSync(hold);
  await running;
  expect(existsSync(join(home, "cuda-13"))).toBe(false);
  expect((await install()).stdout).toContain("Installed CUDA 13");
  expect(readdirSync(home)).toEqual(["cuda-13"]);
});

test("runs at the same time all succeed, and leave one installation", async () => {
  const { home, hold, calls, install } = machine("pip");
  writeFileSync(hold, "");
  const running = [install(), install(), install()];
  await vi.waitFor(() => expect(calls()).toHaveLength(3), 30_000);
  rmSync(hold);
  expect((await Promise.all(running)).map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(readdirSync(home)).toEqual(["cuda-13"]);
});

test("an incomplete folder is replaced, and what it held is kept", async () => {
  const { home, install } = machine("pip");
  mkdirSync(join(home, "cuda-13"), { recursive: true });
  writeFileSync(join(home, "cuda-13/notes.txt"), "mine");
  const kept = /is now (.*)/.exec((await install()).stderr)?.[1] ?? "";
  expect(readFileSync(join(kept, "notes.txt"), "utf8")).toBe("mine");
  expect(existsSync(join(home, "cuda-13", CUDA_13[0]))).toBe(true);
});

test.each([
  ["580.65.06, 9.0", "nvidia-cuda-nvrtc==13"],
  ["575.57.08, 9.0", "nvidia-cuda-nvrtc-cu12"],
  ["580.65.06, 9.0\n580.65.06, 6.1", "nvidia-cuda-nvrtc-cu12"],
])("for the driver and GPUs %j it fetches %s", async (gpus, wheel) => {
  const { add, calls, install } = machine("pip");
  add("nvidia-smi", `console.log(${JSON.stringify(gpus)})`);
  await install({}, []);
  expect(calls()).toEqual([expect.stringContaining(wheel)]);
});
