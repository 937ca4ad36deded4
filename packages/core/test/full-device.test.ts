// This needs a context in which nothing has been freed yet, and so a file of its own.
import { expect, test } from "vitest";
import { Device } from "../src/index.ts";
import { spyOnDriver } from "./support/device.ts";

test("memory is given back on a device too full for another stream", async () => {
  const gpu = Device.get();
  const buffer = gpu.zeros("u8", 64 << 20);
  await gpu.synchronize();
  spyOnDriver("streamCreateWithPriority").mockImplementation(() => expect.unreachable("made a stream"));
  buffer.close();
  gpu.pool.trim();
  expect(gpu.pool.statistics().reserved).toBeLessThan(64 << 20);
});
