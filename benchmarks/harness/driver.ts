// Resources for the cases of the bindings. Each is released when the case is over.
import type { CUfunction, CUmodule, CUstream } from "@cuda-node/bindings-13/driver";
import * as nvrtc from "@cuda-node/bindings-13/nvrtc";
import { type Driver, defer } from "./case.ts";

export function createStream(driver: Driver): CUstream {
  const stream = driver.streamCreate(driver.CUstream_flags.NON_BLOCKING);
  defer(() => driver.streamDestroy(stream));
  return stream;
}

export function allocate(driver: Driver, bytes: number): bigint {
  const address = driver.memAlloc(bytes);
  defer(() => driver.memFree(address));
  return address;
}

export function compileCubin(driver: Driver, source: string): Uint8Array {
  const { COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR } = driver.CUdevice_attribute;
  const capability = [COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR].map((attribute) =>
    driver.deviceGetAttribute(attribute, driver.deviceGet(0)),
  );
  const program = nvrtc.createProgram(source, "case.cu", [], []);
  defer(() => nvrtc.destroyProgram(program));
  nvrtc.compileProgram(program, [`-arch=sm_${capability.join("")}`]);
  return nvrtc.getCUBIN(program);
}

export function loadModule(driver: Driver, source: string): CUmodule {
  const module = driver.moduleLoadData(compileCubin(driver, source));
  defer(() => driver.moduleUnload(module));
  return module;
}

export function loadKernel(driver: Driver, source: string, name: string): CUfunction {
  return driver.moduleGetFunction(loadModule(driver, source), name);
}
