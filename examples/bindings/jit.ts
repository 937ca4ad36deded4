// Writes a kernel for one polynomial at run time. NVRTC makes PTX of it, which the driver assembles.
import * as driver from "cuda-node/bindings-13/driver";
import * as nvrtc from "cuda-node/bindings-13/nvrtc";
import { check, download, start } from "./common.ts";

start();
const coefficients = [3, -7, 0, 11];
const horner = coefficients.map(String).reduce((inner, next) => `(${inner}) * x + ${next}`);
const source = `
  template <class T> __global__ void tabulate(T* values) {
    T x = threadIdx.x;
    values[threadIdx.x] = ${horner};
  }`;

const program = nvrtc.createProgram(source, "polynomial.cu", [], []);
nvrtc.addNameExpression(program, "tabulate<double>");
await nvrtc.promises.compileProgram(program, ["-arch=compute_75"]);
const [ptx, symbol] = [nvrtc.getPTX(program), nvrtc.getLoweredName(program, "tabulate<double>")];
nvrtc.destroyProgram(program);

const module = driver.moduleLoadDataEx(ptx, { [driver.CUjit_option.MAX_REGISTERS]: 32 });
const tabulate = driver.moduleGetFunction(module, symbol);
const values = driver.memAlloc(128 * 8);
driver.launchKernel(tabulate, 1, 1, 1, 128, 1, 1, 0, null, [values]);

check(download(new Float64Array(128), values), (x) => 3 * x ** 3 - 7 * x ** 2 + 11);
const registers = driver.funcGetAttribute(driver.CUfunction_attribute.NUM_REGS, tabulate);
console.log(`${horner} is right, as ${symbol} with ${registers} registers.`);

driver.memFree(values);
driver.moduleUnload(module);
