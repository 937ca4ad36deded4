import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { CONSTANTS, ENUMS } from "../../src/system/names.ts";

const major = process.env.CUDA_NODE_MAJOR;
const nvml = createRequire(import.meta.url)(`@cuda-node/bindings-${major}/nvml`);

/** Members that have no name of ours, besides each enum's count, its "unknown", and the masks of all and none. */
const LEFT_OUT = {
  "another spelling of a member that has a name": [
    "NVIDIA_VGAMING",
    "CHIPSET_NOT_SUPPORED",
    "PROP",
    "ThrottleReasonUserDefinedClocks",
    "ThrottleReasonGpuIdle",
    "ThrottleReasonApplicationsClocksSetting",
    "ThrottleReasonSyncBoost",
    "ThrottleReasonSwPowerCap",
    "ThrottleReasonSwThermalSlowdown",
    "ThrottleReasonDisplayClockSetting",
  ],
  "a target for the fans, not a limit": ["ACOUSTIC_MIN", "ACOUSTIC_CURR", "ACOUSTIC_MAX", "GPS_CURR"],
};
const NOT_A_VALUE = /^(COUNT|Count|UNKNOWN|INVALID)$|(^|Reason)(All|None)$/;

const membersOf = (table) =>
  table in ENUMS
    ? Object.keys(nvml[table] ?? {})
    : Object.keys(nvml).flatMap((name) => (name.startsWith(table) ? [name.slice(table.length)] : []));

test.each(Object.entries({ ...ENUMS, ...CONSTANTS }))(
  "each member of %s is named or listed as left out",
  (table, names) => {
    const members = membersOf(table);
    const known = [...Object.keys(names), ...Object.values(LEFT_OUT).flat()];
    expect(members.filter((member) => !known.includes(member) && !NOT_A_VALUE.test(member))).toEqual([]);
    // The older major lacks some members, but a name that the newest lacks is misspelt, or was renamed.
    const absent = Object.keys(names).filter((name) => !members.includes(name) && name !== "T23X");
    if (major === "13") expect(absent).toEqual([]);
  },
);
