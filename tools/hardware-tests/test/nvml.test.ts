import type { nvmlDevice_t } from "@cuda-node/bindings-13/nvml";
import { describeWith, gpu, nvidiaSmi } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { nvml } from "../src/bindings.ts";
import { plainName } from "../src/models.ts";
import {
  type Answer,
  ask,
  changes,
  functions,
  queries,
  reads,
  requestsForPython,
} from "../src/nvml-queries.ts";
import { askPython, cudaPython } from "../src/witnesses.ts";

/** Readings that move between two calls, or that belong to one process. */
const MOVING =
  /Handle|Utilization|Throughput|Samples|PowerUsage|Energy|Temperature$|TemperatureV|Margin|Thermal|Memory(Info|Usage)|Process|Clock(Info|Freqs)?$|Current|Violation|Pstates|PerformanceState$|PowerState|FieldValues|Curr|PcieSpeed|BBX/;

/** cuda.bindings 13.3 gives a MIG profile no name, fails on no instances, and accepts a vGPU that does not exist. */
const DISPUTED = /ProfileInfo(ById)?V\.name$|^(deviceGetGpuInstances|vgpuInstanceGetMetadata) status$/;

/** Pairs the scalars that two spellings of one value both have. */
function pairs(ours: unknown, theirs: unknown, path: string): [string, string, string][] {
  if (typeof ours !== "object" || ours === null) {
    if (typeof theirs === "object") return [];
    return [[path, String(ours), String(theirs)]];
  }
  if (typeof theirs !== "object" || theirs === null || ArrayBuffer.isView(ours)) return [];
  const others = new Map(Object.entries(theirs).map(([key, value]) => [plainName(key), value]));
  return Object.entries(ours).flatMap(([key, value], index) => {
    const twin = Array.isArray(theirs) ? theirs[index] : others.get(plainName(key));
    return twin === undefined ? [] : pairs(value, twin, `${path}.${key}`);
  });
}

test("every NVML function is known to read, to change something, or to be tested by name", () => {
  const others = functions.filter((query) => !reads(query) && !changes(query)).map(({ name }) => name);
  expect(others.filter((name) => name !== "deviceReadPRMCountersV1").sort()).toEqual([
    "deviceRegisterEvents",
    "deviceValidateInforom",
    "gpmMetricsGet",
    "gpmMigSampleGet",
    "gpmSampleAlloc",
    "gpmSampleFree",
    "gpmSampleGet",
    "init",
    "initWithFlags",
    "shutdown",
    "systemRegisterEvents",
  ]);
});

describeWith(gpu, "NVML", () => {
  let device: nvmlDevice_t;
  beforeAll(() => {
    nvml.init();
    device = nvml.deviceGetHandleByIndex(0);
    return () => nvml.shutdown();
  });

  // A wrong struct version or buffer size is the bindings' fault. These are the card's or the host's answers.
  const REFUSAL = /NOT_SUPPORTED|NO_PERMISSION|NOT_FOUND|INVALID_ARGUMENT|DEPRECATED|NOT_READY/;

  test.each(queries.map((query) => [query.name, query] as const))(
    "%s answers or is declined",
    (name, query) => {
      const answer = ask(query, device);
      // With confidential computing off, its certificates fail with no reason given.
      const refusal = /ConfComputeGpu(Certificate|Attestation)/.test(name)
        ? /UNKNOWN|NOT_SUPPORTED/
        : REFUSAL;
      if (answer.code) expect(answer.code).toMatch(refusal);
      else expect(answer.value).toBeDefined();
    },
  );

  describeWith(cudaPython, "beside cuda.bindings", () => {
    test("each query gives the same status, and the same value if it holds still", () => {
      const theirs = askPython<Record<string, Answer>>("nvml_queries", requestsForPython(device));
      const ours = Object.fromEntries(queries.map((query) => [query.name, ask(query, device)]));
      const compared = Object.entries(theirs).flatMap(([name, answer]) => [
        ...pairs(ours[name]?.status ?? 0, answer.status ?? 0, `${name} status`),
        ...(MOVING.test(name) ? [] : pairs(ours[name]?.value, answer.value ?? null, name)),
      ]);
      expect(compared.length).toBeGreaterThan(200);
      expect(compared.filter(([path, mine, other]) => mine !== other && !DISPUTED.test(path))).toEqual([]);
    });
  });

  test("identity and limits agree with nvidia-smi", () => {
    const ours = {
      name: nvml.deviceGetName(device),
      uuid: nvml.deviceGetUUID(device),
      driver_version: nvml.systemGetDriverVersion(),
      vbios_version: nvml.deviceGetVbiosVersion(device),
      "pci.bus_id": nvml.deviceGetPciInfo(device).busId,
      "memory.total": String(nvml.deviceGetMemoryInfoV2(device).total >> 20n),
      "clocks.max.sm": String(nvml.deviceGetMaxClockInfo(device, nvml.nvmlClockType_t.SM)),
      "enforced.power.limit": (nvml.deviceGetEnforcedPowerLimit(device) / 1000).toFixed(2),
    };
    expect(ours).toEqual(nvidiaSmi(0, ...Object.keys(ours)));
  });

  test("the card's own record checks out", async () => {
    await expect(nvml.promises.deviceValidateInforom(device)).resolves.toBeUndefined();
  });

  test("waiting for an event times out, as a promise too", async () => {
    const set = nvml.eventSetCreate();
    nvml.deviceRegisterEvents(device, nvml.nvmlEventTypeXidCriticalError, set);
    await expect(nvml.promises.eventSetWait(set, 20)).rejects.toMatchObject({ code: "NVML_ERROR_TIMEOUT" });
    nvml.eventSetFree(set);
  });

  test("two performance samples give a metric", async ({ skip }) => {
    skip(!nvml.gpmQueryDeviceSupport(device).isSupportedDevice, "needs GPU performance monitoring");
    const [sample1, sample2] = [nvml.gpmSampleAlloc(), nvml.gpmSampleAlloc()];
    nvml.gpmSampleGet(device, sample1);
    await new Promise((resolve) => setTimeout(resolve, 150));
    nvml.gpmSampleGet(device, sample2);
    const { metrics } = nvml.gpmMetricsGet({ sample1, sample2, metrics: [{ metricId: 2 }] });
    expect(metrics[0]).toMatchObject({ metricId: 2, nvmlReturn: 0 });
    expect(metrics[0]?.value).toBeLessThanOrEqual(100);
    nvml.gpmSampleFree(sample1);
    nvml.gpmSampleFree(sample2);
  });
});
