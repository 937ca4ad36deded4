// One launch with four arguments, alone and with a wait for its end. C++ and Python always block.
import { readFileSync } from "node:fs";
import type { CUstream } from "@cuda-node/bindings-13/driver";
import type { Device } from "@cuda-node/core";
import { type Cases, type Driver, keep, repeat, repeatAsync } from "../../harness/case.ts";
import { allocate, createStream, loadKernel } from "../../harness/driver.ts";
import { ratio } from "../../harness/targets.ts";

const SOURCE = readFileSync(new URL("saxpy.cu", import.meta.url), "utf8");

async function coreLauncher(gpu: Device): Promise<() => void> {
  const { saxpy } = keep(await gpu.compile(SOURCE)).kernels;
  const [x, y] = [keep(gpu.zeros("f32", 256)), keep(gpu.zeros("f32", 256))];
  return () => saxpy.launch({ threads: 256, block: 256 }, 2, x, y, 256);
}

function bindingsLauncher(driver: Driver): { stream: CUstream; launch: () => void } {
  const [kernel, stream] = [loadKernel(driver, SOURCE, "saxpy"), createStream(driver)];
  const args = [Float32Array.of(2), allocate(driver, 1024), allocate(driver, 1024), Int32Array.of(256)];
  return { stream, launch: () => driver.launchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, stream, args) };
}

export default {
  launch: {
    targets: [ratio("core", "C++", 1.05)],
    bindings: (driver) => repeat(bindingsLauncher(driver).launch),
    core: async (gpu) => repeat(await coreLauncher(gpu)),
  },
  launch_and_await: {
    targets: [ratio("core", "C++", 1.05)],
    bindings(driver) {
      const { stream, launch } = bindingsLauncher(driver);
      return repeatAsync(() => {
        launch();
        return driver.promises.streamSynchronize(stream);
      });
    },
    async core(gpu) {
      const launch = await coreLauncher(gpu);
      return repeatAsync(() => {
        launch();
        return gpu.stream.synchronize();
      });
    },
  },
  launch_and_block: {
    bindings(driver) {
      const { stream, launch } = bindingsLauncher(driver);
      return repeat(() => {
        launch();
        driver.streamSynchronize(stream);
      });
    },
    async core(gpu) {
      const launch = await coreLauncher(gpu);
      return repeat(() => {
        launch();
        gpu.stream.synchronizeSync();
      });
    },
  },
} satisfies Cases;
