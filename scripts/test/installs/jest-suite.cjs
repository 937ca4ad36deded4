// What a user's Jest tests do. Jest runs each file in a realm of its own, apart from Node's modules.
const { readFileSync } = require("node:fs");
const { readFile } = require("node:fs/promises");
const { Readable } = require("node:stream");
const { pathToFileURL } = require("node:url");

const SOURCE = "__global__ void twice(float* x, int n) { if (threadIdx.x < n) x[threadIdx.x] *= 2; }";

module.exports = (
  { CompileError, compile, CudaError, Device, link, pointer },
  { reset },
  nvrtc,
  np,
  { kernel },
  { profile },
) => {
  test("a kernel's result is an array of this realm", async () => {
    const gpu = Device.get();
    const x = gpu.from(new Float32Array([1, 2, 3]));
    (await gpu.compile(SOURCE)).kernels.twice.launch({ threads: 3 }, x, 3);
    expect(await x.read()).toStrictEqual(new Float32Array([2, 4, 6]));
  });

  test("pinned memory is one too", async () => {
    const pinned = Device.get().allocPinned("i32", 2);
    await pinned.ready();
    pinned.array.set([5, 6]);
    expect(pinned.array).toStrictEqual(new Int32Array([5, 6]));
    pinned.close();
  });

  test("arrays, streams and URLs from Node's realm are taken", async () => {
    const gpu = Device.get();
    const floats = structuredClone(new Float32Array([1, 2]));
    expect(await gpu.from(floats).read()).toEqual(new Float32Array([1, 2]));
    const file = readFileSync(__filename);
    const bytes = gpu.alloc("u8", file.length);
    await bytes.upload(Readable.from([file]));
    expect(file.equals(await bytes.read())).toBe(true);
    await expect(compile(pathToFileURL(__filename), { arch: "compute_75" })).rejects.toThrow(CompileError);
  });

  test("a launch takes a configuration from Node's realm", async () => {
    const gpu = Device.get();
    const x = gpu.from(new Float32Array([4]));
    (await gpu.compile(SOURCE)).kernels.twice.launch(structuredClone({ threads: 1 }), x, 1);
    expect(await x.read()).toEqual(new Float32Array([8]));
  });

  test("a promise from Node's realm is known for one", () => {
    expect(() => Device.get().capture(() => readFile(__filename))).toThrow(/synchronous/);
  });

  test("errors are of this realm's classes", async () => {
    const gpu = Device.get();
    expect(() => gpu.alloc("f33", 1)).toThrow(TypeError);
    expect(() => gpu.alloc("u8", 2 ** 50)).toThrow(CudaError);
    const failure = await gpu.compile("not C++").catch((error) => error);
    expect([failure instanceof CompileError, failure instanceof Error]).toEqual([true, true]);
    expect(() => nvrtc.getPTX(0n)).toThrow(Error);
  });

  test("`using` can close a buffer, and work can be timed", async () => {
    const gpu = Device.get();
    const x = gpu.zeros("u8", 1);
    expect(await gpu.stream.time(() => x.fill(1))).toBeGreaterThanOrEqual(0);
    x[Symbol.dispose]();
    expect([typeof Symbol.dispose, x.closed]).toEqual(["symbol", true]);
  });

  test("code is linked", async () => {
    const object = await compile(SOURCE, { arch: "compute_75", output: "ltoir" });
    expect((await link([object], { arch: "sm_75" })).kernels).toMatchObject([{ name: "twice" }]);
  });

  test("arrays come back in this realm's classes, from files and transforms too", async () => {
    const x = np.asarray(structuredClone(new Float32Array([1, 2, 3, 4])));
    const loaded = await np.load(await np.saveBytes({ x }, { format: "npz", compress: true }));
    expect(await loaded.x.mul(2).read()).toStrictEqual(new Float32Array([2, 4, 6, 8]));
    expect(await np.fft.rfft(x).real().toArray()).toStrictEqual([10, -2, -2]);
    expect(() => np.fft.rfft(x, { n: -1 })).toThrow(RangeError);
    expect(await np.asarray(structuredClone([[1], [2]])).toArray()).toStrictEqual([[1], [2]]);
  });

  test("a kernel in JavaScript runs, and is profiled", async () => {
    const root = kernel([pointer("f32")], (t, x) => {
      x[t.index.x] = Math.sqrt(x[t.index.x]);
    });
    const ready = await root.load(Device.get());
    const x = Device.get().from(new Float32Array([9]));
    const trace = await profile(() => ready.launch({ threads: 1 }, x));
    expect(await x.read()).toEqual(new Float32Array([3]));
    expect(trace.work).toMatchObject([{ kind: "kernel", count: 1 }]);
  });

  test("reset reaches core's emulator", () => {
    const before = Device.get();
    reset();
    expect(() => before.zeros("u8", 1)).toThrow(expect.objectContaining({ code: "ERR_DEVICE_RESET" }));
  });

  test("arrays work after a reset", async () => {
    expect(await np.ones(3).sum().item()).toBe(3);
  });
};
