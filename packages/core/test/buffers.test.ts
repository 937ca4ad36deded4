import { once } from "node:events";
import { createReadStream, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { inspect } from "node:util";
import { scratchFolder } from "@cuda-node/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { array, Device, decodeFloats, StructArray, struct } from "../src/index.ts";
import {
  collectGarbage,
  commonKernels,
  holdStream,
  pattern,
  sameBytes,
  staysPending,
} from "./support/device.ts";

const gpu = Device.get();
const MIB_WORDS = 1 << 18;
// Each side of every size at which a copy changes its path.
const LENGTHS = [
  0,
  1,
  32,
  33,
  256,
  257,
  4097,
  32769,
  MIB_WORDS / 4,
  MIB_WORDS / 4 + 1,
  MIB_WORDS - 1,
  MIB_WORDS,
  2 * MIB_WORDS - 1,
  2 * MIB_WORDS + 3,
  37 * MIB_WORDS + 5,
];

describe.each(["alloc", "allocPinned", "allocManaged"])("%s", (method) => {
  test.each(LENGTHS)("%i elements come back as they went in, by every route", async (length) => {
    using buffer = gpu[method]("u32", length);
    buffer.write(pattern(length, 1));
    expect(sameBytes(await buffer.read(), pattern(length, 1))).toBe(true);
    await buffer.upload(pattern(length, 2));
    const into = new Uint32Array(length + 2).subarray(1, -1);
    expect(await buffer.read({ into })).toBe(into);
    expect(sameBytes(into, pattern(length, 2))).toBe(true);
    using copy = gpu[method]("u32", length);
    copy.copyFrom(buffer);
    expect(sameBytes(copy.readSync(), into)).toBe(true);
  });

  test.each([16, 3 * MIB_WORDS])(
    "a write of %i elements does not wait for earlier work, and lands after it",
    async (length) => {
      const { add } = await commonKernels();
      using buffer = gpu[method]("u32", length);
      buffer.fill(5);
      const release = await holdStream(gpu.stream);
      add.launch({ threads: 4 }, buffer, 1, 4);
      const before = buffer.read();
      const source = pattern(length);
      buffer.write(source);
      source.fill(0);
      const after = buffer.read();
      expect(await staysPending(after)).toBe(true);
      release();
      expect([...(await before).subarray(2, 6), (await before).at(-1)]).toEqual([6, 6, 5, 5, 5]);
      expect(sameBytes(await after, pattern(length))).toBe(true);
    },
  );

  test("fill repeats elements of any size", async () => {
    const Odd = struct({ a: "u8", b: "u8", c: "u8" });
    for (const [type, value, expected] of [
      ["u8", 7, [7]],
      ["i16", -2, [254, 255]],
      ["f64", 1.5, [0, 0, 0, 0, 0, 0, 0xf8, 0x3f]],
      ["u32x3", [1, 2, 3], [1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]],
      [Odd, { a: 1, b: 2, c: 3 }, [1, 2, 3]],
    ]) {
      using buffer = gpu[method](type, 13);
      buffer.as("u8").fill(9);
      buffer.subarray(1, -1).fill(value);
      const edge = expected.map(() => 9);
      expect([...(await buffer.as("u8").read())]).toEqual([
        ...edge,
        ...Array(11).fill(expected).flat(),
        ...edge,
      ]);
    }
  });
});

test("any typed array is taken at its own offset", async () => {
  const bytes = Uint8Array.from({ length: 16 }, (_, i) => i);
  for (const array of [Buffer.from(bytes.buffer, 3, 4), new Uint8ClampedArray(bytes.buffer, 3, 4)]) {
    using buffer = gpu.from(array);
    expect(await buffer.read()).toEqual(Uint8Array.of(3, 4, 5, 6));
  }
  using shared = gpu.from(new Int32Array(new SharedArrayBuffer(8)).fill(-3));
  expect(await shared.read()).toEqual(Int32Array.of(-3, -3));
});

test("values are converted, and structs read as a StructArray", async () => {
  using halves = gpu.from([1, -2], { type: "f16" });
  expect(await halves.read()).toEqual(Uint16Array.of(0x3c00, 0xc000));
  using points = gpu.from([{ x: 1.5, id: 7 }], { type: struct({ x: "f32", id: "u8" }) });
  const read = await points.read();
  expect(read).toBeInstanceOf(StructArray);
  expect([...read]).toEqual([{ x: 1.5, id: 7 }]);
});

test.each(["f16", "bf16"])(
  "a Buffer given as %s is refused, and both of its meanings can be had",
  async (type) => {
    const bytes = Buffer.from([0, 0x40]);
    using pair = gpu.alloc(`${type}x2`, 1);
    for (const call of [
      () => gpu.from(bytes, { type }),
      () => gpu.from(bytes, { type: `${type}x2` }),
      () => gpu.from([bytes], { type: `${type}x2` }),
      () => gpu.from([{ pair: bytes }], { type: struct({ pair: array(type, 2) }) }),
      () => pair.fill(bytes),
    ]) {
      expect(call).toThrow(/got a Buffer.*raw b?f16 values.*each byte as a number/);
    }
    using raw = gpu.from(bytes);
    using converted = gpu.from(new Uint8Array(bytes), { type });
    expect([...decodeFloats(type, await raw.as(type).read())]).toEqual([2]);
    expect([...decodeFloats(type, await converted.read())]).toEqual([0, 64]);
  },
);

test("a Buffer is the bits of 8-bit floats, and the numbers of wider ones", async () => {
  const bytes = Buffer.from([0, 0x40]);
  using bits = gpu.from(bytes, { type: "f8e4m3" });
  using pixels = gpu.from(bytes, { type: "f32" });
  expect([...decodeFloats("f8e4m3", await bits.read())]).toEqual([0, 2]);
  expect([...(await pixels.read())]).toEqual([0, 64]);
});

test("overlapping copies behave like memmove", async () => {
  using buffer = gpu.from(pattern(100_000));
  buffer.subarray(1).copyFrom(buffer.subarray(0, -1));
  expect(sameBytes(await buffer.read(), pattern(100_000).copyWithin(1, 0))).toBe(true);
});

test("closing a view leaves its buffer open, and closing a buffer closes its views", async () => {
  const buffer = gpu.from(Int32Array.of(1, 2, 3));
  const [first, second] = [buffer.subarray(1), buffer.subarray(-1)];
  first.close();
  expect(await second.read()).toEqual(Int32Array.of(3));
  buffer.close();
  buffer.close();
  for (const use of [
    () => second.fill(0),
    () => buffer.address,
    () => first.subarray(),
    () => buffer.readSync(),
  ]) {
    expect(use).toThrow(/the buffer is closed/);
  }
});

test("misuse says what was wanted and what arrived", async () => {
  using x = gpu.zeros("f32", 4);
  using doubles = gpu.zeros("f64", 4);
  for (const [call, Kind, message] of [
    [() => gpu.alloc("f33", 1), TypeError, /Did you mean "f32"/],
    [() => gpu.alloc("f32", -1), RangeError, /length needs an integer.*got -1/],
    [() => gpu.alloc("f32", 1.5), RangeError, /got 1.5/],
    [() => gpu.alloc("f32", "4"), TypeError, /got "4"/],
    [() => gpu.from([1, 2]), TypeError, /values and a `type`/],
    [() => gpu.from([300], { type: "u8" }), RangeError, /\[0\].*300/],
    [() => x.write(new Float64Array(4)), TypeError, /needs a Float32Array, got a Float64Array/],
    [() => x.write(new Float32Array(5)), RangeError, /needs 4 elements, got 5/],
    [() => x.copyFrom(doubles), TypeError, /needs an f32 buffer, got an f64 buffer/],
    [() => x.fill(0, { strem: gpu.stream }), TypeError, /Did you mean "stream"/],
    [() => x.fill(0, gpu.stream), TypeError, /an object of options, got a Stream/],
    [() => x.copyFrom(x, { sourceLocation: 0 }), TypeError, /sourceLocation needs/],
    [() => x.copyFrom(x, { destinationLocation: "" }), TypeError, /destinationLocation needs/],
    [() => x.subarray(0, 5), RangeError, /from -4 to 4, got 5/],
    [() => x.subarray(3, 1), RangeError, /before the start/],
    [() => x.subarray(1, 3).as("f64"), RangeError, /multiple of 8/],
  ]) {
    expect(call).toThrow(Kind);
    expect(call).toThrow(message);
  }
  await expect(x.read({ into: new Float32Array(3) })).rejects.toThrow(/needs 4 elements, got 3/);
});

test("an array that has lost its memory is not taken for an empty one", async () => {
  const detached = new Uint8Array(8);
  const structs = new StructArray(struct({ x: "f32" }), detached);
  structuredClone(detached.buffer, { transfer: [detached.buffer] });
  const outOfBounds = new Uint8Array(new ArrayBuffer(8, { maxByteLength: 8 }), 0, 8);
  outOfBounds.buffer.resize(4);
  const lost = /has been detached, or its ArrayBuffer has shrunk/;
  using x = gpu.alloc("f32", 2);
  for (const array of [detached, outOfBounds]) {
    expect(() => gpu.from(array)).toThrow(lost);
    expect(() => gpu.from(array, { type: "f32" })).toThrow(lost);
    await expect(x.upload(Readable.from([array, new Uint8Array(8)]))).rejects.toThrow(lost);
  }
  expect(() => gpu.from(structs)).toThrow(lost);
  expect(gpu.from(new Uint8Array(0)).length).toBe(0);
});

test("a bigint length is named as the mistake", () => {
  expect(() => gpu.alloc("f32", 4n)).toThrow(/alloc: length needs an integer/);
});

test("logging a device prints its name, and none of its insides", () => {
  expect(inspect(gpu)).toBe(`Device(0) ${gpu.name}`);
});

describe("a long read", () => {
  const length = 40 * MIB_WORDS;

  test("does not show work that was asked for after it began, at any stage", async () => {
    using buffer = gpu.from(pattern(length));
    using other = gpu.createStream();
    await buffer.ready();
    const early = buffer.read();
    await new Promise(setImmediate);
    await new Promise(setImmediate);
    buffer.fill(1, { stream: other });
    const middle = buffer.read();
    buffer.fill(2);
    buffer.close();
    expect(sameBytes(await early, pattern(length))).toBe(true);
    expect(sameBytes(await middle, new Uint32Array(length).fill(1))).toBe(true);
  });

  test.each(["read", "upload"])("or upload (%s) fails cleanly when its array is detached", async (method) => {
    using buffer = gpu.zeros("u32", length);
    const array = new Uint32Array(length);
    const copying = method === "read" ? buffer.read({ into: array }) : buffer.upload(array);
    structuredClone(array.buffer, { transfer: [array.buffer] });
    await expect(copying).rejects.toThrow(/detached or shrunk during the copy/);
    expect(await buffer.subarray(0, 1).read()).toEqual(Uint32Array.of(0));
  });

  test("fails cleanly when its array shrinks", async () => {
    using buffer = gpu.zeros("u32", length);
    const memory = new ArrayBuffer(4 * length, { maxByteLength: 4 * length });
    const reading = buffer.read({ into: new Uint32Array(memory) });
    memory.resize(4);
    await expect(reading).rejects.toThrow(/detached or shrunk/);
  });
});

describe("upload", () => {
  test("takes a file stream whose chunks split elements", async () => {
    const file = join(scratchFolder(), "données 1.bin");
    writeFileSync(file, pattern(50_000));
    using buffer = gpu.alloc("u32", 50_000);
    const uploading = buffer.upload(createReadStream(file, { highWaterMark: 10_001 }));
    expect(() => buffer.fill(0)).toThrow(/still being uploaded/);
    await uploading;
    expect(sameBytes(await buffer.read(), pattern(50_000))).toBe(true);
  });

  test("reports a source that is short, long, wrong or broken, and leaves the buffer usable", async () => {
    using buffer = gpu.alloc("u32", 2);
    await expect(buffer.upload(Readable.from([new Uint8Array(7)]))).rejects.toThrow(/needs 8 bytes, got 7/);
    await expect(buffer.upload(Readable.from([new Uint8Array(9)]))).rejects.toThrow(/got more/);
    await expect(buffer.upload(Readable.from(["text"]))).rejects.toThrow(/a chunk needs a Uint32Array/);
    await expect(buffer.upload(createReadStream(join(scratchFolder(), "absent")))).rejects.toThrow(/ENOENT/);
    buffer.fill(3);
    expect(await buffer.read()).toEqual(Uint32Array.of(3, 3));
  });

  describe.each(["idle", "busy"])("to a buffer that is %s", (state) => {
    const prepare = async (buffer) => {
      await buffer.ready();
      return state === "busy" ? holdStream(gpu.stream) : () => {};
    };

    test.each([256, 16 * MIB_WORDS])("has its %i elements as soon as it is called", async (length) => {
      using buffer = gpu.alloc("u32", length);
      const release = await prepare(buffer);
      const source = pattern(length);
      const uploading = buffer.upload(source);
      source.fill(0);
      release();
      await uploading;
      expect(sameBytes(await buffer.read(), pattern(length))).toBe(true);
    });

    test("has all of a large array that is then shrunk and grown back", async () => {
      using buffer = gpu.alloc("u32", 20 * MIB_WORDS);
      const release = await prepare(buffer);
      const memory = new ArrayBuffer(buffer.byteLength, { maxByteLength: buffer.byteLength });
      const source = new Uint32Array(memory);
      source.set(pattern(buffer.length));
      const uploading = buffer.upload(source);
      memory.resize(buffer.byteLength - 4);
      memory.resize(buffer.byteLength);
      release();
      await uploading;
      expect(sameBytes(await buffer.read(), pattern(buffer.length))).toBe(true);
    });

    test.each([3, 20])("has each of %i chunks before its source reuses it", async (count) => {
      using buffer = gpu.alloc("u32", count * MIB_WORDS);
      const release = await prepare(buffer);
      async function* chunks() {
        for (let i = 0; i < count; i++) {
          const chunk = pattern(MIB_WORDS, 1 + i * MIB_WORDS);
          setImmediate(() => {
            chunk.fill(0);
            release();
          });
          yield chunk;
        }
      }
      await buffer.upload(chunks());
      expect(sameBytes(await buffer.read(), pattern(buffer.length))).toBe(true);
    });
  });

  test.each([
    ["all", 0, undefined],
    ["the first element", 0, 1],
    ["the last element", -1, undefined],
    ["128 KiB in the middle", 9 * MIB_WORDS, 9.125 * MIB_WORDS],
  ])("of a large array rejects when %s of it is changed meanwhile", async (_, start, end) => {
    using buffer = gpu.alloc("u32", 20 * MIB_WORDS);
    const source = pattern(buffer.length);
    const uploading = buffer.upload(source);
    source.fill(0, start, end);
    await expect(uploading).rejects.toThrow(/the array was changed during the copy/);
  });

  test("whose source fails half way leaves the old contents", async () => {
    using buffer = gpu.from(Uint8Array.of(1, 2, 3));
    async function* broken() {
      yield Uint8Array.of(9, 9);
      throw new Error("cut off");
    }
    await expect(buffer.upload(broken())).rejects.toThrow(/cut off/);
    await expect(buffer.upload(Readable.from([new Uint8Array(3), new Uint8Array(1)]))).rejects.toThrow(
      /more/,
    );
    expect(await buffer.read()).toEqual(Uint8Array.of(1, 2, 3));
  });

  test("can be aborted while its source stalls", async () => {
    using buffer = gpu.alloc("u32", 2);
    const stalled = new Readable({ read() {} });
    await expect(buffer.upload(stalled, { signal: AbortSignal.timeout(5) })).rejects.toThrow(/timeout/);
    expect(stalled.destroyed).toBe(true);
    buffer.fill(0);
  });

  test("ends when its buffer is closed while the source stalls", async () => {
    const buffer = gpu.alloc("u32", 2);
    const stalled = new Readable({ read() {} });
    const uploading = buffer.upload(stalled);
    expect(await staysPending(uploading)).toBe(true);
    buffer.close();
    await expect(uploading).rejects.toThrow(/the buffer was closed/);
    expect(stalled.destroyed).toBe(true);
  });

  test("closes its source when the signal has already aborted, even a source that then fails", async () => {
    using buffer = gpu.alloc("u32", 2);
    const options = { signal: AbortSignal.abort() };
    const files = [import.meta.filename, join(scratchFolder(), "absent")].map((path) =>
      createReadStream(path),
    );
    const cancel = vi.fn();
    const sources = [...files, new ReadableStream({ cancel }), new Uint32Array(2)];
    for (const source of sources) await expect(buffer.upload(source, options)).rejects.toThrow(/aborted/);
    await vi.waitFor(() => expect(files.map(({ closed }) => closed)).toEqual([true, true]));
    expect(cancel).toHaveBeenCalledOnce();
  });

  test("leaves the source alone when the call is misuse", async () => {
    using buffer = gpu.alloc("u8", 2);
    const source = Readable.from([Uint8Array.of(1, 2)]);
    await expect(buffer.upload(source, { signal: 5 })).rejects.toThrow(/an AbortSignal/);
    await buffer.upload(source);
    expect(await buffer.read()).toEqual(Uint8Array.of(1, 2));
  });

  test("of a request that stalls leaves the server able to answer", async () => {
    using buffer = gpu.alloc("u8", 100);
    const server = createServer((body, response) => {
      buffer.upload(body, { signal: AbortSignal.timeout(20) }).catch(() => response.writeHead(408).end());
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const client = request({ host: "127.0.0.1", port: server.address().port, method: "POST" });
    client.write("a start");
    const [response] = await once(client, "response");
    client.destroy();
    expect(response.statusCode).toBe(408);
  });
});

describe.each(["allocPinned", "allocManaged"])("the array of %s", (method) => {
  test("is the memory itself, throws while work is pending, and is detached by close", async () => {
    const { add } = await commonKernels();
    const buffer = gpu[method]("u32", 4);
    const { array } = buffer;
    array.set([1, 2, 3, 4]);
    const release = await holdStream(gpu.stream);
    add.launch({ threads: 4 }, buffer, 10, 4);
    expect(() => buffer.array).toThrow(/pending/);
    release();
    await buffer.ready();
    expect(buffer.subarray(2).array).toEqual(Uint32Array.of(13, 14));
    buffer.close();
    expect(array.length).toBe(0);
  });

  test("stays valid when only it is kept", async () => {
    const { array } = gpu[method]("u32", 1000);
    array.fill(7);
    await collectGarbage();
    using next = gpu[method]("u32", 1000);
    next.array.fill(8);
    expect([array.length, array[999]]).toEqual([1000, 7]);
  });
});

test.each([1, 1024, 1025])(
  "a write of %i words from a pinned array takes them at once, behind a held stream",
  async (length) => {
    const gpu = Device.get();
    using x = gpu.alloc("u32", length * 200);
    using pinned = gpu.allocPinned("u32", length);
    const release = await holdStream(gpu.stream);
    for (let i = 0; i < 200; i++) x.subarray(i * length, (i + 1) * length).write(pinned.array.fill(i));
    release();
    expect(
      sameBytes(
        await x.read(),
        Uint32Array.from({ length: x.length }, (_, i) => i / length),
      ),
    ).toBe(true);
  },
);
