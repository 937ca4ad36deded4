import * as bindings12 from "@cuda-node/bindings-12/driver";
import * as bindings13 from "@cuda-node/bindings-13/driver";
import { afterEach } from "vitest";
import { type EmulatorOptions, reset } from "../../src/index.ts";
import { emulateWithServices } from "../../src/internal.ts";
import { toPtx } from "../corpus/compile.ts";

export const BINDINGS = { 12: bindings12, 13: bindings13 };
export type Driver = typeof bindings13;

export const SEEDS = Array.from({ length: 24 }, (_, seed) => seed);

const SOURCE = `extern "C" {
  __device__ int counter = 5;
  __global__ void store(int* to, int value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }
  __global__ void add(int* to, int value) { to[threadIdx.x] += value; }
  __global__ void append(int* log, int value) { log[1 + atomicAdd(log, 1)] = value; }
  __global__ void hold(const volatile int* flag) { while (*flag == 0) {} }
  __global__ void count(int* to) { *to = ++counter; }
  __global__ void greet(int value) { printf("hello %d\\n", value); }
  __global__ void __launch_bounds__(64) tile(int* to) {
    __shared__ int shared[256];
    shared[threadIdx.x] = *to;
    __syncthreads();
    *to = shared[*to];
  }
}`;

// CUDA 12's PTX loads on either major's driver.
export const PTX = toPtx({ name: "test.cu", language: "cuda", text: SOURCE }, 12, [
  "-arch=compute_75",
  "-lineinfo",
]);

/** Short ways to use a driver, real or emulated, whose first device's context is made current. */
export function toolsFor(driver: Driver) {
  driver.init(0);
  const context = driver.devicePrimaryCtxRetain(0);
  driver.ctxSetCurrent(context);
  let module: bindings13.CUmodule;
  const tools = {
    driver,
    context,
    module: () => {
      module ??= driver.moduleLoadData(PTX);
      return module;
    },
    kernel: (name: string) => driver.moduleGetFunction(tools.module(), name),
    stream: () => driver.streamCreate(driver.CUstream_flags.NON_BLOCKING),
    values: (list: (number | bigint)[]) =>
      list.map((each) => (typeof each === "number" ? Int32Array.of(each) : each)),
    /** Launches one thread. */
    launch(name: string, stream, ...list: (number | bigint)[]) {
      driver.launchKernel(tools.kernel(name), 1, 1, 1, 1, 1, 1, 0, stream, tools.values(list));
    },
    /** The same as the parameters of a graph node. */
    call: (name: string, ...list: (number | bigint)[]) => ({
      ...{ gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 1, blockDimY: 1, blockDimZ: 1 },
      func: tools.kernel(name),
      kernelParams: tools.values(list),
    }),
    record(stream) {
      const event = driver.eventCreate(0);
      driver.eventRecord(event, stream);
      return event;
    },
    follow: (later, earlier) => driver.streamWaitEvent(later, tools.record(earlier), 0),
    upload(values: ArrayLike<number>) {
      const address = driver.memAlloc(4 * values.length);
      driver.memcpyHtoD(address, Int32Array.from(values), 4 * values.length);
      driver.streamSynchronize(null);
      return address;
    },
    /** Waits for the whole context first. */
    read(address: bigint, length = 1) {
      const into = new Int32Array(length);
      driver.ctxSynchronize();
      driver.memcpyDtoH(into, address, into.byteLength);
      return [...into];
    },
  };
  return tools;
}

// Kernels that a test left spinning would slow the others.
afterEach(() => reset());

export function start(options: EmulatorOptions = {}, major: 12 | 13 = 13) {
  const { driver, services } = emulateWithServices(BINDINGS[major] as Driver, options);
  const tools = toolsFor(driver);
  return {
    ...tools,
    services,
    /** Blocks a stream until the returned function is called. */
    hold(stream) {
      const flag = driver.memAllocHost(4);
      services.writeHost(flag, Int32Array.of(0));
      tools.launch("hold", stream, flag);
      return () => services.writeHost(flag, Int32Array.of(1));
    },
  };
}

/** The code of the error that an action throws, less its prefix. */
export function outcomeOf(action: () => unknown): string {
  try {
    action();
    return "SUCCESS";
  } catch (error) {
    if (error.code === undefined) throw error;
    return error.code.replace("CUDA_ERROR_", "");
  }
}
