import * as cupti from "@cuda-node/bindings-13/cupti";
import { expect, test } from "vitest";
import { CuptiSource } from "../src/sources/cupti.ts";

const SIZE = 256;

/** Whether a profile of these kernels ends by detaching CUPTI. */
function detaches(kernels) {
  const records = new DataView(new ArrayBuffer(SIZE * kernels.length));
  const at = cupti.offsets.CUpti_ActivityKernel9;
  for (const [index, { name, ended }] of kernels.entries()) {
    const set = (offset, value) => records.setUint32(SIZE * index + offset, value, true);
    set(0, cupti.CUpti_ActivityKind.CONCURRENT_KERNEL);
    set(at.correlationId, index);
    set(at.name, name);
    set(at.end, Number(ended));
    set(at.start, 1);
  }
  let hasDetached = false;
  class ActivityCollector {
    finish = () => ({
      records,
      offsets: kernels.map((_, index) => SIZE * index),
      calls: kernels.map(({ thread }, correlationId) => ({ thread, correlationId })),
      dropped: 5,
    });
    timeAt = (_, offset) => (records.getUint32(offset, true) ? 1e12 : Number.NaN);
    textAt = () => "kernel";
    detach = () => (hasDetached = true);
    close() {}
  }
  const source = new CuptiSource((library) => (library === "cupti" ? cupti : { ActivityCollector }));
  source.take(true);
  source.close(true);
  return hasDetached;
}

test.each([
  ["a worker's kernels have ended", [], true],
  ["a worker runs the same kernel again", [{ name: 1, thread: 1, ended: false }], true],
  ["a worker runs a kernel that has never ended", [{ name: 2, thread: 1, ended: false }], false],
  ["this thread has left a kernel running", [{ name: 1, thread: 0, ended: false }], false],
])("CUPTI is detached only if that cannot block for good: %s", (_, last, expected) => {
  expect(detaches([{ name: 1, thread: 1, ended: true }, ...last])).toBe(expected);
});
