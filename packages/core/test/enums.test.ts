// Graph nodes, textures, NCCL, process states and NVML's named values have the same check beside their own tests.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { FATAL_STATUSES } from "@cuda-node/native/internal";
import { expect, test } from "vitest";

const major = process.env.CUDA_NODE_MAJOR;
const require = createRequire(import.meta.url);
const driver = require(`@cuda-node/bindings-${major}/driver`);
const enums = { ...driver, ...require(`@cuda-node/bindings-${major}/nvml`) };

const words = (text) => text.match(/\w+/g) ?? [];

function expectAccountedFor(members, known) {
  expect(members.filter((member) => !known.includes(member))).toEqual([]);
  // The older major lacks some members, but a name that the newest lacks is misspelt, or was renamed.
  if (major === "13") expect(known.filter((member) => !members.includes(member))).toEqual([]);
}

/** Each enum, the file that maps its members, and the members that it leaves out. */
const MAPPED_IN_CODE = [
  ["CUmem_advise", "memory/buffers/managed-buffer.ts", ""],
  [
    "CUmem_range_attribute",
    "memory/buffers/managed-buffer.ts",
    // The code puts the names of a location's type and id together, and has no use for the older forms.
    "PREFERRED_LOCATION_TYPE PREFERRED_LOCATION_ID LAST_PREFETCH_LOCATION_TYPE LAST_PREFETCH_LOCATION_ID PREFERRED_LOCATION LAST_PREFETCH_LOCATION",
  ],
  [
    "CUmemLocationType",
    "memory/allocation/location.ts",
    "INVALID NONE HOST_NUMA_CURRENT INVISIBLE DEVICE_LOCALITY_DOMAIN MAX",
  ],
  ["CUmemAllocationType", "memory/allocation/memory-pool.ts", "INVALID MAX"],
  ["CUmemAllocationHandleType", "memory/ipc/pool.ts", "NONE WIN32 WIN32_KMT FABRIC MAX"],
  ["CUmemcpyFlags", "memory/transfers/copy-hints.ts", "DEFAULT"],
  ["CUmemcpySrcAccessOrder", "memory/transfers/copy-hints.ts", "INVALID DURING_API_CALL ANY MAX"],
  [
    "CUlaunchAttributeID",
    "kernel/launch-attributes.ts",
    `IGNORE ACCESS_POLICY_WINDOW SYNCHRONIZATION_POLICY PROGRAMMATIC_EVENT MEM_SYNC_DOMAIN_MAP MEM_SYNC_DOMAIN
     PREFERRED_CLUSTER_DIMENSION LAUNCH_COMPLETION_EVENT DEVICE_UPDATABLE_KERNEL_NODE
     PREFERRED_SHARED_MEMORY_CARVEOUT NVLINK_UTIL_CENTRIC_SCHEDULING PORTABLE_CLUSTER_SIZE_MODE SHARED_MEMORY_MODE`,
  ],
  ["CUclusterSchedulingPolicy", "kernel/launch-attributes.ts", "DEFAULT RUBIN_DSMEM_LOCALITY"],
  ["CUjitInputType", "kernel/target.ts", "CU_JIT_NUM_INPUT_TYPES"],
  ["nvmlEccCounterType_t", "system/health.ts", "ECC_COUNTER_TYPE_COUNT"],
  ["nvmlMemoryErrorType_t", "system/health.ts", "COUNT"],
  ["nvmlPcieUtilCounter_t", "system/links.ts", "COUNT"],
  ["nvmlTemperatureSensors_t", "system/readings.ts", "GPU_MAX COUNT"],
];

test.each(MAPPED_IN_CODE)("each member of %s is mapped or listed as left out", (name, file, leftOut) => {
  const source = readFileSync(new URL(`../src/${file}`, import.meta.url), "utf8");
  const code = words(source.replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, ""));
  const members = Object.keys(enums[name]);
  expectAccountedFor(members, [...members.filter((member) => code.includes(member)), ...words(leftOut)]);
});

/** The errors that leave the device usable, or that come before there is one. */
const NOT_FATAL = `
  INVALID_VALUE OUT_OF_MEMORY NOT_INITIALIZED DEINITIALIZED PROFILER_DISABLED PROFILER_NOT_INITIALIZED
  PROFILER_ALREADY_STARTED PROFILER_ALREADY_STOPPED STUB_LIBRARY CALL_REQUIRES_NEWER_DRIVER DEVICE_UNAVAILABLE
  MULTICAST_RESOURCE_FULL NO_DEVICE INVALID_DEVICE DEVICE_NOT_LICENSED INVALID_IMAGE INVALID_CONTEXT
  CONTEXT_ALREADY_CURRENT MAP_FAILED UNMAP_FAILED ARRAY_IS_MAPPED ALREADY_MAPPED NO_BINARY_FOR_GPU
  ALREADY_ACQUIRED NOT_MAPPED NOT_MAPPED_AS_ARRAY NOT_MAPPED_AS_POINTER UNSUPPORTED_LIMIT
  CONTEXT_ALREADY_IN_USE PEER_ACCESS_UNSUPPORTED INVALID_PTX INVALID_GRAPHICS_CONTEXT JIT_COMPILER_NOT_FOUND
  UNSUPPORTED_PTX_VERSION JIT_COMPILATION_DISABLED UNSUPPORTED_EXEC_AFFINITY UNSUPPORTED_DEVSIDE_SYNC
  INSUFFICIENT_LOADER_VERSION INVALID_SOURCE FILE_NOT_FOUND SHARED_OBJECT_SYMBOL_NOT_FOUND
  SHARED_OBJECT_INIT_FAILED OPERATING_SYSTEM INVALID_HANDLE ILLEGAL_STATE LOSSY_QUERY NOT_FOUND NOT_READY
  LAUNCH_OUT_OF_RESOURCES LAUNCH_INCOMPATIBLE_TEXTURING PEER_ACCESS_ALREADY_ENABLED PEER_ACCESS_NOT_ENABLED
  PRIMARY_CONTEXT_ACTIVE CONTEXT_IS_DESTROYED TOO_MANY_PEERS HOST_MEMORY_ALREADY_REGISTERED
  HOST_MEMORY_NOT_REGISTERED COOPERATIVE_LAUNCH_TOO_LARGE NOT_PERMITTED NOT_SUPPORTED SYSTEM_NOT_READY
  SYSTEM_DRIVER_MISMATCH COMPAT_NOT_SUPPORTED_ON_DEVICE MPS_CONNECTION_FAILED MPS_RPC_FAILURE
  MPS_SERVER_NOT_READY MPS_MAX_CLIENTS_REACHED MPS_MAX_CONNECTIONS_REACHED CDP_NOT_SUPPORTED
  CDP_VERSION_MISMATCH STREAM_CAPTURE_UNSUPPORTED STREAM_CAPTURE_INVALIDATED STREAM_CAPTURE_MERGE
  STREAM_CAPTURE_UNMATCHED STREAM_CAPTURE_UNJOINED STREAM_CAPTURE_ISOLATION STREAM_CAPTURE_IMPLICIT
  CAPTURED_EVENT STREAM_CAPTURE_WRONG_THREAD TIMEOUT GRAPH_EXEC_UPDATE_FAILURE INVALID_CLUSTER_SIZE
  FUNCTION_NOT_LOADED INVALID_RESOURCE_TYPE INVALID_RESOURCE_CONFIGURATION KEY_ROTATION STREAM_DETACHED
  GRAPH_RECAPTURE_FAILURE FABRIC_NOT_READY UNKNOWN`;

test("each of the driver's errors is fatal or listed as not", () => {
  const errors = Object.keys(driver.CUresult).filter((name) => name !== "SUCCESS");
  const notFatal = words(NOT_FATAL).map((name) => `CUDA_ERROR_${name}`);
  const fatal = errors
    .filter((name) => FATAL_STATUSES.includes(driver.CUresult[name]))
    .map((name) => `CUDA_${name}`);
  expect(notFatal.filter((code) => fatal.includes(code))).toEqual([]);
  expectAccountedFor(
    errors.map((name) => `CUDA_${name}`),
    [...fatal, ...notFatal],
  );
});
