// Kernels as people write them raise no alarm on the emulator. Their twins, which lack what `right` guards, do.
import { configure, Device, pointer } from "@cuda-node/core";
import { reset } from "@cuda-node/emulator";
import { kernel } from "@cuda-node/kernels";
import { describe, expect, test } from "vitest";

configure({ emulate: 1 });

// Each runs as 4 blocks of 64 threads, on 200 numbers.
const bodiesFor = (right) => ({
  "a tree of sums"(t, x, out) {
    const s = t.shared("f32", 64);
    const me = t.threadIdx.x;
    s[me] = t.index.x < x.length ? x[t.index.x] : 0;
    t.syncThreads();
    for (let half = 32; half > 0; half >>= 1) {
      if (me < half) s[me] += s[me + half];
      if (right) t.syncThreads();
    }
    if (me === 0) out[t.blockIdx.x] = s[0];
  },
  "the sums of warps"(t, x, out) {
    const sums = t.shared("f32", 32);
    let sum = x[t.threadIdx.x];
    for (let by = 16; by > 0; by >>= 1) sum += t.shuffleDown(sum, by);
    if (t.lane === 0 && (right || t.warp === 0)) sums[t.warp] = sum;
    t.syncThreads();
    sum = sums[t.lane];
    for (let by = t.blockDim.x >> 6; by > 0; by >>= 1) sum += t.shuffleDown(sum, by);
    if (t.threadIdx.x === 0) t.atomicAdd(out, 0, sum);
  },
  "reductions and scans in a loop"(t, x, out) {
    for (let round = 0; round < x.length / 50; round++) {
      const value = x[t.threadIdx.x + round];
      const total = t.reduce(value, (a, b) => Math.max(a, b)) + t.scan(value) + t.count(value > 500);
      out[right ? t.index.x : t.threadIdx.x] += total;
    }
  },
  "a reduction after some threads have returned"(t, x, out) {
    if (t.index.x >= x.length) return;
    const total = t.reduce(x[t.index.x]) + t.scan(x[t.index.x], (a, b) => a + b, 0);
    if (t.threadIdx.x === 0) out[right ? t.blockIdx.x : 0] = total;
  },
  "a carry from the last thread"(t, x, out) {
    const carry = t.shared("f32", 1);
    for (let start = 0; start < x.length; start += 64) {
      const i = start + t.threadIdx.x;
      const total = (i < x.length ? x[i] : 0) + (start > 0 ? carry[0] : 0);
      if (i < x.length) out[256 * t.blockIdx.x + i] = total;
      if (right) t.syncThreads();
      if (t.threadIdx.x === 63) carry[0] = total;
      t.syncThreads();
    }
  },
  "a scale that only later blocks have"(t, x, out) {
    const scale = t.shared("f32", 1);
    if (t.threadIdx.x === 0 && t.blockIdx.x > (right ? 0 : 1)) scale[0] = x[t.blockIdx.x];
    t.syncThreads();
    let sum = 0;
    for (let i = 0; i < x.length; i++) if (t.blockIdx.x > 0 && x[i] > 500) sum += x[i] / scale[0];
    out[t.index.x] = sum;
  },
  "a value that one thread keeps"(t, x, out) {
    const own = t.shared("f32", 1);
    if (t.threadIdx.x === 5) own[0] = x[t.index.x];
    let sum = 0;
    for (let i = 0; i < x.length; i++) if (t.threadIdx.x === (right ? 5 : 4)) sum += x[i] / own[0];
    out[t.index.x] = sum;
  },
  "a product with idle rows"(t, x, out) {
    const left = t.shared("f32", [8, 8]);
    const [row, column, rows] = [t.threadIdx.x >> 3, t.threadIdx.x & 7, x.length / 40];
    let sum = 0;
    for (let start = 0; start < 24; start += 8) {
      if (row < rows) left.set(row, column, x[row * 24 + start + column]);
      t.syncThreads();
      for (let k = 0; k < 8; k++) sum += left.get(row, k) * x[(start + k) * 8 + column];
      if (right) t.syncThreads();
    }
    if (row < rows) out[t.index.x] = sum;
  },
  "a stencil with a halo"(t, x, out) {
    const s = t.shared("f32", 66);
    const [me, i] = [t.threadIdx.x, t.index.x];
    if (i < x.length) s[me + 1] = x[i];
    if (right && me === 0 && i > 0) s[0] = x[i - 1];
    if (me === 63 && i + 1 < x.length) s[65] = x[i + 1];
    t.syncThreads();
    const [before, after] = [s[me], s[me + 2]];
    if (i < x.length) out[i] = (i > 0 ? before : 0) + s[me + 1] + (i + 1 < x.length ? after : 0);
  },
  "a histogram"(t, x, out) {
    const bins = t.shared("i32", 16);
    if (right && t.threadIdx.x < 16) bins[t.threadIdx.x] = 0;
    t.syncThreads();
    if (t.index.x < x.length) t.atomicAdd(bins, x[t.index.x] & 15, 1);
    t.syncThreads();
    if (t.threadIdx.x < 16) t.atomicMax(out, t.threadIdx.x, bins[t.threadIdx.x]);
  },
  "the last block"(t, x, out) {
    if (t.threadIdx.x > 0) return;
    out[1 + t.blockIdx.x] = x[t.blockIdx.x];
    if (right) t.fence();
    if (t.atomicAdd(out, 0, 1) === t.gridDim.x - 1) out[9] = out[1] + out[2] + out[3] + out[4];
  },
  "a flag that many set"(t, x, out) {
    if (t.index.x < x.length && x[t.index.x] > 500) out[0] = right ? 1 : t.index.x;
  },
});

const NAMES = Object.keys(bodiesFor(true));

describe.for([8, 10])("on a device of compute capability %i", (major) => {
  async function faultOf(name, right) {
    reset({ devices: [{ computeCapability: { major, minor: 0 } }] });
    const gpu = Device.get();
    const signature = [pointer("f32", { const: true }), pointer("f32")];
    const ready = await kernel(signature, bodiesFor(right)[name], {
      name: "k",
      uses: () => ({ right }),
    }).load(gpu);
    const x = gpu.from(Float32Array.from({ length: 200 }, (_, at) => ((at + 1) * 7919) % 1009));
    ready.launch({ grid: 4, block: 64 }, x, gpu.zeros("f32", 1024));
    return gpu.synchronize().catch((error) => error.message);
  }

  test.for(NAMES)("%s raises no alarm, and its twin does at a line of this file", async (name) => {
    expect(await faultOf(name, true)).toBeUndefined();
    expect(await faultOf(name, false)).toMatch(/races\.test\.ts:\d+.*(data race|never written)/);
  });
});
