// What the profiler asks of CUPTI and NVTX, with no GPU.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeWith, fetchedWheels, runNode, scratchFolder } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { compile, headersOf } from "../src/headers.ts";
import { buildStandIn, standInNeeds } from "../src/stand-in.ts";
import { bindings, MAJORS, runWith } from "./support/bindings.ts";

const COMMAND = fileURLToPath(new URL("../../../packages/python-meta/dist/cli/main.js", import.meta.url));
const PLACE = ["start", "end", "deviceId", "streamId", "correlationId"];
const SHAPE = ["gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"];

test.each(MAJORS)(
  "every revision of a record since CUDA 12.0 keeps the fields that a profile reads, in %i",
  (major) => {
    const { offsets } = bindings(major, "cupti");
    for (const [record, oldest, fields] of [
      ["Kernel", 9, [...PLACE, ...SHAPE, "name"]],
      ["Memcpy", 5, [...PLACE, "bytes", "copyKind"]],
      ["MemcpyPtoP", 4, [...PLACE, "bytes", "copyKind"]],
      ["Memset", 4, [...PLACE, "bytes"]],
    ]) {
      const read = (revision) => fields.map((field) => offsets[`CUpti_Activity${record}${revision}`][field]);
      expect(read(oldest)).not.toContain(undefined);
      for (let revision = oldest + 1; `CUpti_Activity${record}${revision}` in offsets; revision++)
        expect(read(revision), `${record}${revision}`).toEqual(read(oldest));
    }
    const {
      CUpti_ActivityMemcpy5: copy,
      CUpti_ActivityMemcpyPtoP4: peer,
      CUpti_ActivityMemset4: fill,
    } = offsets;
    expect([peer.bytes, fill.bytes, peer.copyKind]).toEqual([copy.bytes, copy.bytes, copy.copyKind]);
  },
);

const SET_UP = `
  import { createRequire } from "node:module";
  import { Recorder } from "@cuda-node/profiler/internal";
  const load = (name) => createRequire(process.cwd() + "/")("@cuda-node/bindings-13/" + name);
  const start = () => new Recorder({ load, devices: [], maxEvents: 10 });
  const launch = load("cupti").computeCapabilitySupported;
  const counts = ({ work, dropped }) => [work[0]?.count ?? 0, dropped.work];`;

describeWith(standInNeeds, "on a stand-in for CUPTI", () => {
  let standIn: ReturnType<typeof buildStandIn>;
  beforeAll(() => {
    standIn = buildStandIn(13, "cupti", readFileSync(new URL("stand-ins/cupti.c", import.meta.url), "utf8"));
  }, 600_000);
  const run = (source) => runWith(standIn, {}, SET_UP + source);

  test("the newest revision of a kernel's record is read", async () => {
    const [event] = await run("const recorder = start(); launch(1, 5000); print(recorder.finish().events);");
    expect(event).toMatchObject({
      name: "lib::work",
      device: 1,
      stream: 7,
      grid: [2, 3, 4],
      block: [5, 6, 7],
    });
    expect(event.duration).toBeCloseTo(0.002, 9);
    expect(event.call).toMatchObject({ name: "cuLaunchKernel", thread: 0 });
  });

  test("records that nobody takes stop growing, and each is either kept or counted", async () => {
    const [kept, dropped] = await run(
      "const recorder = start(); launch(400_000, 1); print(counts(recorder.finish()));",
    );
    expect(kept + dropped).toBe(400_000);
    expect(Math.min(kept, dropped)).toBeGreaterThan(100_000);
  });

  test("a loop of large graphs that never yields loses no record", async () => {
    const source = `
      import { channel } from "node:diagnostics_channel";
      const recorder = start();
      for (let i = 0; i < 20; i++) {
        const startedAt = performance.now();
        launch(20_000, 1);
        channel("cuda-node:submit").publish({ kind: "graph", name: "graph", device: { index: 1 }, startedAt });
      }
      const { work, dropped } = recorder.finish();
      print([work.reduce((sum, { count }) => sum + count, 0), dropped.work]);`;
    expect(await run(source)).toEqual([400_000, 0]);
  });

  test("a kernel that has not ended, and the records that CUPTI lost, count as dropped", async () => {
    const source = `const recorder = start(); launch(3, 1); launch(2, 0); process.env.LOST = 4; print(counts(recorder.finish()));`;
    expect(await run(source)).toEqual([3, 6]);
  });

  test("a failure to count the lost records is not read as none", async () => {
    const source = `const recorder = start(); process.env.COUNT_STATUS = 15; print(caught(() => recorder.finish()));`;
    expect(await run(source)).toMatchObject({ code: "CUPTI_ERROR_NOT_INITIALIZED" });
  });

  test("a buffer that comes back during the next trace brings none of its old records", async () => {
    const source = `
      process.env.KEEP_BUFFER = 1;
      const first = start(); launch(5, -1e6); first.finish();
      delete process.env.KEEP_BUFFER;
      const second = start(); launch(2, 1); print(counts(second.finish()));`;
    expect(await run(source)).toEqual([2, 0]);
  });

  test("another tool's CUPTI is left alone, and can be had once it is free", async () => {
    const [error, log, later] = await run(`
      process.env.OTHER_TOOL = 1;
      const outcome = [caught(start), readLog()];
      delete process.env.OTHER_TOOL;
      print([...outcome, counts(start().finish())]);`);
    expect(error).toMatchObject({ code: "ERR_PROFILER_BUSY", message: expect.stringContaining("Nsight") });
    expect([log, later]).toEqual([[], [0, 0]]);
  });

  test("a worker's trace locks others out until it is terminated, which ends the recording", async () => {
    const inWorker = `${SET_UP} import { parentPort } from "node:worker_threads"; start(); launch(9, 1); parentPort.postMessage(0); for (;;);`;
    const [error, log, later] = await run(`
      const { Worker } = await import("node:worker_threads");
      const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true });
      await new Promise((resolve) => worker.once("message", resolve));
      const error = caught(start);
      await worker.terminate();
      const log = readLog();
      const recorder = start(); launch(2, 1);
      print([error, log, counts(recorder.finish())]);`);
    expect(error.code).toBe("ERR_PROFILER_BUSY");
    const kinds = (verb) => log.flatMap((line) => (line.startsWith(verb) ? line.split(" ")[1] : [])).sort();
    expect(kinds("disable")).toEqual(kinds("enable"));
    expect([log.at(-1), later]).toEqual(["unsubscribe", [2, 0]]);
  });
});

const hasCupti = spawnSync(process.execPath, [COMMAND, "locate", "cupti", "--major", "13"]).status === 0;

describeWith(
  { name: "a machine without CUPTI", required: false, present: !hasCupti },
  "with no CUPTI",
  () => {
    test("the error says how to install it", async () => {
      expect((await runNode(`${SET_UP} start();`)).stderr).toContain("cuda-node install cupti");
    });
  },
);

const TOOL = `
  #include <stdio.h>
  static nvtxRangeId_t next = 40;
  static nvtxRangeId_t start(const char* name) { printf("start %d %s\\n", (int)++next, name); return next; }
  static void end(nvtxRangeId_t id) { printf("end %d\\n", (int)id); }
  int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t tables) {
    NvtxFunctionTable table;
    unsigned size;
    ((const NvtxExportTableCallbacks*)tables(NVTX_ETID_CALLBACKS))->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start;
    *table[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end;
    return 1;
  }`;

describeWith(standInNeeds, "through NVIDIA's NVTX library", () => {
  test.each([
    [12, "nvidia-nvtx-cu12==12.9.*", "nvidia/nvtx"],
    [12, "nvidia-nvtx-cu12==12.4.127", "nvidia/nvtx"],
    [13, "nvidia-nvtx==13.5.*", "nvidia/cu13"],
  ])(
    "ranges that overlap reach a tool in CUDA %i, with %s",
    async (major, wheel, folder) => {
      const tool = join(scratchFolder(), "tool.so");
      compile(headersOf(13, "nvtx"), ["-shared", "-fPIC", "-o", tool], TOOL);
      const CUDA_PATH = join(fetchedWheels(wheel.replace(/\W+/g, "-"), [wheel]), folder);
      const source = `
      import { range } from "@cuda-node/profiler";
      const first = range("é %s", async () => {});
      await range("a\\0b", () => first);`;
      const env = { CUDA_PATH, CUDA_NODE_MAJOR: String(major), NVTX_INJECTION64_PATH: tool };
      expect(await runNode(source, { env })).toMatchObject({
        stderr: "",
        stdout: "start 41 é %s\nstart 42 a\ufffdb\nend 41\nend 42\n",
      });
    },
    600_000,
  );
});
