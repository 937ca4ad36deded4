import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addon } from "@cuda-node/native/internal";
import { scratchFolder } from "@cuda-node/testing";
import { beforeEach, expect } from "vitest";
import { covers, driver, runtime } from "../src/bindings.ts";
import { DEVICE, describeOnGpu, download, newStream, sequence, upload } from "../src/gpu.ts";

const GL_TEXTURE_2D = 0x0de1;
const FRAME = { width: 128, height: 2, depth: 1, pitch: 512, numChannels: 4 };

/** See headless-gl.cc: the buffer holds 1 to 4, and the texture 5 to 8. */
function openScene() {
  const path = join(scratchFolder(), "headless-gl.so");
  const source = fileURLToPath(new URL("../src/headless-gl.cc", import.meta.url));
  execFileSync("c++", ["-Wall", "-Werror", "-shared", "-fPIC", source, "-o", path]);
  const fields = new BigUint64Array(5);
  addon().readMemory(addon().symbol(addon().open(path, {}), "scene"), fields);
  const [failure, buffer, texture, ...streams] = fields;
  const missing = failure === 0n ? undefined : addon().readString(failure);
  return { missing, buffer: Number(buffer), texture: Number(texture), streams };
}

describeOnGpu("graphics interop", () => {
  let scene: ReturnType<typeof openScene>;
  beforeEach(({ skip }) => {
    scene ??= openScene();
    skip(scene.missing !== undefined, `needs ${scene.missing}`);
  });

  covers("CUDA_GL", "the driver reads an OpenGL buffer", () => {
    expect(driver.glGetDevices(driver.CUGLDeviceList.ALL)).toEqual([DEVICE]);
    const resource = driver.graphicsGLRegisterBuffer(scene.buffer, 0);
    driver.graphicsMapResources([resource], null);
    const { devPtr, size } = driver.graphicsResourceGetMappedPointer(resource);
    expect([size, download(devPtr, 4)]).toEqual([16, [1, 2, 3, 4]]);
    driver.graphicsUnmapResources([resource], null);
    driver.graphicsUnregisterResource(resource);
  });

  covers("CUDA_GRAPHICS", "the driver maps an OpenGL texture as an array", () => {
    const [resource, dstHost] = [
      driver.graphicsGLRegisterImage(scene.texture, GL_TEXTURE_2D, 0),
      new Float32Array(4),
    ];
    driver.graphicsResourceSetMapFlags(resource, driver.CUgraphicsMapResourceFlags.READ_ONLY);
    driver.graphicsMapResources([resource], null);
    const srcArray = driver.graphicsSubResourceGetMappedArray(resource, 0, 0);
    const { ARRAY, HOST } = driver.CUmemorytype;
    driver.memcpy2D({
      srcMemoryType: ARRAY,
      srcArray,
      dstMemoryType: HOST,
      dstHost,
      dstPitch: 16,
      WidthInBytes: 16,
      Height: 1,
    });
    expect([...dstHost]).toEqual([5, 6, 7, 8]);
    driver.graphicsUnmapResources([resource], null);
    driver.graphicsUnregisterResource(resource);
  });

  covers("CUDA_GL_DEPRECATED", "the driver maps a buffer by its OpenGL name", () => {
    driver.glRegisterBufferObject(scene.buffer);
    const { dptr, size } = driver.glMapBufferObject(scene.buffer);
    expect([size, download(dptr, 4)]).toEqual([16, [1, 2, 3, 4]]);
    driver.glUnmapBufferObject(scene.buffer);
    driver.glUnregisterBufferObject(scene.buffer);
  });

  covers("CUDART_OPENGL", "the runtime reads an OpenGL buffer", () => {
    expect(runtime.glGetDevices(runtime.cudaGLDeviceList.All)).toEqual([DEVICE]);
    const resource = runtime.graphicsGLRegisterBuffer(scene.buffer, 0);
    runtime.graphicsMapResources([resource], null);
    expect(download(runtime.graphicsResourceGetMappedPointer(resource).devPtr, 4)).toEqual([1, 2, 3, 4]);
    runtime.graphicsUnmapResources([resource], null);
    runtime.graphicsUnregisterResource(resource);
  });

  covers("CUDART_INTEROP", "the runtime maps an OpenGL texture as an array", () => {
    const [resource, row] = [
      runtime.graphicsGLRegisterImage(scene.texture, GL_TEXTURE_2D, 0),
      new Float32Array(4),
    ];
    runtime.graphicsMapResources([resource], null);
    const array = runtime.graphicsSubResourceGetMappedArray(resource, 0, 0);
    runtime.memcpy2DFromArray(row, 16, array, 0, 0, 16, 1, runtime.cudaMemcpyKind.DeviceToHost);
    expect([...row]).toEqual([5, 6, 7, 8]);
    runtime.graphicsUnmapResources([resource], null);
    runtime.graphicsUnregisterResource(resource);
  });

  covers("CUDART_OPENGL_DEPRECATED", "the runtime maps a buffer by its OpenGL name", () => {
    runtime.glRegisterBufferObject(scene.buffer);
    expect(download(runtime.glMapBufferObject(scene.buffer), 4)).toEqual([1, 2, 3, 4]);
    runtime.glUnmapBufferObject(scene.buffer);
    runtime.glUnregisterBufferObject(scene.buffer);
  });

  covers("CUDA_EGL", "a frame crosses an EGL stream through the driver", () => {
    const [eglStream, stream] = [scene.streams[0], newStream()];
    const consumer = driver.eglStreamConsumerConnect(eglStream);
    const producer = driver.eglStreamProducerConnect(eglStream, FRAME.width, FRAME.height);
    const format = {
      planeCount: 1,
      frameType: driver.CUeglFrameType.PITCH,
      eglColorFormat: driver.CUeglColorFormat.ARGB,
    };
    const frame = { pPitch: [upload(sequence(256)), null, null] };
    driver.eglStreamProducerPresentFrame(
      producer,
      { ...FRAME, ...format, frame, cuFormat: driver.CUarray_format.UNSIGNED_INT8 },
      stream,
    );
    const resource = driver.eglStreamConsumerAcquireFrame(consumer, stream, 1_000_000);
    const received = driver.graphicsResourceGetMappedEglFrame(resource, 0, 0);
    expect(received).toMatchObject({ width: FRAME.width, height: FRAME.height, ...format });
    expect(download(received.frame.pPitch?.[0] ?? 0n, 4)).toEqual([0, 1, 2, 3]);
    driver.eglStreamConsumerReleaseFrame(consumer, resource, stream);
    driver.eglStreamProducerDisconnect(producer);
    driver.eglStreamConsumerDisconnect(consumer);
  });

  covers("CUDART_EGL", "a frame crosses an EGL stream through the runtime", () => {
    const [eglStream, stream] = [scene.streams[1], newStream()];
    const consumer = runtime.eglStreamConsumerConnect(eglStream);
    const producer = runtime.eglStreamProducerConnect(eglStream, FRAME.width, FRAME.height);
    const format = {
      planeCount: 1,
      frameType: runtime.cudaEglFrameType.Pitch,
      eglColorFormat: runtime.cudaEglColorFormat.ARGB,
    };
    const channelDesc = { x: 8, y: 8, z: 8, w: 8, f: runtime.cudaChannelFormatKind.Unsigned };
    const plane = { ptr: upload(sequence(256)), pitch: FRAME.pitch, xsize: FRAME.pitch, ysize: FRAME.height };
    const planes = { frame: { pPitch: [plane, {}, {}] }, planeDesc: [{ ...FRAME, channelDesc }, {}, {}] };
    runtime.eglStreamProducerPresentFrame(producer, { ...format, ...planes }, stream);
    const resource = runtime.eglStreamConsumerAcquireFrame(consumer, stream, 1_000_000);
    const received = runtime.graphicsResourceGetMappedEglFrame(resource, 0, 0);
    expect(received).toMatchObject(format);
    expect(download(received.frame.pPitch?.[0].ptr ?? 0n, 4)).toEqual([0, 1, 2, 3]);
    runtime.eglStreamConsumerReleaseFrame(consumer, resource, stream);
    runtime.eglStreamProducerDisconnect(producer);
    runtime.eglStreamConsumerDisconnect(consumer);
  });
});
