import { expect, test } from "vitest";
import { covers, driver, major, runtime, runtime12 } from "../../src/bindings.ts";
import {
  DEVICE,
  describeOnGpu,
  download,
  exportableMemory,
  hostInts,
  ints,
  kernel,
  newStream,
  pinned,
  sequence,
  upload,
} from "../../src/gpu.ts";
import { inNewProcess } from "../../src/witnesses.ts";

const { HostToDevice, DeviceToHost, DeviceToDevice, Default } = runtime.cudaMemcpyKind;
const FLOAT = { x: 32, y: 0, z: 0, w: 0, f: runtime.cudaChannelFormatKind.Float };
const overArray = (array: ReturnType<typeof runtime.mallocArray>) => ({
  resType: runtime.cudaResourceType.Array,
  res: { array: { array } },
});

describeOnGpu("the runtime's memory", () => {
  covers("CUDART_MEMORY", "the driver reads what the runtime allocated and wrote", () => {
    const [address, back] = [runtime.malloc(16), new Int32Array(2)];
    runtime.memset(address, 1, 16);
    runtime.memcpy(address, ints(7, 8), 8, HostToDevice);
    runtime.memcpy(address + 8n, upload([9]), 4, DeviceToDevice);
    expect(download(address, 4)).toEqual([7, 8, 9, 0x0101_0101]);
    runtime.memcpy(back, address + 4n, 8, Default);
    expect([...back]).toEqual([8, 9]);
    expect(runtime.memGetInfo().total).toBe(driver.memGetInfo().total);
    driver.memFree(address);
    runtime.free(driver.memAlloc(4));
  });

  covers("CUDART_MEMORY", "structs passed by value describe a 3D allocation", () => {
    const extent = { width: 8, height: 2, depth: 3 };
    const block = runtime.malloc3D(extent);
    expect(block).toMatchObject({ xsize: 8, ysize: 2 });
    runtime.memset3D(block, 2, extent);
    const srcPtr = { ptr: pinned(sequence(4)), pitch: 8, xsize: 8, ysize: 2 };
    runtime.memcpy3D({
      srcPtr,
      dstPtr: block,
      dstPos: { z: 1 },
      extent: { ...extent, depth: 1 },
      kind: HostToDevice,
    });
    const rows = new Int32Array(12);
    runtime.memcpy2D(rows, 8, block.ptr, block.pitch, 8, 6, DeviceToHost);
    const filled = Array(4).fill(0x0202_0202);
    expect([...rows]).toEqual([...filled, 0, 1, 2, 3, ...filled]);
  });

  covers("CUDART_MEMORY_DEPRECATED", "the old array copies work", () => {
    const [first, second, back] = [
      runtime.mallocArray(FLOAT, 4, 0, 0),
      runtime.mallocArray(FLOAT, 4, 0, 0),
      new Float32Array(2),
    ];
    runtime.memcpyToArray(first, 0, 0, Float32Array.of(1, 2, 3, 4), 16, HostToDevice);
    runtime.memcpyArrayToArray(second, 0, 0, first, 0, 0, 16, DeviceToDevice);
    runtime.memcpyFromArray(back, second, 8, 0, 8, DeviceToHost);
    expect([...back]).toEqual([3, 4]);
    expect(runtime.arrayGetInfo(first)).toMatchObject({ desc: FLOAT, extent: { width: 4 } });
    runtime.freeArray(first);
  });

  covers("CUDART_MEMORY_POOLS", "the driver allocates from the runtime's pool", () => {
    const location = { type: runtime.cudaMemLocationType.Device, id: DEVICE };
    const pool = runtime.memPoolCreate({
      allocType: runtime.cudaMemAllocationType.Pinned,
      location,
      maxSize: 1 << 26,
    });
    const stream = newStream();
    const taken = [
      runtime.mallocFromPoolAsync(1024, pool, stream),
      driver.memAllocFromPoolAsync(2048, pool, stream),
    ];
    expect(runtime.memPoolGetAttribute(pool, driver.CUmemPool_attribute.USED_MEM_CURRENT)).toBe(3072n);
    expect(runtime.memPoolGetAccess(pool, location)).toBe(3);
    for (const address of taken) runtime.freeAsync(address, stream);
    runtime.streamSynchronize(stream);
    runtime.memPoolDestroy(pool);
  });

  covers("CUDART_UNIFIED", "each kind of pointer is recognised", () => {
    const { Device, Host, Managed } = runtime.cudaMemoryType;
    const addresses = [driver.memAlloc(4), runtime.mallocHost(4), runtime.mallocManaged(4, 1)];
    expect(addresses.map((address) => runtime.pointerGetAttributes(address))).toMatchObject([
      { type: Device, device: DEVICE, devicePointer: addresses[0], hostPointer: 0n },
      { type: Host, hostPointer: addresses[1] },
      { type: Managed, devicePointer: addresses[2], hostPointer: addresses[2] },
    ]);
  });

  covers("CUDART_EXTRES_INTEROP", "the driver's memory comes in as an opaque file descriptor", () => {
    const { size, address, fd } = exportableMemory();
    const type = runtime.cudaExternalMemoryHandleType.OpaqueFd;
    const external = runtime.importExternalMemory({ type, handle: { fd }, size });
    runtime.memcpy(runtime.externalMemoryGetMappedBuffer(external, { size }), ints(8, 9), 8, HostToDevice);
    expect(download(address, 2)).toEqual([8, 9]);
    runtime.destroyExternalMemory(external);
  });

  covers("CUDART_TEXTURE_OBJECT", "the driver's launch samples the runtime's texture", () => {
    expect(runtime.createChannelDesc(32, 0, 0, 0, FLOAT.f)).toEqual(FLOAT);
    const [array, out] = [runtime.mallocArray(FLOAT, 4, 1, 0), runtime.malloc(16)];
    runtime.memcpy2DToArray(array, 0, 0, Float32Array.of(0, 2, 4, 8), 16, 16, 1, HostToDevice);
    const { Clamp } = runtime.cudaTextureAddressMode;
    const sampling = { addressMode: [Clamp, Clamp, Clamp], filterMode: runtime.cudaTextureFilterMode.Linear };
    const texture = runtime.createTextureObject(overArray(array), sampling, null);
    driver.launchKernel(kernel("sample"), 1, 1, 1, 4, 1, 1, 0, null, [out, texture]);
    expect(download(out, 4, Float32Array)).toEqual([1, 3, 6, 8]);
    expect(runtime.getChannelDesc(array)).toEqual(FLOAT);
    expect(runtime.getTextureObjectResourceDesc(texture)).toMatchObject(overArray(array));
    expect(runtime.getTextureObjectTextureDesc(texture)).toMatchObject(sampling);
    runtime.destroyTextureObject(texture);
  });

  covers("CUDART_SURFACE_OBJECT", "the driver's launch writes the runtime's surface", () => {
    const [array, row] = [
      runtime.mallocArray(FLOAT, 4, 1, runtime.cudaArraySurfaceLoadStore),
      new Float32Array(4),
    ];
    const surface = runtime.createSurfaceObject(overArray(array));
    driver.launchKernel(kernel("paint"), 1, 1, 1, 4, 1, 1, 0, null, [surface]);
    runtime.memcpy2DFromArray(row, 16, array, 0, 0, 16, 1, DeviceToHost);
    expect([...row]).toEqual([0, 10, 20, 30]);
    expect(runtime.getSurfaceObjectResourceDesc(surface)).toMatchObject(overArray(array));
    runtime.destroySurfaceObject(surface);
  });

  test("promise forms allocate, copy and reject", async () => {
    const { promises } = runtime;
    const [address, target] = [await promises.malloc(8), await promises.mallocHost(8)];
    await promises.memcpy(address, pinned([3, 4]), 8, HostToDevice);
    await promises.memcpy(target, address, 8, DeviceToHost);
    await promises.deviceSynchronize();
    expect(hostInts(target, 2)).toEqual([3, 4]);
    await promises.free(address);
    await expect(promises.malloc(2 ** 50)).rejects.toMatchObject({ code: "cudaErrorMemoryAllocation" });
  });

  covers("CUDART_MEMORY", "an extent passed by value shapes a mipmap", () => {
    const mipmap = runtime.mallocMipmappedArray(FLOAT, { width: 16, height: 8, depth: 4 }, 3, 0);
    expect(runtime.arrayGetInfo(runtime.getMipmappedArrayLevel(mipmap, 2)).extent).toEqual({
      width: 4,
      height: 2,
      depth: 1,
    });
    runtime.freeMipmappedArray(mipmap);
  });

  covers("CUDART_MEMORY", "a location passed by value advises and moves managed memory", () => {
    const { PreferredLocation, LastPrefetchLocation } = runtime.cudaMemRangeAttribute;
    const { Host, Device } = runtime.cudaMemLocationType;
    const address = runtime.mallocManaged(4096, 1);
    (major === 12 ? runtime12.memAdviseV2 : runtime.memAdvise)(
      address,
      4096,
      runtime.cudaMemoryAdvise.SetPreferredLocation,
      { type: Host },
    );
    (major === 12 ? runtime12.memPrefetchAsyncV2 : runtime.memPrefetchAsync)(
      address,
      4096,
      { type: Device, id: DEVICE },
      0,
      null,
    );
    runtime.deviceSynchronize();
    expect(runtime.memRangeGetAttributes([PreferredLocation, LastPrefetchLocation], address, 4096)).toEqual([
      -1,
      DEVICE,
    ]);
  });

  covers("CUDART_DEVICE", "a 64-byte IPC handle is passed by value in another process", async () => {
    const { reserved } = runtime.ipcGetMemHandle(upload([4, 5]));
    const script = `
      const address = runtime.ipcOpenMemHandle({ reserved: Uint8Array.of(${reserved}) }, 1);
      const seen = new Int32Array(2);
      runtime.memcpy(seen, address, 8, runtime.cudaMemcpyKind.DeviceToHost);
      console.log(JSON.stringify([...seen]))`;
    expect(await inNewProcess(script)).toEqual([4, 5]);
  });
});
