// A captured chain of 100 small kernels, each adding to the same 256 floats.
import type { Device, Graph } from "@cuda-node/core";
import { type Cases, keep, repeat, repeatAsync } from "../../harness/case.ts";
import { ratio } from "../../harness/targets.ts";

async function chain(gpu: Device, length: number): Promise<Graph> {
  const module = keep(await gpu.compile(`extern "C" __global__ void add(float* x) { x[threadIdx.x] += 1; }`));
  const x = keep(gpu.alloc("f32", 256));
  return keep(
    gpu.capture(() => {
      for (let i = 0; i < length; i++) module.kernels.add.launch({ grid: 1, block: 256 }, x);
    }),
  );
}

export default {
  "replay/100": {
    targets: [ratio("core", "C++", 1.02)],
    async core(gpu) {
      const graph = await chain(gpu, 100);
      const launch = repeat(() => graph.launch());
      // The launches return long before the GPU has run them.
      return async (count) => {
        launch(count);
        await gpu.stream.synchronize();
        return undefined;
      };
    },
  },
  "replay_and_wait/100": {
    targets: [ratio("core", "C++", 1.02)],
    async core(gpu) {
      const graph = await chain(gpu, 100);
      return repeat(() => {
        graph.launch();
        gpu.stream.synchronizeSync();
      });
    },
  },
  "replay_and_await/100": {
    async core(gpu) {
      const graph = await chain(gpu, 100);
      return repeatAsync(() => {
        graph.launch();
        return gpu.stream.synchronize();
      });
    },
  },
} satisfies Cases;
