// What waiting costs, and how long it keeps the event loop from its other work.
import type { Device, Kernel } from "@cuda-node/core";
import { type Cases, keep, repeat, repeatAsync } from "../../harness/case.ts";
import { longestStall } from "../../harness/stall.js";
import { milliseconds, ratio } from "../../harness/targets.ts";

const targets = [milliseconds("core", 10)];
const LARGE = 2 ** 32;

async function sleeper(gpu: Device): Promise<Kernel> {
  const module = await gpu.compile(`
    __global__ void sleep_for(unsigned nanoseconds) {
      unsigned long long start, now;
      asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
      do asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
    }`);
  return keep(module).kernels.sleep_for;
}

/** A kernel of some microseconds, with a wait that blocks and then with one that is awaited. */
function lateness(microseconds: number): Cases {
  const blocking = `block_for_kernel/${microseconds}`;
  const launcher = async (gpu: Device) => {
    const kernel = await sleeper(gpu);
    return () => kernel.launch({ threads: 1 }, microseconds * 1e3);
  };
  return {
    [blocking]: {
      async core(gpu) {
        const launch = await launcher(gpu);
        return repeat(() => {
          launch();
          gpu.stream.synchronizeSync();
        });
      },
    },
    [`await_kernel/${microseconds}`]: {
      targets: [ratio("core", "core", 1.02, blocking)],
      async core(gpu) {
        const launch = await launcher(gpu);
        return repeatAsync(() => {
          launch();
          return gpu.stream.synchronize();
        });
      },
    },
  };
}

export default {
  ...lateness(100),
  ...lateness(1000),
  ...lateness(10_000),
  await_idle_stream: { core: (gpu) => repeatAsync(() => gpu.stream.synchronize()) },
  thousand_waits_on_64_streams: {
    async core(gpu) {
      const kernel = await sleeper(gpu);
      const streams = Array.from({ length: 64 }, () => keep(gpu.createStream()));
      const launchAndWait = (_: unknown, index: number) => {
        const stream = streams[index % streams.length];
        kernel.launch({ threads: 1, stream }, 100_000);
        return stream.synchronize();
      };
      return repeatAsync(() => Promise.all(Array.from({ length: 1000 }, launchAndWait)));
    },
  },
  stall_during_2_s_kernel: {
    targets,
    once: true,
    async core(gpu) {
      const kernel = await sleeper(gpu);
      return () =>
        longestStall(() => {
          kernel.launch({ threads: 1 }, 2e9);
          return gpu.stream.synchronize();
        });
    },
  },
  stall_during_4_gib_upload: {
    targets,
    once: true,
    core(gpu) {
      const [device, host] = [keep(gpu.alloc("u32", LARGE / 4)), new Uint32Array(LARGE / 4)];
      return () => longestStall(() => device.upload(host));
    },
  },
  stall_during_4_gib_read: {
    targets,
    once: true,
    core(gpu) {
      const [device, into] = [keep(gpu.zeros("u32", LARGE / 4)), new Uint32Array(LARGE / 4)];
      return () => longestStall(() => device.read({ into }));
    },
  },
} satisfies Cases;
