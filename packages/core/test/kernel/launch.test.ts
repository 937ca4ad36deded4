import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { Device, LaunchError } from "../../src/index.ts";
import { holdStream, staysPending } from "../support/device.ts";

const SOURCE = `
  __global__ void shape(unsigned* out) {
    if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z > 0) return;
    out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z; out[3] = blockDim.x; out[4] = blockDim.y; out[5] = blockDim.z;
  }
  __global__ void __launch_bounds__(96) bounded(unsigned* out) { *out = blockDim.x; }
  __global__ void shared(int* out, int last) {
    __shared__ int fixed[1024];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = 1; dynamic[last] = 2;
    __syncthreads();
    *out = fixed[0] + dynamic[last];
  }
  __global__ void get(const int* from, int* to) { *to = *from; }
  __global__ void put(size_t address) { *(int*)address = 7; }
  struct Ref { int* to; };
  __global__ void putThrough(Ref ref) { *ref.to = 7; }`;

let gpu: Device;
let kernels: Awaited<ReturnType<Device["load"]>>["kernels"];

beforeAll(async () => {
  gpu = Device.get();
  ({ kernels } = await gpu.compile(SOURCE));
});

async function shapeOf(config, kernel = kernels.shape) {
  using out = gpu.zeros("u32", 6);
  kernel.launch(config, out);
  return [...(await out.read())];
}

test.each([
  [{ threads: 1 }, [1, 1, 1, 1, 1, 1]],
  [{ threads: 5 }, [1, 1, 1, 32, 1, 1]],
  [{ threads: 100 }, [1, 1, 1, 128, 1, 1]],
  [{ threads: 1025 }, [5, 1, 1, 256, 1, 1]],
  [{ threads: [100, 20] }, [4, 3, 1, 32, 8, 1]],
  [{ threads: [1000, 2] }, [8, 1, 1, 128, 2, 1]],
  [{ threads: [1, 1, 200] }, [1, 1, 4, 1, 1, 64]],
  [{ threads: [10, 9, 3], block: [4, 3] }, [3, 3, 3, 4, 3, 1]],
  [{ grid: [2, 3], block: 7, stream: undefined, cluster: undefined }, [2, 3, 1, 7, 1, 1]],
  [{ grid: 2, block: 3, priority: -1 }, [2, 1, 1, 3, 1, 1]],
  [{ threads: 0 }, [0, 0, 0, 0, 0, 0]],
  [{ grid: [4, 0], block: 1 }, [0, 0, 0, 0, 0, 0]],
])("%j runs as %j", async (config, expected) => {
  expect(await shapeOf(config)).toEqual(expected);
});

test("a configuration that is used again is read again", async () => {
  const config = { grid: [2], block: 3 };
  await shapeOf(config);
  config.grid[0] = 5;
  expect((await shapeOf(config))[0]).toBe(5);
  for (let i = 0; i < 2; i++)
    expect(() => kernels.shape.launch({ grid: 1, block: 2000 }, null)).toThrow(LaunchError);
});

test("frozen lists give their own sizes, however they alternate", async () => {
  const [wide, tall] = [Object.freeze([3, 2]), Object.freeze([2, 3])];
  for (const grid of [wide, wide, tall, wide])
    expect((await shapeOf({ grid, block: 1 })).slice(0, 2)).toEqual(grid);
});

test("a repeated launch takes a bare address, and still refuses a bad one", async () => {
  using from = gpu.from(Int32Array.of(5, 6, 7));
  using to = gpu.zeros("i32", 1);
  const get = (address) => kernels.get.launch({ threads: 1 }, address, to);
  for (const i of [0, 1, 2]) {
    get(from.address + BigInt(4 * i));
    expect([...(await to.read())]).toEqual([5 + i]);
  }
  expect(() => get(from.address + 2n)).toThrow("a multiple of 4");
  for (const address of [-4n, 2n ** 64n]) expect(() => get(address)).toThrow("a 64-bit address");
});

test("a repeated launch runs whatever context other code has left current", async () => {
  const { driver } = gpu.context;
  using out = gpu.zeros("u32", 1);
  for (const [index, context] of [null, ...Device.list().map((each) => each.contextHandle)].entries()) {
    kernels.bounded.launch({ grid: 1, block: 90 }, out);
    driver.ctxSetCurrent(context);
    kernels.bounded.launch({ grid: 1, block: index + 1 }, out);
    if (context) expect(driver.ctxGetCurrent()).toBe(context);
    expect((await out.read())[0]).toBe(index + 1);
  }
});

test("the chosen block respects the kernel's bounds", async () => {
  expect((await shapeOf({ threads: 1000 }, kernels.bounded))[0]).toBe(64);
});

test.each([
  [undefined, "shape needs { threads } or { grid, block } first, got undefined."],
  [256, "first, got 256."],
  [{}, "shape needs { threads } or { grid, block }, got {  }."],
  [{ grid: 1 }, "got { grid }."],
  [{ threads: 1, grid: 1, block: 1 }, "got { threads, grid, block }."],
  [{ thread: 1 }, 'shape: unknown option "thread". Did you mean "threads"?'],
  [{ threads: 1.5 }, "shape: threads needs an integer of at least 0, got 1.5."],
  [{ threads: [1, 2, 3, 4] }, "an array of one to three"],
  [{ threads: 1, block: 0 }, "block needs an integer of at least 1"],
  [{ threads: 1, sharedMemory: -1 }, "sharedMemory needs"],
  [{ threads: 1, stream: 0 }, "stream needs a Stream"],
  [{ threads: 1, cooperative: 1 }, "true or false"],
  [{ threads: 1, writes: [1] }, "writes[0] needs a buffer"],
])("the configuration %j is misuse", (config, message) => {
  expect(() => kernels.shape.launch(config, null)).toThrow(message);
});

test.each([
  ["shape", { grid: 1, block: [64, 32] }, "a block of 64×32 has 2048 threads; this device allows 1024."],
  [
    "bounded",
    { grid: 1, block: 128 },
    "a block has 128 threads; this kernel allows 96 (by its __launch_bounds__).",
  ],
  ["shape", { grid: 1, block: [1, 1, 65] }, "the block has 65 threads in z; this device allows 64."],
  ["shape", { grid: [1, 65536], block: 1 }, "the grid has 65536 blocks in y; this device allows 65535."],
  [
    "shape",
    { threads: 2 ** 32 + 1, block: 1 },
    "the grid has 4294967297 blocks in x; this device allows 2147483647.",
  ],
])("%s with %j breaks a limit", (name, config, message) => {
  expect(() => kernels[name].launch(config, null)).toThrow(new LaunchError(name, message));
});

test("large shared memory is opted in to, and static memory counts toward the limit", async () => {
  const { shared } = kernels;
  const { staticSharedMemory, maxDynamicSharedMemory: most } = shared.attributes;
  expect(staticSharedMemory).toBe(4096);
  for (const sharedMemory of [48 * 1024, most, 4]) {
    using out = gpu.zeros("i32", 1);
    shared.launch({ threads: 1, sharedMemory }, out, sharedMemory / 4 - 1);
    expect((await out.read())[0]).toBe(3);
  }
  expect(() => shared.launch({ threads: 1, sharedMemory: most + 1 }, null, 0)).toThrow(
    `a block needs ${most + 4097} bytes of shared memory (${most + 1} dynamic and 4096 static); this device allows ${most + 4096}.`,
  );
});

test("occupancy falls as blocks take more shared memory", () => {
  const { occupancy, attributes } = kernels.shared;
  const blocks = (sharedMemory) => occupancy.blocksPerMultiprocessor({ block: 128, sharedMemory });
  expect(blocks(0)).toBeGreaterThan(4);
  expect([blocks(attributes.maxDynamicSharedMemory), blocks(2 ** 20)]).toEqual([1, 0]);
  const room = occupancy.availableSharedMemory({ block: 128, blocks: 2 });
  expect([blocks(room), blocks(room + 1)]).toEqual([2, 1]);
  expect(kernels.bounded.occupancy.bestBlock().block).toBeLessThanOrEqual(96);
  const { block } = occupancy.bestBlock({ sharedMemory: (threads) => threads * 1024 });
  expect(block).toBeGreaterThan(0);
  expect(block * 1024).toBeLessThanOrEqual(attributes.maxDynamicSharedMemory);
});

test("attributes and parameters describe the kernel", () => {
  expect(kernels.bounded.attributes).toMatchObject({
    maxThreadsPerBlock: 96,
    requiredCluster: null,
    sharedMemoryCarveout: null,
  });
  kernels.bounded.setSharedMemoryCarveout(50);
  expect(kernels.bounded.attributes.sharedMemoryCarveout).toBe(50);
  expect(kernels.shared.parameters).toEqual([
    { type: "int*", offset: 0, size: 8 },
    { type: "int", offset: 8, size: 4 },
  ]);
});

describe("order between streams", () => {
  test.each([
    ["a pointer", (x, stream, seven) => kernels.get.launch({ threads: 1, stream }, seven, x)],
    ["a struct", (x, stream) => kernels.putThrough.launch({ threads: 1, stream }, { to: x })],
    ["`writes`", (x, stream) => kernels.put.launch({ threads: 1, stream, writes: [x] }, x.address)],
  ])("a read waits for a write through %s", async (_, write) => {
    using stream = gpu.createStream();
    using x = gpu.zeros("i32", 1);
    using seven = gpu.from(Int32Array.of(7));
    await x.read();
    const release = await holdStream(stream);
    write(x, stream, seven);
    const reading = x.read();
    expect(await staysPending(reading)).toBe(true);
    release();
    expect((await reading)[0]).toBe(7);
  });

  test("a repeated launch waits for what another stream has since been given to read", async () => {
    using stream = gpu.createStream();
    using x = gpu.from(Int32Array.of(1));
    using seen = gpu.zeros("i32", 1);
    kernels.get.launch({ threads: 1 }, x, x);
    const release = await holdStream(stream);
    kernels.get.launch({ threads: 1, stream }, x, seen);
    kernels.putThrough.launch({ threads: 1 }, { to: x });
    expect(await staysPending(gpu.stream.synchronize())).toBe(true);
    release();
    expect([(await seen.read())[0], (await x.read())[0]]).toEqual([1, 7]);
  });

  test("kernels that only read a buffer do not wait for each other", async () => {
    using stream = gpu.createStream();
    using from = gpu.from(Int32Array.of(7));
    using held = gpu.zeros("i32", 1);
    using free = gpu.zeros("i32", 1);
    await free.read();
    await holdStream(stream);
    kernels.get.launch({ threads: 1, stream }, from, held);
    kernels.get.launch({ threads: 1 }, from, free);
    expect((await free.read())[0]).toBe(7);
  });
});

describeWith(realGpu, "launches that need compute capability 9", () => {
  let special: typeof kernels;

  beforeAll(async () => {
    ({ kernels: special } = await gpu.compile(`#include <cooperative_groups.h>
      namespace cg = cooperative_groups;
      __global__ void clustered(unsigned* out) { out[0] = cg::this_cluster().num_blocks(); out[1] = gridDim.x; }
      __global__ void __cluster_dims__(4) fixed(unsigned* out) { out[0] = cg::this_cluster().num_blocks(); out[1] = gridDim.x; }
      __global__ void together(unsigned* out) {
        atomicAdd(out, 1);
        cg::this_grid().sync();
        if (blockIdx.x == 0) out[1] = out[0];
      }
      __global__ void dependent(unsigned* out) { asm volatile("griddepcontrol.wait;" ::: "memory"); out[0] += 1; }
      __global__ void hungry(double* x) {
        double v[60];
        for (int i = 0; i < 60; i++) v[i] = ((volatile double*)x)[i];
        __syncthreads();
        for (int i = 0; i < 60; i++) ((volatile double*)x)[i] = v[59 - i];
      }`));
  });

  test("clusters form, and `threads` rounds up to whole ones", async () => {
    const run = async (config, kernel = special.clustered) => (await shapeOf(config, kernel)).slice(0, 2);
    expect(await run({ grid: 8, block: 32, cluster: 2, clusterScheduling: "spread" })).toEqual([2, 8]);
    expect(await run({ threads: 33, block: 32, cluster: 16 })).toEqual([16, 16]);
    expect(await run({ threads: 160, block: 32 }, special.fixed)).toEqual([4, 8]);
    expect(special.fixed.attributes.requiredCluster).toEqual([4, 1, 1]);
    expect(special.clustered.occupancy.maxClusterSize({ grid: 64, block: 32 })).toBe(16);
    expect(
      special.clustered.occupancy.maxActiveClusters({ grid: 64, block: 32, cluster: 2 }),
    ).toBeGreaterThan(8);
  });

  test.each([
    [
      "clustered",
      { grid: 7, block: 1, cluster: 2 },
      "a grid of 7 blocks is not a whole number of clusters of 2.",
    ],
    ["clustered", { grid: 32, block: 1, cluster: 32 }, "a cluster has 32 blocks; this device allows 16"],
    ["fixed", { grid: 8, block: 1, cluster: 2 }, "the cluster is 2; this kernel's __cluster_dims__ are 4."],
    [
      "together",
      { grid: 1e6, block: 1024, cooperative: true },
      /has 1000000 blocks; this device runs \d+ at once/,
    ],
    ["hungry", { grid: 1, block: 1024 }, /1024 threads; this kernel allows \d+ \(it uses \d+ registers\)/],
  ])("%s with %j breaks a limit", (name, config, message) => {
    expect(() => special[name].launch(config, null)).toThrow(message);
  });

  test("a cooperative grid synchronises", async () => {
    const { grid, block } = special.together.occupancy.bestBlock();
    expect((await shapeOf({ grid, block, cooperative: true }, special.together))[1]).toBe(grid * block);
  });

  test("programmatic serialisation keeps a dependent kernel's results", async () => {
    using out = gpu.zeros("u32", 1);
    for (let i = 0; i < 100; i++)
      special.dependent.launch({ threads: 1, programmaticSerialization: true }, out);
    expect((await out.read())[0]).toBe(100);
  });
});
