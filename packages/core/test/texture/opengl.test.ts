import { describeWith, program, gpu as realGpu } from "@cuda-node/testing";
import { beforeEach, expect, test } from "vitest";
import { Device } from "../../src/index.ts";
import { collectGarbage, commonKernels, holdStream } from "../support/device.ts";
import { bindNew, GL, gl, startGL } from "./gl.ts";
import { counting, fetched, kernelsOf } from "./support.ts";

const gpu = Device.get();

function newBuffer(values) {
  const name = bindNew("Buffer", GL.ARRAY_BUFFER);
  gl("BufferData", GL.ARRAY_BUFFER, values.byteLength, values, GL.DYNAMIC_DRAW);
  return name;
}

function bufferContents(length) {
  const values = new Uint32Array(length);
  gl("GetBufferSubData", GL.ARRAY_BUFFER, 0, values.byteLength, values);
  return [...values];
}

function newTexture(format, width, height) {
  const name = bindNew("Texture", GL.TEXTURE_2D);
  gl("TexStorage2D", GL.TEXTURE_2D, 1, format, width, height);
  return name;
}

describeWith(realGpu, "without an OpenGL context", () => {
  test("registering says what it needs", () => {
    expect(() => gpu.registerGLBuffer(1, "f32")).toThrow(/^registerGLBuffer needs an OpenGL context/);
  });
});

describeWith([realGpu, program("c++")], "OpenGL", () => {
  let started: { missing?: string };
  beforeEach(({ skip }) => {
    started ??= { missing: startGL() };
    skip(started.missing !== undefined, `needs ${started.missing}`);
  });

  test("OpenGL sees what a kernel on another stream did to its buffer", async () => {
    const { add } = await commonKernels();
    using stream = gpu.createStream();
    using vertices = gpu.registerGLBuffer(newBuffer(Uint32Array.of(1, 2, 3, 4)), "u32");
    for (const expected of [
      [11, 12, 13, 14],
      [21, 22, 23, 24],
    ]) {
      const mapped = vertices.map();
      const release = await holdStream(stream);
      add.launch({ threads: 4, stream }, mapped, 10, mapped.length);
      release();
      mapped.close();
      expect(bufferContents(4)).toEqual(expected);
    }
  });

  test("a buffer is mapped once at a time, and what was made over it ends with the mapping", async () => {
    using vertices = gpu.registerGLBuffer(newBuffer(counting([4])), "f32", { access: "read" });
    const mapped = vertices.map();
    using texture = gpu.createTexture(mapped);
    expect(() => vertices.map()).toThrow("already mapped");
    expect(await fetched("byIndex", texture, [3])).toEqual([3]);
    mapped.close();
    expect(vertices.mapped).toBe(false);
    await expect(fetched("byIndex", texture, [3])).rejects.toThrow("no longer mapped");
  });

  test("a read that was asked for survives the unmapping", async () => {
    const length = 1 << 22;
    using vertices = gpu.registerGLBuffer(newBuffer(new Uint32Array(length).fill(7)), "u32");
    const mapped = vertices.map();
    const values = mapped.read();
    vertices.close();
    gl("BufferData", GL.ARRAY_BUFFER, 4, Uint32Array.of(0), GL.DYNAMIC_DRAW);
    expect(mapped.closed).toBe(true);
    expect((await values).every((value) => value === 7)).toBe(true);
  });

  test("a closed buffer can be resized and registered again at once", async () => {
    const name = newBuffer(new Uint32Array(2));
    const small = gpu.registerGLBuffer(name, "u32");
    small.map().fill(1);
    small.close();
    expect(() => small.map()).toThrow("closed");
    gl("BufferData", GL.ARRAY_BUFFER, 12, 0, GL.DYNAMIC_DRAW);
    {
      using large = gpu.registerGLBuffer(name, "u32", { access: "overwrite" });
      large.map().fill(5);
    }
    expect(bufferContents(3)).toEqual([5, 5, 5]);
  });

  test("a mapping outlives a forgotten registration", async () => {
    const mapped = gpu.registerGLBuffer(newBuffer(new Uint32Array(2)), "u32").map();
    await collectGarbage();
    mapped.fill(3);
    mapped.close();
    expect(bufferContents(2)).toEqual([3, 3]);
  });

  test("OpenGL sees what a surface did to its texture", async () => {
    const { paintPlane } = await kernelsOf();
    const name = newTexture(GL.R32F, 3, 2);
    gl("TexSubImage2D", GL.TEXTURE_2D, 0, 0, 0, 3, 2, GL.RED, GL.FLOAT, counting([6]));
    using image = gpu.registerGLImage(name, "f32", { surface: true });
    {
      using array = image.map();
      using surface = gpu.createSurface(array);
      expect(array.shape).toEqual([2, 3]);
      paintPlane.launch({ grid: [3, 2], block: 1 }, surface);
    }
    const texels = new Float32Array(6);
    gl("GetTexImage", GL.TEXTURE_2D, 0, GL.RED, GL.FLOAT, texels);
    expect([...texels]).toEqual([0, 2, 4, 6, 8, 10]);
  });

  test("one level of one layer is written", () => {
    const name = bindNew("Texture", GL.TEXTURE_2D_ARRAY);
    gl("TexStorage3D", GL.TEXTURE_2D_ARRAY, 2, GL.RGBA8, 4, 2, 3);
    using image = gpu.registerGLImage(name, "u8x4", { target: GL.TEXTURE_2D_ARRAY });
    {
      using array = image.map({ layer: 2, level: 1 });
      array.write(counting([8], Uint8Array));
    }
    const texels = new Uint8Array(24);
    gl("GetTexImage", GL.TEXTURE_2D_ARRAY, 1, GL.RGBA, GL.UNSIGNED_BYTE, texels);
    expect(texels.subarray(16)).toEqual(counting([8], Uint8Array));
  });

  test("a renderbuffer of halves is written and sampled", async () => {
    const name = bindNew("Renderbuffer", GL.RENDERBUFFER);
    gl("RenderbufferStorage", GL.RENDERBUFFER, GL.RGBA16F, 1, 1);
    using image = gpu.registerGLImage(name, "f16x4", { target: GL.RENDERBUFFER });
    using array = image.map();
    array.write(Uint16Array.of(0x3c00, 0xc000, 0x3800, 0));
    using texture = gpu.createTexture(array);
    expect(await fetched("floats", texture, [0])).toEqual([1, -2, 0.5, 0]);
  });

  test("a wrong type is refused, and leaves the object unmapped", () => {
    using image = gpu.registerGLImage(newTexture(GL.RGBA8, 2, 2), "f32");
    using buffer = gpu.registerGLBuffer(newBuffer(new Uint32Array(3)), "f32x4");
    expect(() => image.map()).toThrow("the image was registered as f32, and holds u8x4.");
    expect(() => buffer.map()).toThrow("needs a multiple of 16 bytes, got 12");
    expect([image.mapped, buffer.mapped]).toEqual([false, false]);
  });
});
