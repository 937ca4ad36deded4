// What every example in this folder needs: a context, a compiler, and a few copies.
import * as driver from "cuda-node/bindings-13/driver";
import * as nvrtc from "cuda-node/bindings-13/nvrtc";
import { findLibrary, findToolchain } from "cuda-node/pathfinder";

/** Ends an example that this machine cannot run. */
export function skip(need: string): never {
  console.log(`Skipped: this example needs ${need}.`);
  process.exit(0);
}

/** Makes a GPU's primary context current, for as long as the process lives. */
export function start(index = 0): { device: driver.CUdevice; context: driver.CUcontext } {
  if (findLibrary("cuda") === undefined) skip("an NVIDIA GPU");
  driver.init(0);
  if (driver.driverGetVersion() < 13_000) skip("a driver for CUDA 13");
  const device = driver.deviceGet(index);
  const context = driver.devicePrimaryCtxRetain(device);
  driver.ctxSetCurrent(context);
  return { device, context };
}

/** An attribute of the current context's device. */
export function attribute(name: keyof typeof driver.CUdevice_attribute): number {
  return driver.deviceGetAttribute(driver.CUdevice_attribute[name], driver.ctxGetDevice());
}

/** Compiles for the current context's device, and loads the result there. */
export function load(source: string): driver.CUmodule {
  const arch = `sm_${attribute("COMPUTE_CAPABILITY_MAJOR")}${attribute("COMPUTE_CAPABILITY_MINOR")}`;
  const includes = findToolchain({ major: 13 })?.includePaths.map((path) => `-I${path}`) ?? [];
  const program = nvrtc.createProgram(source, "example.cu", [], []);
  try {
    nvrtc.compileProgram(program, [`-arch=${arch}`, ...includes]);
    return driver.moduleLoadData(nvrtc.getCUBIN(program));
  } catch (error) {
    console.error(nvrtc.getProgramLog(program));
    throw error;
  } finally {
    nvrtc.destroyProgram(program);
  }
}

/** New device memory with a copy of an array. */
export function upload(values: ArrayBufferView): driver.CUdeviceptr {
  const address = driver.memAlloc(values.byteLength);
  driver.memcpyHtoD(address, values, values.byteLength);
  return address;
}

/** Fills an array from device memory, after the default stream's work. */
export function download<A extends ArrayBufferView>(into: A, address: driver.CUdeviceptr): A {
  driver.memcpyDtoH(into, address, into.byteLength);
  return into;
}

/** Throws unless each value is within `tolerance` of what `expected` gives for its index. */
export function check(values: ArrayLike<number>, expected: (index: number) => number, tolerance = 0): void {
  for (let i = 0; i < values.length; i++) {
    if (!(Math.abs(values[i] - expected(i)) <= tolerance)) {
      throw new Error(`Element ${i} is ${values[i]}, not ${expected(i)}.`);
    }
  }
}
