import { describeWith, program, useStandIn } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { UnsupportedError } from "../../src/index.ts";
import { Gpu } from "../../src/system/index.ts";

/** The stand-in's number for the last setting that it took, and that setting's two values. */
function lastSetting() {
  const [bits] = Gpu.get(0).fields([9005]);
  return [bits >> 48n, (bits >> 24n) & 0xffffffn, bits & 0xffffffn].map(Number);
}

describeWith(program("c++"), "settings on a stand-in NVML", () => {
  useStandIn("nvml");

  // No test may change a real card.
  beforeAll(() => expect(Gpu.get(0).name).toBe("Stand-in Server"));

  test.each([
    ["setPersistenceMode", 0, [true], [1, 1, 0]],
    ["setComputeMode", 0, ["exclusive-process"], [2, 3, 0]],
    ["setEccMode", 0, [false], [3, 0, 0]],
    ["setMigMode", 0, [true], [4, 1, 0]],
    ["setPowerLimit", 3, [312.5], [5, 312500, 0]],
    ["setPowerLimit", 3, [null], [5, 650000, 0]],
    ["lockClock", 0, ["graphics", { min: 900, max: 1400 }], [6, 900, 1400]],
    ["lockClock", 0, ["graphics", null], [7, 0, 0]],
    ["lockClock", 0, ["memory", { min: 1593, max: 1593 }], [8, 1593, 1593]],
    ["setFanSpeed", 1, [1, 80], [9, 1, 80]],
    ["setFanSpeed", 1, [1, null], [10, 1, 0]],
    ["setThreadAffinity", 0, [true], [11, 0, 0]],
    ["setThreadAffinity", 0, [false], [12, 0, 0]],
    ["clearFields", 0, [[1, { field: 138, scope: 2 }]], [13, 138, 2]],
  ])("%s on GPU %i with %j reaches NVML in its units", (setter, index, args, setting) => {
    Gpu.get(index)[setter](...args);
    expect(lastSetting()).toEqual(setting);
  });

  test.each([
    ["setPersistenceMode", 0, [], /true or false/],
    ["setEccMode", 0, ["false"], /true or false/],
    ["setComputeMode", 0, ["exclusive"], /one of/],
    ["setPowerLimit", 3, [350_000], /200 to 700 watts/],
    ["setPowerLimit", 3, [Number.NaN], /200 to 700 watts/],
    ["setPowerLimit", 3, [], /watts, or null/],
    ["lockClock", 0, ["graphics"], /an object/],
    ["lockClock", 0, ["graphics", { min: 2, max: 1 }], /max needs/],
    ["setFanSpeed", 1, [2, 50], /fan needs an integer from 0 to 1/],
    ["setFanSpeed", 1, [0], /percent needs/],
    ["clearFields", 0, [[1, "NO_SUCH"]], /unknown field/],
  ])("%s on GPU %i with %j changes nothing", (setter, index, args, message) => {
    const before = lastSetting();
    expect(() => Gpu.get(index)[setter](...args)).toThrow(message);
    expect(lastSetting()).toEqual(before);
  });

  test("a refusal says whether rights, the card or the driver are lacking", () => {
    expect(() => Gpu.get(3).setEccMode(true)).toThrow("setEccMode needs an administrator's rights.");
    expect(() => Gpu.get(1).setEccMode(true)).toThrow(UnsupportedError);
    expect(() => Gpu.get(0).lockClock("memory", null)).toThrow(UnsupportedError);
    expect(() => Gpu.get(0).setFanSpeed(0, 50)).toThrow("no fans");
    expect(() => Gpu.get(0).setPowerLimit(300)).toThrow(UnsupportedError);
  });
});
