// Copies between the host and the GPU, by size. Each is timed until the data has arrived.
import type { Device } from "@cuda-node/core";
import { type Cases, type GpuCase, keep, repeat, repeatAsync } from "../../harness/case.ts";
import { ratio, type Target } from "../../harness/targets.ts";

const LARGEST = 256 << 20;
const SIZES = [4, 4 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20, 16 << 20, LARGEST];

/** Pages that have never been written would make the first copies pay for their faults. */
function hostArray(bytes: number): Uint8Array {
  return new Uint8Array(bytes).fill(1);
}

type SetUp = (gpu: Device, bytes: number) => ReturnType<NonNullable<GpuCase["core"]>>;

function bySize(name: string, limit: number, whenLargest: Target, setUp: SetUp): Cases {
  const level = ratio("core", "CuPy", limit);
  return Object.fromEntries(
    SIZES.map((bytes): [string, GpuCase] => [
      `${name}/${bytes}`,
      {
        bytes,
        targets: bytes === LARGEST ? [level, whenLargest] : [level],
        core: (gpu) => setUp(gpu, bytes),
      },
    ]),
  );
}

function pinned(direction: "up" | "down"): GpuCase {
  return {
    bytes: LARGEST,
    targets: [ratio("core", "C++", 1 / 0.97)],
    core(gpu) {
      const [device, host] = [keep(gpu.zeros("u8", LARGEST)), keep(gpu.allocPinned("u8", LARGEST))];
      const [to, from] = direction === "up" ? [device, host] : [host, device];
      return repeatAsync(() => {
        to.copyFrom(from);
        return gpu.stream.synchronize();
      });
    },
  };
}

function nearPinned(direction: "up" | "down"): Target {
  return ratio("core", "C++", 1 / 0.8, `pinned_${direction}/${LARGEST}`);
}

export default {
  [`pinned_up/${LARGEST}`]: pinned("up"),
  [`pinned_down/${LARGEST}`]: pinned("down"),
  ...bySize("write", 1.15, nearPinned("up"), (gpu, bytes) => {
    const [device, host] = [keep(gpu.alloc("u8", bytes)), hostArray(bytes)];
    return repeat(() => {
      device.write(host);
      gpu.stream.synchronizeSync();
    });
  }),
  ...bySize("read_into", 1.15, nearPinned("down"), (gpu, bytes) => {
    const [device, into] = [keep(gpu.zeros("u8", bytes)), hostArray(bytes)];
    return repeatAsync(() => device.read({ into }));
  }),
  ...bySize("read", 1, ratio("core", "CuPy", 1 / 4), (gpu, bytes) => {
    const device = keep(gpu.zeros("u8", bytes));
    return repeatAsync(() => device.read());
  }),
} satisfies Cases;
