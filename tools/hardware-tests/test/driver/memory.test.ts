import { closeSync } from "node:fs";
import { expect } from "vitest";
import { covers, driver, driver12, major } from "../../src/bindings.ts";
import {
  DEVICE,
  describeOnGpu,
  download,
  exportableMemory,
  hostInts,
  ints,
  newStream,
  pinned,
  sequence,
  upload,
} from "../../src/gpu.ts";
import { inNewProcess } from "../../src/witnesses.ts";

const { CUmemorytype: Memory, CUpointer_attribute: Pointer, CUmemPool_attribute: Pool } = driver;
const location = { type: driver.CUmemLocationType.DEVICE, id: DEVICE };
const FILE_DESCRIPTOR = driver.CUmemAllocationHandleType.POSIX_FILE_DESCRIPTOR;

describeOnGpu("the driver's memory", () => {
  covers("CUDA_MEM", "copies and fills of every width land where asked", () => {
    const [from, to] = [upload([1, 2, 3, 4]), upload([0, 0, 0, 0, 0, 0])];
    driver.memcpyDtoD(to, from + 4n, 8);
    driver.memcpy(to + 8n, from, 4);
    driver.memsetD8(to + 12n, 1, 4);
    driver.memsetD16(to + 16n, 2, 2);
    driver.memsetD32(to + 20n, 0xffff_ffff, 1);
    expect(download(to, 6)).toEqual([2, 3, 1, 0x0101_0101, 0x0002_0002, -1]);
    expect(driver.memGetAddressRange(to + 8n)).toEqual({ base: to, size: 24 });
    driver.memFree(from);
  });

  covers("CUDA_MEM", "sizes and offsets pass 2^32", ({ skip }) => {
    const size = 2 ** 32 + 4096;
    skip(driver.memGetInfo().free < 2 * size, "needs 8 GiB free");
    const address = driver.memAlloc(size);
    driver.memsetD8(address, 3, size);
    expect(driver.memGetAddressRange(address).size).toBe(size);
    expect(download(address + BigInt(size - 4), 1)).toEqual([0x0303_0303]);
    driver.memFree(address);
  });

  covers("CUDA_MEM", "pinned memory copies on a stream", () => {
    const [stream, source, target] = [newStream(), pinned([1, 2, 3]), driver.memHostAlloc(12, 2)];
    const [first, second] = [driver.memAlloc(12), driver.memAlloc(12)];
    driver.memcpyHtoDAsync(first, source, 12, stream);
    driver.memcpyDtoDAsync(second, first, 12, stream);
    driver.memsetD32Async(second + 4n, 9, 1, stream);
    driver.memcpyDtoHAsync(target, second, 12, stream);
    driver.streamSynchronize(stream);
    expect(hostInts(target, 3)).toEqual([1, 9, 3]);
    expect([driver.memHostGetFlags(target), driver.memHostGetDevicePointer(target, 0)]).toEqual([2, target]);
    driver.memFreeHost(target);
  });

  covers("CUDA_MEM", "a batch of copies runs", () => {
    const [from, to] = [upload([1, 2, 3]), upload([0, 0, 0])];
    const attributes = [{ srcAccessOrder: driver.CUmemcpySrcAccessOrder.STREAM }];
    driver.memcpyBatchAsync([to, to + 8n], [from + 4n, from], [8, 4], attributes, [0], newStream());
    expect(download(to, 3)).toEqual([2, 3, 1]);
  });

  covers("CUDA_MEM", "a 2D copy honours pitches and offsets", () => {
    const { dptr, pitch } = driver.memAllocPitch(16, 2, 4);
    driver.memsetD2D32(dptr, pitch, 9, 4, 2);
    driver.memcpy2D({
      srcMemoryType: Memory.HOST,
      srcHost: Int32Array.from(sequence(9)),
      srcPitch: 12,
      srcY: 1,
      dstMemoryType: Memory.DEVICE,
      dstDevice: dptr,
      dstPitch: pitch,
      dstXInBytes: 4,
      WidthInBytes: 8,
      Height: 2,
    });
    expect([download(dptr, 4), download(dptr + BigInt(pitch), 4)]).toEqual([
      [9, 3, 4, 9],
      [9, 6, 7, 9],
    ]);
  });

  covers("CUDA_MEM", "a mipmap level takes and gives a 3D copy", () => {
    const format = { Format: driver.CUarray_format.SIGNED_INT32, NumChannels: 1, Flags: 0 };
    const mipmap = driver.mipmappedArrayCreate({ Width: 8, Height: 4, Depth: 4, ...format }, 2);
    const level = driver.mipmappedArrayGetLevel(mipmap, 1);
    expect(driver.array3DGetDescriptor(level)).toEqual({ Width: 4, Height: 2, Depth: 2, ...format });
    driver.memcpy3D({
      srcMemoryType: Memory.DEVICE,
      srcDevice: upload(sequence(16)),
      srcPitch: 16,
      srcHeight: 2,
      dstMemoryType: Memory.ARRAY,
      dstArray: level,
      WidthInBytes: 16,
      Height: 2,
      Depth: 2,
    });
    const slice = new Int32Array(8);
    driver.memcpy3D({
      srcMemoryType: Memory.ARRAY,
      srcArray: level,
      srcZ: 1,
      dstMemoryType: Memory.HOST,
      dstHost: slice,
      dstPitch: 16,
      dstHeight: 2,
      WidthInBytes: 16,
      Height: 2,
      Depth: 1,
    });
    expect([...slice]).toEqual(sequence(16).slice(8));
    driver.mipmappedArrayDestroy(mipmap);
  });

  covers("CUDA_MEM", "another process opens an IPC handle", async () => {
    const values = upload([4, 5, 6]);
    const { reserved } = driver.ipcGetMemHandle(values);
    const script = `
      driver.init(0); driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(0));
      const address = driver.ipcOpenMemHandle({ reserved: Uint8Array.of(${reserved}) }, 1);
      const seen = new Int32Array(3);
      driver.memcpyDtoH(seen, address, 12); driver.memsetD32(address, 9, 1); driver.ctxSynchronize();
      driver.ipcCloseMemHandle(address);
      console.log(JSON.stringify([...seen]))`;
    expect(await inNewProcess(script)).toEqual([4, 5, 6]);
    expect(download(values, 3)).toEqual([9, 5, 6]);
  });

  covers("CUDA_VA", "one allocation, exported and imported, shows at two addresses", () => {
    const { properties, size, handle, address, fd } = exportableMemory();
    const imported = driver.memImportFromShareableHandle(fd, FILE_DESCRIPTOR);
    closeSync(fd);
    const alias = driver.memAddressReserve(size, 0, 0n, 0);
    driver.memMap(alias, size, 0, imported, 0);
    driver.memSetAccess(alias, size, [{ location, flags: driver.CUmemAccess_flags.READWRITE }]);
    driver.memcpyHtoD(address, ints(1, 2), 8);
    expect(download(alias, 2)).toEqual([1, 2]);
    expect(driver.memGetAccess(location, alias)).toBe(3n);
    expect(driver.memGetAllocationPropertiesFromHandle(handle)).toMatchObject(properties);
    expect(driver.memRetainAllocationHandle(address)).toBe(handle);
    driver.memUnmap(alias, size);
    driver.memAddressFree(alias, size);
    driver.memRelease(imported);
  });

  covers("CUDA_MALLOC_ASYNC", "a pool counts what is taken from it", () => {
    const allocType = driver.CUmemAllocationType.PINNED;
    const pool = driver.memPoolCreate({
      allocType,
      location,
      handleTypes: FILE_DESCRIPTOR,
      maxSize: 1 << 26,
    });
    const stream = newStream();
    driver.memPoolSetAttribute(pool, Pool.RELEASE_THRESHOLD, 2n ** 64n - 1n);
    expect(driver.memPoolGetAttribute(pool, Pool.RELEASE_THRESHOLD)).toBe(2n ** 64n - 1n);
    expect(driver.memPoolGetAccess(pool, location)).toBe(driver.CUmemAccess_flags.READWRITE);
    const address = driver.memAllocFromPoolAsync(4096, pool, stream);
    driver.memsetD32Async(address, 5, 2, stream);
    expect(download(address, 2)).toEqual([5, 5]);
    expect(driver.memPoolGetAttribute(pool, Pool.USED_MEM_CURRENT)).toBe(4096n);
    expect(driver.pointerGetAttribute(Pointer.MEMPOOL_HANDLE, address)).toBe(pool);
    closeSync(driver.memPoolExportToShareableHandle(pool, FILE_DESCRIPTOR, 0));
    expect(driver.memPoolExportPointer(address).reserved.some(Boolean)).toBe(true);
    driver.memFreeAsync(address, stream);
    driver.memFreeAsync(driver.memAllocAsync(16, stream), stream);
    driver.streamSynchronize(stream);
    driver.memPoolTrimTo(pool, 0);
    expect(driver.memPoolGetAttribute(pool, Pool.RESERVED_MEM_CURRENT)).toBe(0n);
    driver.memPoolDestroy(pool);
  });

  covers("CUDA_UNIFIED", "each pointer attribute has its own type", () => {
    const address = driver.memAlloc(1000);
    const asked = [
      Pointer.CONTEXT,
      Pointer.MEMORY_TYPE,
      Pointer.DEVICE_ORDINAL,
      Pointer.RANGE_START_ADDR,
      Pointer.RANGE_SIZE,
    ];
    const expected = [driver.ctxGetCurrent(), Memory.DEVICE, DEVICE, address, 1000];
    expect(driver.pointerGetAttributes(asked, address + 8n)).toEqual(expected);
    expect(asked.map((name) => driver.pointerGetAttribute(name, address + 8n))).toEqual(expected);
    expect(driver.pointerGetAttribute(Pointer.IS_MANAGED, address)).toBeFalsy();
  });

  covers("CUDA_UNIFIED", "managed memory takes advice and moves", () => {
    const { CUmem_range_attribute: Range, CUmem_advise: Advice } = driver;
    const advise = major === 12 ? driver12.memAdviseV2 : driver.memAdvise;
    const prefetch = major === 12 ? driver12.memPrefetchAsyncV2 : driver.memPrefetchAsync;
    const address = driver.memAllocManaged(4096, driver.CUmemAttach_flags.GLOBAL);
    advise(address, 4096, Advice.SET_PREFERRED_LOCATION, { type: driver.CUmemLocationType.HOST });
    advise(address, 4096, Advice.SET_ACCESSED_BY, location);
    prefetch(address, 4096, location, 0, null);
    driver.memsetD32(address, 6, 2);
    driver.ctxSynchronize();
    expect(hostInts(address, 2)).toEqual([6, 6]);
    expect(driver.pointerGetAttribute(Pointer.IS_MANAGED, address)).toBeTruthy();
    expect(driver.memRangeGetAttribute(Range.ACCESSED_BY, address, 4096)).toContain(DEVICE);
    const asked = [Range.PREFERRED_LOCATION, Range.LAST_PREFETCH_LOCATION];
    expect(driver.memRangeGetAttributes(asked, address, 4096)).toEqual([-1, DEVICE]);
  });

  covers("CUDA_EXTRES_INTEROP", "memory comes in as an opaque file descriptor", () => {
    const { size, address, fd } = exportableMemory();
    driver.memcpyHtoD(address, ints(8, 9), 8);
    const type = driver.CUexternalMemoryHandleType.OPAQUE_FD;
    const external = driver.importExternalMemory({ type, handle: { fd }, size });
    const mapped = driver.externalMemoryGetMappedBuffer(external, { size });
    expect(download(mapped, 2)).toEqual([8, 9]);
    driver.memFree(mapped);
    driver.destroyExternalMemory(external);
  });
});
