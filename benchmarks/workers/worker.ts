// Runs the cases of "bindings" or "core". ../harness/worker.ts describes the requests.
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { type Loop, runDeferred, type SetUp } from "../harness/case.ts";
import { loadCases } from "../harness/groups.ts";

interface Gpu {
  readonly subject: unknown;
  readonly settle: () => void;
}

async function openDriver(): Promise<Gpu> {
  const driver = await import("@cuda-node/bindings-13/driver");
  driver.init(0);
  driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(driver.deviceGet(0)));
  return { subject: driver, settle: () => driver.ctxSynchronize() };
}

async function openDevice(): Promise<Gpu> {
  const device = (await import("@cuda-node/core")).Device.get();
  return { subject: device, settle: () => device.synchronizeSync() };
}

const contender = process.argv[2] as "bindings" | "core";
let gpu: Gpu | undefined;
let loop: Loop | undefined;

const requests: Record<string, (...fields: string[]) => unknown> = {
  version() {
    const name = contender === "core" ? "core" : "bindings-13";
    return createRequire(import.meta.url)(`@cuda-node/${name}/package.json`).version;
  },
  async prepare(folder, name, place) {
    const setUp = (await loadCases(folder))[name][contender] as SetUp<unknown> | undefined;
    if (!setUp) return "absent";
    if (place === "gpu") gpu ??= await (contender === "core" ? openDevice() : openDriver());
    loop = await setUp(gpu?.subject);
    gpu?.settle();
    return "ready";
  },
  async run(count) {
    const start = performance.now();
    const reported = await loop?.(Number(count));
    const seconds = (performance.now() - start) / 1e3;
    gpu?.settle();
    return reported ?? seconds;
  },
  async release() {
    loop = undefined;
    await runDeferred();
    globalThis.gc?.();
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [request, ...fields] = line.split("\t");
  try {
    writeSync(3, `ok\t${await requests[request](...fields)}\n`);
  } catch (error) {
    writeSync(3, `error\t${String(error).replace(/\s+/g, " ")}\n`);
  }
}
