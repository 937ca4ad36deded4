import { createRequire } from "node:module";
import { vi } from "vitest";

const bindings = createRequire(import.meta.url)(`@cuda-node/bindings-${process.env.CUDA_NODE_MAJOR}/nccl`);

export const { ncclResult_t: results } = bindings;

/**
 * NCCL as one rank sees it. An all-reduce is a copy; the other calls are only noted. Like the real one, it queues a
 * group's work some time after the group has ended.
 */
export function standInNccl(driver) {
  let queued = [];
  let looksLeft = 0;
  const noted = [
    "reduce",
    "broadcast",
    "allGather",
    "reduceScatter",
    "send",
    "recv",
    "groupStart",
    "commFinalize",
  ];
  const nccl = {
    ...bindings,
    ...Object.fromEntries(noted.map((name) => [name, vi.fn()])),
    status: results.Success,
    getUniqueId: () => ({ internal: Uint8Array.from({ length: 128 }, (_, index) => 2 * index) }),
    getErrorString: () => "it broke",
    getLastError: () => "",
    allReduce: vi.fn((from, to, count, type, _op, _comm, stream) => {
      const bytes = count * (type === bindings.ncclDataType_t.Uint8 ? 1 : 4);
      if (from === to) return;
      const context = driver.ctxGetCurrent();
      queued.push(() => {
        driver.ctxPushCurrent(context);
        driver.memcpyAsync(to, from, bytes, stream);
        driver.ctxPopCurrent();
      });
    }),
    groupEnd: vi.fn(() => {
      looksLeft = 2;
    }),
    commGetAsyncError() {
      if (looksLeft-- > 0) return results.InProgress;
      for (const work of queued) work();
      queued = [];
      return nccl.status;
    },
    promises: {
      commInitRankConfig: vi.fn(async () => 1n),
      commAbort: vi.fn(async () => {}),
      commDestroy: vi.fn(async () => {}),
    },
  };
  return nccl;
}
