// Makes the same graph twice, node by node and by capturing a stream, and replays each on new data.
import * as driver from "cuda-node/bindings-13/driver";
import { check, download, load, start } from "./common.ts";

const { context } = start();
const module = load(`
  extern "C" __global__ void countOdd(const int* values, int* count) {
    int odd = __syncthreads_count(values[blockIdx.x * blockDim.x + threadIdx.x] % 2);
    if (threadIdx.x == 0) atomicAdd(count, odd);
  }`);
const func = driver.moduleGetFunction(module, "countOdd");

const n = 2 ** 16;
const [values, count] = [driver.memAlloc(n * 4), driver.memAlloc(4)];
const stream = driver.streamCreate(driver.CUstream_flags.DEFAULT);

function build(): driver.CUgraph {
  const graph = driver.graphCreate(0);
  const zero = { dst: count, value: 0, elementSize: 4, width: 1, height: 1 };
  const cleared = driver.graphAddMemsetNode(graph, [], zero, context);
  const shape = { gridDimX: n / 256, gridDimY: 1, gridDimZ: 1, blockDimX: 256, blockDimY: 1, blockDimZ: 1 };
  driver.graphAddKernelNode(graph, [cleared], { func, ...shape, kernelParams: [values, count] });
  return graph;
}

function capture(): driver.CUgraph {
  driver.streamBeginCapture(stream, driver.CUstreamCaptureMode.THREAD_LOCAL);
  driver.memsetD32Async(count, 0, 1, stream);
  driver.launchKernel(func, n / 256, 1, 1, 256, 1, 1, 0, stream, [values, count]);
  return driver.streamEndCapture(stream);
}

for (const [kind, graph] of Object.entries({ built: build(), captured: capture() })) {
  const executable = driver.graphInstantiate(graph, 0);
  for (let replay = 0; replay < 3; replay++) {
    const input = Int32Array.from({ length: n }, () => Math.random() * 1000);
    driver.memcpyHtoD(values, input, input.byteLength);
    driver.graphLaunch(executable, stream);
    await driver.promises.streamSynchronize(stream);
    check(download(new Int32Array(1), count), () => input.filter((value) => value % 2).length);
  }
  console.log(`The ${kind} graph of ${driver.graphGetNodes(graph).length} nodes is right on every replay.`);
  driver.graphExecDestroy(executable);
  driver.graphDestroy(graph);
}

driver.streamDestroy(stream);
for (const address of [values, count]) driver.memFree(address);
driver.moduleUnload(module);
