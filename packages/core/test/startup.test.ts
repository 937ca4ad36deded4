import { describeWith, gpu as realGpu, runNode } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { chooseMajor } from "../src/backend/choice.ts";
import { configure, Device } from "../src/index.ts";
import { explainMajor } from "../src/internal.ts";

describe("the choice of major", () => {
  const facts = {
    pinned: undefined,
    hardware: { driverVersion: 13000, oldestGpu: 90 },
    bindingsProblem: () => undefined,
    hasCompiler: () => true,
  };

  test.each([
    ["is the newest", {}, 13, /newest/],
    ["follows a pin", { pinned: 12 }, 12, /pinned/],
    ["suits an older driver", { hardware: { driverVersion: 12080, oldestGpu: 90 } }, 12, /only CUDA 12.8/],
    ["suits an older GPU", { hardware: { driverVersion: 13000, oldestGpu: 70 } }, 12, /capability 7.5/],
    [
      "prefers one with a compiler",
      { hasCompiler: (major) => major === 12 },
      12,
      /compiler is not installed/,
    ],
    ["needs no compiler", { hasCompiler: () => false }, 13, /newest/],
    ["needs no driver", { hardware: undefined }, 13, /newest/],
    [
      "is among those installed",
      { bindingsProblem: (major) => (major === 13 ? "absent" : undefined) },
      12,
      /absent/,
    ],
    [
      "never overrules a pin",
      { pinned: 13, hardware: { driverVersion: 12080, oldestGpu: 90 } },
      undefined,
      /Update/,
    ],
  ])("%s", (_, change, major, reason) => {
    const choice = chooseMajor({ ...facts, ...change });
    expect(choice.major).toBe(major);
    expect(choice.reasons.join("\n")).toMatch(reason);
  });
});

test("after first use, configure accepts only what is in use", () => {
  Device.get();
  const { major } = explainMajor();
  expect(major).toBe(Number(process.env.CUDA_NODE_MAJOR));
  configure({ major });
  expect(() => configure({ major: 25 - major })).toThrow(`CUDA ${major} is already in use`);
  expect(() => configure({ emulate: 5 })).toThrow(/already in use/);
  expect(() => configure({ major: 11 })).toThrow(/one of 12, 13, got 11/);
});

test("a device is shared, and describes itself", () => {
  const gpu = Device.get();
  const { computeCapability, multiprocessors } = gpu.properties;
  expect(Device.list()[0]).toBe(gpu);
  expect(gpu.arch).toBe(`sm_${computeCapability.major}${computeCapability.minor}`);
  expect(gpu.uuid).toMatch(/^GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
  expect(gpu.attribute("MULTIPROCESSOR_COUNT")).toBe(multiprocessors);
  expect(() => gpu.attribute("WARPSIZE")).toThrow(/Did you mean "WARP_SIZE"/);
  expect(() => Device.get(99)).toThrow(RangeError);
});

describeWith(
  { name: "a machine with no GPU", required: false, present: !realGpu.present },
  "with no driver",
  () => {
    const env = { CUDA_NODE_EMULATE: "" };

    test("isAvailable is false and silent, and the emulator can still be chosen", async () => {
      const outcome = await runNode(
        `import { configure, isAvailable } from "@cuda-node/core";
       const before = isAvailable();
       configure({ emulate: 1 });
       console.log(before, isAvailable());`,
        { env },
      );
      expect(outcome).toMatchObject({ code: 0, stdout: "false true\n", stderr: "" });
    });

    test("Device.get says that the driver is missing", async () => {
      const { stderr } = await runNode(`import { Device } from "@cuda-node/core"; Device.get();`, { env });
      expect(stderr).toMatch(/The NVIDIA driver is missing/);
      expect(stderr).toContain("ERR_NO_DRIVER");
    });
  },
);

test.each([
  [{ CUDA_NODE_MAJOR: "11" }, /CUDA_NODE_MAJOR needs one of "12", "13", got "11"/],
  [{ CUDA_NODE_EMULATE: "yes" }, /CUDA_NODE_EMULATE needs a number of devices, got "yes"/],
])("%o is refused by name", async (env, message) => {
  const { stderr } = await runNode(`import { Device } from "@cuda-node/core"; Device.get();`, { env });
  expect(stderr).toMatch(message);
});
