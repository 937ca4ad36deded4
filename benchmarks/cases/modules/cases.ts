// Loading a module and asking about its kernel, and NVRTC's own calls.
import * as nvrtc from "@cuda-node/bindings-13/nvrtc";
import { type Cases, type HostCase, repeat } from "../../harness/case.ts";
import { compileCubin, loadKernel, loadModule } from "../../harness/driver.ts";

const SOURCE = 'extern "C" __global__ void empty() {}';

function createProgram(headerCount: number): HostCase {
  const names = Array.from({ length: headerCount }, (_, index) => `header${index}.h`);
  const headers = names.map(() => "// nothing");
  return {
    gpu: false,
    bindings: () =>
      repeat(() => nvrtc.destroyProgram(nvrtc.createProgram(SOURCE, "twin.cu", headers, names))),
  };
}

export default {
  load_unload: {
    bindings(driver) {
      const cubin = compileCubin(driver, SOURCE);
      return repeat(() => driver.moduleUnload(driver.moduleLoadData(cubin)));
    },
  },
  get_function: {
    bindings(driver) {
      const module = loadModule(driver, SOURCE);
      return repeat(() => driver.moduleGetFunction(module, "empty"));
    },
  },
  func_get_attribute: {
    bindings(driver) {
      const kernel = loadKernel(driver, SOURCE, "empty");
      return repeat(() => driver.funcGetAttribute(driver.CUfunction_attribute.MAX_THREADS_PER_BLOCK, kernel));
    },
  },
  "create_program/0": createProgram(0),
  "create_program/100": createProgram(100),
  compile_program: {
    gpu: false,
    bindings: () =>
      repeat(() => {
        const program = nvrtc.createProgram(SOURCE, "twin.cu", [], []);
        // With a driver, NVRTC would otherwise answer from its cache.
        nvrtc.compileProgram(program, ["-arch=sm_90", "--no-cache"]);
        nvrtc.destroyProgram(program);
      }),
  },
} satisfies Cases;
