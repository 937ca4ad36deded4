// What the emulator and a real driver must both answer. With a GPU, the same cases run on that too.
import { describeWith, gpu } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { BINDINGS, outcomeOf, start, toolsFor } from "./support.ts";

type Tools = ReturnType<typeof toolsFor>;

const DEVICE = { type: BINDINGS[13].CUmemLocationType.DEVICE, id: 0 };
const { GLOBAL, RELAXED } = BINDINGS[13].CUstreamCaptureMode;

/** The outcomes of an action during a capture, and of ending the capture. */
function captured({ driver, stream }: Tools, action: (stream) => unknown, mode: number = GLOBAL): string[] {
  const origin = stream();
  driver.streamBeginCapture(origin, mode);
  return [outcomeOf(() => action(origin)), outcomeOf(() => driver.streamEndCapture(origin))];
}

function allocatingGraph({ driver }: Tools) {
  const graph = driver.graphCreate(0);
  const poolProps = { allocType: driver.CUmemAllocationType.PINNED, location: DEVICE };
  const { nodeParams } = driver.graphAddMemAllocNode(graph, [], { poolProps, bytesize: 64 });
  return { graph, address: nodeParams.dptr };
}

const refusals: Record<string, [string, (tools: Tools) => unknown]> = {
  "a device that is not there": ["INVALID_DEVICE", ({ driver }) => driver.deviceGet(63)],
  "allocating nothing": ["INVALID_VALUE", ({ driver }) => driver.memAlloc(0)],
  "allocating more than the device has": ["OUT_OF_MEMORY", ({ driver }) => driver.memAlloc(2 ** 42)],
  "freeing null": ["SUCCESS", ({ driver }) => driver.memFree(0n)],
  "freeing from the middle": ["INVALID_VALUE", ({ driver }) => driver.memFree(driver.memAlloc(64) + 4n)],
  "freeing device memory as pinned": [
    "INVALID_VALUE",
    ({ driver }) => driver.memFreeHost(driver.memAlloc(64)),
  ],
  "freeing plain memory in a stream's order": [
    "SUCCESS",
    (t) => t.driver.memFreeAsync(t.driver.memAlloc(64), t.stream()),
  ],
  "freeing managed memory in a stream's order": [
    "NOT_SUPPORTED",
    (t) => t.driver.memFreeAsync(t.driver.memAllocManaged(64, 1), t.stream()),
  ],
  "the range of an unknown address": ["NOT_FOUND", ({ driver }) => driver.memGetAddressRange(4096n)],
  "the attribute of an unknown address": [
    "INVALID_VALUE",
    ({ driver }) => driver.pointerGetAttribute(driver.CUpointer_attribute.MEMORY_TYPE, 4096n),
  ],
  "a copy past the end": [
    "INVALID_VALUE",
    ({ driver }) => driver.memcpyHtoD(driver.memAlloc(64), new Uint8Array(65), 65),
  ],
  "a misaligned fill": ["INVALID_VALUE", ({ driver }) => driver.memsetD32(driver.memAlloc(64) + 2n, 0, 1)],
  "advice for device memory": [
    "INVALID_VALUE",
    ({ driver }) => driver.memAdvise(driver.memAlloc(64), 64, driver.CUmem_advise.SET_READ_MOSTLY, DEVICE),
  ],
  "destroying the default pool": [
    "INVALID_VALUE",
    ({ driver }) => driver.memPoolDestroy(driver.deviceGetDefaultMemPool(0)),
  ],
  "the time of an event that was never recorded": [
    "INVALID_HANDLE",
    (t) => t.driver.eventElapsedTime(t.driver.eventCreate(0), t.record(null)),
  ],
  "malformed PTX": [
    "INVALID_PTX",
    ({ driver }) => driver.moduleLoadData(".version 8.0\n.target sm_75\n.address_size 64\n.entry {"),
  ],
  "PTX from the future": [
    "UNSUPPORTED_PTX_VERSION",
    ({ driver }) => driver.moduleLoadData(".version 9.9\n.target sm_75\n.address_size 64\n"),
  ],
  "a kernel that is not there": ["NOT_FOUND", (t) => t.kernel("absent")],
  "a parameter that is not there": ["INVALID_VALUE", (t) => t.driver.funcGetParamInfo(t.kernel("store"), 2)],
  "an empty grid": [
    "INVALID_VALUE",
    (t) => t.driver.launchKernel(t.kernel("count"), 0, 1, 1, 1, 1, 1, 0, null, [0n]),
  ],
  "a block past the launch bounds": [
    "INVALID_VALUE",
    (t) => t.driver.launchKernel(t.kernel("tile"), 1, 1, 1, 65, 1, 1, 0, null, [0n]),
  ],
  "shared memory that needs an opt-in": [
    "INVALID_VALUE",
    (t) => t.driver.launchKernel(t.kernel("tile"), 1, 1, 1, 1, 1, 1, 48 * 1024, null, [0n]),
  ],
  "too many bytes of arguments": [
    "LAUNCH_OUT_OF_RESOURCES",
    (t) => t.driver.launchKernel(t.kernel("greet"), 1, 1, 1, 1, 1, 1, 0, null, new Int32Array(8)),
  ],
  "capturing the null stream": [
    "STREAM_CAPTURE_UNSUPPORTED",
    ({ driver }) => driver.streamBeginCapture(null, GLOBAL),
  ],
  "ending a capture that never began": ["ILLEGAL_STATE", (t) => t.driver.streamEndCapture(t.stream())],
  "cloning a graph that allocates": ["NOT_SUPPORTED", (t) => t.driver.graphClone(allocatingGraph(t).graph)],
  "launching a graph again before its memory is freed": [
    "INVALID_VALUE",
    (t) => {
      const executable = t.driver.graphInstantiate(allocatingGraph(t).graph, 0);
      t.driver.graphLaunch(executable, null);
      t.driver.graphLaunch(executable, null);
    },
  ],
};

const SPOILED = ["STREAM_CAPTURE_UNSUPPORTED", "STREAM_CAPTURE_INVALIDATED"];
const FINE = ["SUCCESS", "SUCCESS"];

const answers: Record<string, [unknown, (tools: Tools) => unknown]> = {
  "waiting for a capturing stream": [SPOILED, (t) => captured(t, t.driver.streamSynchronize)],
  "allocating during a capture": [SPOILED, (t) => captured(t, () => t.driver.memAlloc(64))],
  "allocating during a relaxed capture": [FINE, (t) => captured(t, () => t.driver.memAlloc(64), RELAXED)],
  "polling another stream during a capture": [
    SPOILED,
    (t) => captured(t, () => t.driver.streamQuery(t.stream())),
  ],
  "polling another event during a capture": [
    SPOILED,
    (t) => captured(t, () => t.driver.eventQuery(t.record(t.stream()))),
  ],
  "allocating on another stream during a capture": [
    SPOILED,
    (t) => captured(t, () => t.driver.memAllocAsync(64, t.stream())),
  ],
  "freeing on another stream during a capture": [
    SPOILED,
    (t) => {
      const side = t.stream();
      const address = t.driver.memAllocAsync(64, side);
      return captured(t, () => t.driver.memFreeAsync(address, side));
    },
  ],
  "synchronizing the context during a relaxed capture": [
    SPOILED,
    (t) => captured(t, t.driver.ctxSynchronize, RELAXED),
  ],
  "polling a captured event": [
    ["CAPTURED_EVENT", "STREAM_CAPTURE_INVALIDATED"],
    (t) => captured(t, (origin) => t.driver.eventQuery(t.record(origin)), RELAXED),
  ],
  "a capture that waits for outside work": [
    ["STREAM_CAPTURE_ISOLATION", "STREAM_CAPTURE_INVALIDATED"],
    (t) => captured(t, (origin) => t.follow(origin, t.stream())),
  ],
  "a fork that is not joined": [
    ["SUCCESS", "STREAM_CAPTURE_UNJOINED"],
    (t) =>
      captured(t, (origin) => {
        const side = t.stream();
        t.follow(side, origin);
        t.driver.memsetD8Async(t.driver.memAllocAsync(4, side), 0, 4, side);
      }),
  ],
  "launching a graph during a capture": [
    SPOILED,
    (t) => {
      const graph = t.driver.graphCreate(0);
      t.driver.graphAddEmptyNode(graph, []);
      const executable = t.driver.graphInstantiate(graph, 0);
      return captured(t, (origin) => t.driver.graphLaunch(executable, origin));
    },
  ],
  "prefetching during a capture": [
    SPOILED,
    (t) => {
      const managed = t.driver.memAllocManaged(64, 1);
      return captured(t, (origin) => t.driver.memPrefetchAsync(managed, 64, DEVICE, 0, origin));
    },
  ],
  "a batch of copies during a capture": [
    ["STREAM_CAPTURE_UNSUPPORTED", "SUCCESS"],
    (t) => {
      const [to, from] = [t.upload([0]), t.upload([1])];
      return captured(t, (origin) =>
        t.driver.memcpyBatchAsync([to], [from], [4], [{ srcAccessOrder: 1 }], [0], origin),
      );
    },
  ],
  "an update with another shape": [
    ["CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE", BINDINGS[13].CUgraphExecUpdateResult.ERROR_TOPOLOGY_CHANGED],
    ({ driver }) => {
      const graph = driver.graphCreate(0);
      const first = driver.graphAddEmptyNode(graph, []);
      const executable = driver.graphInstantiate(graph, 0);
      driver.graphAddEmptyNode(graph, [first]);
      try {
        return driver.graphExecUpdate(executable, graph);
      } catch (error) {
        return [error.code, error.details.resultInfo.result];
      }
    },
  ],
  "a kernel's parameters and attributes": [
    [{ paramOffset: 8, paramSize: 4 }, 64, 1024, 47 * 1024],
    ({ driver, kernel }) => [
      driver.funcGetParamInfo(kernel("store"), 1),
      ...["MAX_THREADS_PER_BLOCK", "SHARED_SIZE_BYTES", "MAX_DYNAMIC_SHARED_SIZE_BYTES"].map((name) =>
        driver.funcGetAttribute(driver.CUfunction_attribute[name], kernel("tile")),
      ),
    ],
  ],
  "the kinds of memory": [
    [
      [2, false],
      [1, false],
      [2, true],
      [0, false],
    ],
    ({ driver }) => {
      const { MEMORY_TYPE, IS_MANAGED } = driver.CUpointer_attribute;
      const addresses = [driver.memAlloc(8), driver.memAllocHost(8), driver.memAllocManaged(8, 1), 4096n];
      return addresses.map((address) => driver.pointerGetAttributes([MEMORY_TYPE, IS_MANAGED], address));
    },
  ],
  "advice that covers part of a range": [
    [
      [true, 0],
      [false, -2],
      [true, -2],
    ],
    ({ driver }) => {
      const { READ_MOSTLY, PREFERRED_LOCATION } = driver.CUmem_range_attribute;
      const size = 1 << 22;
      const start = driver.memAllocManaged(3 * size, 1);
      driver.memAdvise(start, 2 * size, driver.CUmem_advise.SET_READ_MOSTLY, DEVICE);
      driver.memAdvise(start, size, driver.CUmem_advise.SET_PREFERRED_LOCATION, DEVICE);
      return [1, 3, 2].map((count) =>
        driver.memRangeGetAttributes([READ_MOSTLY, PREFERRED_LOCATION], start, count * size),
      );
    },
  ],
  "a pool's use, as calls are made": [
    [1n << 20n, 0n, 1n << 20n],
    ({ driver, stream }) => {
      const { USED_MEM_CURRENT, USED_MEM_HIGH } = driver.CUmemPool_attribute;
      const pool = driver.memPoolCreate({ allocType: 1, location: DEVICE, maxSize: 1 << 26 });
      const on = stream();
      const address = driver.memAllocFromPoolAsync(1 << 20, pool, on);
      const during = driver.memPoolGetAttribute(pool, USED_MEM_CURRENT);
      driver.memFreeAsync(address, on);
      return [
        during,
        driver.memPoolGetAttribute(pool, USED_MEM_CURRENT),
        driver.memPoolGetAttribute(pool, USED_MEM_HIGH),
      ];
    },
  ],
  "a copy of a box between pitched volumes": [
    // From (1, 1, 1) of a 4×3×3 volume that holds its own indices, to (1, 1, 0) of a 3×3×2 one.
    [0, 0, 0, 0, 17, 18, 0, 21, 22, 0, 0, 0, 0, 29, 30, 0, 33, 34],
    ({ driver, upload, read }) => {
      const to = upload(Array(18).fill(0));
      const srcHost = Int32Array.from({ length: 36 }, (_, index) => index);
      driver.memcpy3D({
        ...{ srcMemoryType: 1, srcHost, srcXInBytes: 4, srcY: 1, srcZ: 1, srcPitch: 16, srcHeight: 3 },
        ...{ dstMemoryType: 2, dstDevice: to, dstXInBytes: 4, dstY: 1, dstPitch: 12, dstHeight: 3 },
        ...{ WidthInBytes: 8, Height: 2, Depth: 2 },
      });
      return read(to, 18);
    },
  ],
  "a fill of rows": [
    [0x70007, 0x70007, 0, 0x70007, 0x70007, 0],
    ({ driver, upload, read }) => {
      const to = upload(Array(6).fill(0));
      driver.memsetD2D16(to, 12, 7, 4, 2);
      return read(to, 6);
    },
  ],
  "a batch of copies": [
    [3, 1, 2],
    ({ driver, upload, read, stream }) => {
      const [to, from] = [upload([0, 0, 0]), upload([1, 2, 3])];
      driver.memcpyBatchAsync(
        [to, to + 4n],
        [from + 8n, from],
        [4, 8],
        [{ srcAccessOrder: 1 }],
        [0],
        stream(),
      );
      return read(to, 3);
    },
  ],
};

function agree(tools: () => Tools): void {
  test.each(Object.entries(refusals))("%s", (_, [outcome, action]) => {
    const given = tools();
    expect(outcomeOf(() => action(given))).toBe(outcome);
  });
  test.each(Object.entries(answers))("%s", (_, [answer, ask]) => {
    expect(ask(tools())).toEqual(answer);
  });
}

describe("the emulated driver", () => agree(start));
describeWith(gpu, "the real driver", () => agree(() => toolsFor(BINDINGS[13])));
