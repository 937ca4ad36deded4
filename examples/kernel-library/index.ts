// A library whose kernel is compiled before it ships, so that its users need only the driver.
// After a change to histogram.ts, run `CUDA_NODE_MAJOR=12 npm run compile` in examples/: more drivers read
// CUDA 12's PTX. Adding `sm_` architectures there would spare the driver from assembling it.
import type { Device } from "cuda-node";
import code from "./histogram.generated.ts";

export interface ByteCounter extends Disposable {
  /** How often each of the 256 values occurs. */
  count(bytes: Uint8Array): Promise<number[]>;
}

export async function createByteCounter(gpu: Device): Promise<ByteCounter> {
  const module = await gpu.load(code);
  const config = { grid: 4 * gpu.properties.multiprocessors, block: 256 };
  return {
    async count(bytes) {
      using input = gpu.from(bytes);
      using counts = gpu.zeros("u64", 256);
      module.kernels.histogram.launch(config, input, counts);
      return Array.from(await counts.read(), Number);
    },
    [Symbol.dispose]: () => module.close(),
  };
}
