import { setTimeout as sleep } from "node:timers/promises";
import { describeWith, gpu as realGpu } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { Device, StridedView } from "../../src/index.ts";
import { DATA_TYPES } from "../../src/texture/tensor-map.ts";
import { holdStream, staysPending } from "../support/device.ts";
import { counting, kernelsOf } from "./support.ts";

const gpu = Device.get();
const hopper = {
  name: "tensor maps",
  required: false,
  present: realGpu.present && gpu.attribute("TENSOR_MAP_ACCESS_SUPPORTED") === 1,
};
const ONE = { grid: 1, block: 1 };

const viewOf = (shape, type = "i32") =>
  new StridedView(gpu.from(counting(type === "c64" ? [...shape, 2] : shape), { type }), shape);

/** The first `length` elements of shared memory after loading the tile at `corner`, which lists x first. */
async function tile(view, options, corner, length, stream) {
  const { load } = await kernelsOf("tiles.cu");
  using map = gpu.createTensorMap(view, options);
  using out = gpu.alloc(view.type, length, { stream });
  load.launch({ ...ONE, stream }, map, corner.length, [...corner, 0, 0, 0].slice(0, 4), out.byteLength, out);
  return [...(await out.read({ stream }))];
}

describeWith([realGpu, hopper], "tensor maps", () => {
  test.each([
    [[16], { box: [4] }, [8], [8, 9, 10, 11]],
    [[4, 8], { box: [2, 4] }, [4, 1], [12, 13, 14, 15, 20, 21, 22, 23]],
    [[3, 2, 8], { box: [2, 1, 4], l2Promotion: 128 }, [0, 1, 1], [24, 25, 26, 27, 40, 41, 42, 43]],
    [[4, 8], { box: [4, 4], elementStrides: [2, 1] }, [0, 0], [0, 1, 2, 3, 16, 17, 18, 19]],
    [[4, 8], { box: [2, 4] }, [4, 3], [28, 29, 30, 31, 0, 0, 0, 0]],
  ])("a tile of %j with %j is loaded from %j", async (shape, options, corner, expected) => {
    expect(await tile(viewOf(shape), options, corner, expected.length)).toEqual(expected);
  });

  test.each(Object.keys(DATA_TYPES).filter((type) => type !== "bool"))("a tile of %s", async (type) => {
    const view = viewOf([2, 32], type);
    const expected = await view.slice([1, 2], [16, 32]).read();
    expect(await tile(view, { box: [1, 16] }, [16, 1], 16)).toEqual([...expected]);
  });

  test("replaceAddress moves later launches to another view, and leaves queued ones and graphs theirs", async () => {
    const { load } = await kernelsOf("tiles.cu");
    const [first, both] = [viewOf([16]), viewOf([32])];
    using map = gpu.createTensorMap(first, { box: [4] });
    const outs = [0, 1, 2].map(() => gpu.alloc("i32", 4));
    const loadInto = (out) => load.launch(ONE, map, 1, [4, 0, 0, 0], 16, out);
    using graph = gpu.capture(() => loadInto(outs[0]));
    const release = await holdStream(gpu.stream);
    loadInto(outs[1]);
    expect(() => map.replaceAddress(both)).toThrow("a view of i32 with the shape");
    map.replaceAddress(both.slice([16, 32]));
    for (const view of [first, both]) view.buffer.close();
    loadInto(outs[2]);
    graph.launch();
    release();
    expect(await Promise.all(outs.map(async (out) => (await out.read())[0]))).toEqual([4, 4, 20]);
  });

  test("a slice has its own corner and edges", async () => {
    const view = viewOf([4, 16], "f32").slice([1, 3], [4, 6]);
    const expected = [20, 21, Number.NaN, Number.NaN];
    expect(await tile(view, { box: [1, 4], outOfBounds: "nan" }, [0, 0], 4)).toEqual(expected);
  });

  test.each([32, 64, 128])("a swizzle of %d shuffles each 128 bytes by their index", async (swizzle) => {
    const shape = [1024 / swizzle, swizzle / 4];
    const expected = [...counting(shape)].map((index) => index ^ (((index >> 5) % (swizzle / 16)) << 2));
    expect(await tile(viewOf(shape), { box: shape, swizzle }, [0, 0], 256)).toEqual(expected);
  });

  test.each([
    [[3, 2, 8, 4], { box: [2, 1, 4, 4], interleave: 16 }, [2, 1, 1]],
    [[2, 2, 3, 8, 4], { box: [1, 1, 2, 4, 4], interleave: 16 }, [4, 1, 1, 1]],
    [[2, 2, 8, 8], { box: [1, 1, 4, 8], interleave: 32, swizzle: 32 }, [1, 1, 1]],
  ])("a tile of %j with %j is loaded from %j", async (shape, options, corner) => {
    const view = viewOf(shape);
    const ranges = corner.toReversed().map((start, axis) => [start, start + options.box[axis]]);
    const expected = [...(await view.slice(...ranges).read())];
    expect(await tile(view, options, corner, expected.length)).toEqual(expected);
  });

  test("an interleaved tile ends where the view does", async () => {
    const view = viewOf([1, 1, 8, 4]).slice([0, 1], [0, 1], [0, 3]);
    const expected = [...counting([12]), 0, 0, 0, 0];
    expect(await tile(view, { box: [1, 1, 4, 4], interleave: 16 }, [0, 0, 0], 16)).toEqual(expected);
  });

  test("tf32 rounds what it loads", async () => {
    const view = new StridedView(gpu.from(Float32Array.of(1 + 2 ** -20, 2, 3, 4)), [4]);
    expect(await tile(view, { box: [4], format: "tf32" }, [0], 4)).toEqual([1, 2, 3, 4]);
  });

  test("a map inside a struct stores a tile, and a read on another stream waits for it", async () => {
    const { store } = await kernelsOf("tiles.cu");
    using stream = gpu.createStream();
    const view = viewOf([2, 8]);
    using map = gpu.createTensorMap(view, { box: [2, 4] });
    const release = await holdStream(stream);
    store.launch({ ...ONE, stream }, { x: 4, y: 0, map });
    const result = view.buffer.read();
    expect(await staysPending(result)).toBe(true);
    release();
    expect([...(await result)]).toEqual([0, 1, 2, 3, 100, 101, 102, 103, 8, 9, 10, 11, 104, 105, 106, 107]);
  });

  test("a read-only map holds up writes and not reads", async () => {
    await kernelsOf("tiles.cu");
    using stream = gpu.createStream();
    const view = viewOf([4]);
    const release = await holdStream(stream);
    const loaded = tile(view, { box: [4], readOnly: true }, [0], 4, stream);
    await sleep(10);
    expect([...(await view.buffer.read())]).toEqual([0, 1, 2, 3]);
    view.buffer.fill(7);
    await sleep(20);
    release();
    expect(await loaded).toEqual([0, 1, 2, 3]);
  });

  test("a map is refused for any other parameter, and when it is closed", async () => {
    const { load, store } = await kernelsOf("tiles.cu");
    const map = gpu.createTensorMap(viewOf([4]), { box: [4] });
    expect(() => store.launch(ONE, map)).toThrow("needs a value of Target, got a tensor map");
    map.close();
    expect(() => load.launch(ONE, map, 1, [0, 0, 0, 0], 0, null)).toThrow("got a closed one");
  });
});
