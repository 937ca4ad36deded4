// What the tests share: a current context, compiled kernels, and data on the device.
import { readFileSync } from "node:fs";
import type { CUdevice_attribute, CUfunction, CUmodule, CUstream } from "@cuda-node/bindings-13/driver";
import { describeWith, gpu } from "@cuda-node/testing";
import { beforeEach, onTestFinished } from "vitest";
import { driver, major, noted, nvrtc, utils } from "./bindings.ts";
import type { Library } from "./models.ts";

export const DEVICE = 0;

/** A suite whose tests start with the first GPU's primary context current. */
export function describeOnGpu(title: string, body: () => void): void {
  describeWith(gpu, title, () => {
    beforeEach(() => {
      driver.init(0);
      driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(DEVICE));
    });
    body();
  });
}

/** Whether a library of the major under test is installed, and has this function. */
export function isInstalled(library: Library, name: string): boolean {
  try {
    return noted<{ functionAddress(name: string): bigint }>(library).functionAddress(name) !== 0n;
  } catch {
    return false;
  }
}

/** Like `describeOnGpu`, for a library that a machine may lack. `name` is one of its functions. */
export function describeInstalled(library: Library, name: string, body: () => void): void {
  const present = gpu.present && isInstalled(library, name);
  describeWith({ name: `${library} of CUDA ${major}`, required: false, present }, library, () =>
    describeOnGpu("on a GPU", body),
  );
}

export function attribute(name: keyof typeof CUdevice_attribute): number {
  return driver.deviceGetAttribute(driver.CUdevice_attribute[name], DEVICE);
}

export const architecture = (): number =>
  attribute("COMPUTE_CAPABILITY_MAJOR") * 10 + attribute("COMPUTE_CAPABILITY_MINOR");

let compiled: { ptx: string; cubin: Uint8Array } | undefined;

export function compiledKernels(): { ptx: string; cubin: Uint8Array } {
  if (!compiled) {
    const source = readFileSync(new URL("kernels.cu", import.meta.url), "utf8");
    const program = nvrtc.createProgram(source, "kernels.cu", [], []);
    nvrtc.compileProgram(program, [`--gpu-architecture=sm_${architecture()}`]);
    compiled = { ptx: nvrtc.getPTX(program), cubin: nvrtc.getCUBIN(program) };
    nvrtc.destroyProgram(program);
  }
  return compiled;
}

export const KERNEL_NAMES = ["add", "paint", "sample", "shape", "tile"];

/** A kernel of kernels.cu, from a module of its own in the current context. */
export function kernel(name: string, module: CUmodule = driver.moduleLoadData(compiledKernels().cubin)) {
  return driver.moduleGetFunction(module, name);
}

export const ints = (...values: number[]): Int32Array => Int32Array.from(values);
export const sequence = (length: number): number[] => Array.from({ length }, (_, index) => index);

export function upload(values: readonly number[]): bigint {
  const address = driver.memAlloc(values.length * 4);
  driver.memcpyHtoD(address, Int32Array.from(values), values.length * 4);
  driver.ctxSynchronize();
  return address;
}

/** Waits for the whole context, then reads 32-bit values. */
export function download(
  address: bigint,
  length: number,
  kind: Int32ArrayConstructor | Float32ArrayConstructor = Int32Array,
): number[] {
  const values = new kind(length);
  driver.ctxSynchronize();
  driver.memcpyDtoH(values, address, values.byteLength);
  return [...values];
}

/** Adds 5 to three numbers with `add`, and returns them: `[6, 7, 8]`. */
export function runAdd(add: CUfunction, stream: CUstream | null = null): number[] {
  const values = upload([1, 2, 3]);
  driver.launchKernel(add, 1, 1, 1, 3, 1, 1, 0, stream, [values, ints(5)]);
  driver.streamSynchronize(stream);
  return download(values, 3);
}

const viewInts = (address: bigint, length: number): Int32Array =>
  new Int32Array(utils.hostArrayBuffer(address, length * 4));

export const hostInts = (address: bigint, length: number): number[] => [...viewInts(address, length)];

export function pinned(values: readonly number[]): bigint {
  const address = driver.memAllocHost(values.length * 4);
  viewInts(address, values.length).set(values);
  return address;
}

/** Keeps a stream unfinished until the returned function is called. */
export function hold(stream: CUstream | null): () => void {
  const flag = pinned([0]);
  const release = (): void => viewInts(flag, 1).set([1]);
  driver.streamWaitValue32(stream, flag, 1, driver.CUstreamWaitValue_flags.EQ);
  onTestFinished(release);
  return release;
}

export const newStream = (): CUstream => driver.streamCreate(driver.CUstream_flags.NON_BLOCKING);

/** Physical memory that can be exported as a file descriptor. */
export function exportableMemory() {
  const location = { type: driver.CUmemLocationType.DEVICE, id: DEVICE };
  const requestedHandleTypes = driver.CUmemAllocationHandleType.POSIX_FILE_DESCRIPTOR;
  const properties = { type: driver.CUmemAllocationType.PINNED, location, requestedHandleTypes };
  const size = driver.memGetAllocationGranularity(
    properties,
    driver.CUmemAllocationGranularity_flags.MINIMUM,
  );
  const handle = driver.memCreate(size, properties, 0);
  const address = driver.memAddressReserve(size, 0, 0n, 0);
  driver.memMap(address, size, 0, handle, 0);
  driver.memSetAccess(address, size, [{ location, flags: driver.CUmemAccess_flags.READWRITE }]);
  const fd = driver.memExportToShareableHandle(handle, requestedHandleTypes, 0);
  return { properties, size, handle, address, fd };
}
