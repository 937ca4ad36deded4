import {
  type Annotations,
  binary,
  bytes,
  filled,
  groupPages,
  inout,
  input,
  list,
  out,
  queried,
  tagged,
} from "./notes.ts";

/** More than any of NVML's strings needs. */
const TEXT_BYTES = 4096;
const MOST_INSTANCES = 64;
const MOST_PSTATES = 16;

const count = ".*Count";
const listed = (...pairs: [string, string][]) =>
  Object.fromEntries(pairs.map(([items, n]) => [items, list(n)]));

export const nvml: Annotations = {
  file: "nvml",
  error: "NvmlError",
  statuses: "nvmlReturn_t",
  page: groupPages("deploy/nvml-api"),
  describeStatus: "ErrorString",
  tooSmall: "NVML_ERROR_INSUFFICIENT_SIZE",

  functions: {
    ".*": { ".*": { ...filled(TEXT_BYTES, "length|size|bufferSize"), only: "char*" } },
    "(?!.*Get).*Set(?!Create|Wait).*|.*(Profiles|PresetProfile|ProfileParam)(?<!Get.*)": {
      ".*": { as: "in", only: "record*" },
    },
    "Device(ModifyDrainState|QueryDrainState|RemoveGpu|DiscoverGpus)": { pciInfo: input },
    "SystemEventSetFree|SystemRegisterEvents|DeviceLockNvlinkRemapTable": {
      "request|remapTableLockInfo": input,
    },
    DeviceGetGspFirmwareVersion: { version: filled(TEXT_BYTES) },
    DeviceGetPgpuMetadataString: { pgpuMetadata: queried("bufferSize", TEXT_BYTES) },
    SystemGetDriverBranch: { branchInfo: out, length: { as: "hidden", value: 80 } },

    // Lists
    [[
      "SystemGet(HicVersion|TopologyGpuSet)|UnitGetDevices|DeviceGetTopologyNearestGpus",
      "DeviceGetSupported(Memory|Graphics)Clocks|.*Get(Encoder|FBC)Sessions|DeviceGet.*RunningProcesses",
      "DeviceGet(Samples|RetiredPages|(Supported|Creatable|Active)Vgpus|(Vgpu)?(Process)?Utilization)",
      ".*GetAccountingPids|.*PossiblePlacements",
    ].join("|")]: {
      "hwbcEntries|deviceArray|devices|clocksMHz|sessionInfos?|infos|addresses|timestamps": queried(count),
      "pids|utilization|vgpuTypeIds|vgpuInstances|placements": queried(count),
      "samples|utilizationSamples": { ...queried(count), tag: "sampleValType" },
    },
    DeviceGetVgpuProcessUtilization: { utilizationSamples: queried(count) },
    "DeviceGetGpuInstances|GpuInstanceGetComputeInstances": { ".*Instances": queried(count, MOST_INSTANCES) },
    "DeviceGet(Memory|Cpu)Affinity.*": { nodeSet: filled("nodeSetSize"), cpuSet: filled("cpuSetSize") },
    DeviceGetSupportedPerformanceStates: {
      pstates: filled(MOST_PSTATES),
      size: { as: "hidden", value: 4 * MOST_PSTATES },
    },
    DeviceGetFieldValues: { values: { as: "list", count: "valuesCount", returned: true } },
    DeviceClearFieldValues: { values: list("valuesCount") },
    "VgpuInstanceGetMetadata|DeviceGetVgpuMetadata": {
      ".*Metadata": binary(queried("bufferSize", TEXT_BYTES)),
    },
    GetVgpuCompatibility: { ".*Metadata": { as: "image" } },

    // Structs that carry the request as well as the answer
    [[
      "DeviceGet(FanSpeedRPM|CoolerInfo|TemperatureV|ClockOffsets|MemoryLimits|RunningProcessDetailList)",
      "DeviceGet(ConfComputeGpuAttestationReport|(Vgpu)?(Processes|Instances)UtilizationInfo)",
      "DeviceGet(VgpuType(Supported|Creatable)Placements|NvLinkTelemetrySamples|NvlinkRemapTableInfo)",
      "Device(ReadWritePRM|ReadPRMCounters|SetNvlinkBwModeAsync)|GpmMetricsGet|SystemGetCPER",
      "VgpuTypeGetMaxInstancesPerGpuInstance|GpuInstanceGetVgpu(SchedulerState|SchedulerLog|TypeCreatablePlacements)",
      "EventSet(GetContext(Info|Data)|GetGpuOperationalEventContextLegacyXid|Wait_v3)|SystemEventSetWait",
    ].join("|")]: { ".*": { as: "inout", only: "record*" } },
    "DeviceGetVgpuScheduler(State|Log)_v2": { ".*": { as: "inout", only: "record*" } },
    DeviceGetAccountingStats_v2: { stats: inout },
    DeviceSetTemperatureThreshold: { temp: inout },
    "EventSetWait|SystemEventSetCreate": { "data|request": out },
    "DevicePerfMetricsGetSamples|GpmQueryDeviceSupport": { "samples|gpmSupport": out },
  },

  records: {
    Memory: { reserved: { as: "shown" } },
    "Vgpu(Pgpu)?Metadata": { version: { as: "shown" }, opaqueData: bytes },
    "Gpm(MetricsGet|Support)": { version: { as: "hidden", value: 1 } },
    FieldValue: { value: tagged("valueType") },
    PRMCounterValue: { outputValue: tagged("outputType") },
    UUID: { value: tagged("type") },
    "GpmMetric.metricInfo": { ".*": input },

    ProcessDetailList: { procArray: queried("numProcArrayEntries") },
    "(Vgpu)?ProcessesUtilizationInfo": { ".*UtilArray": queried(count) },
    VgpuInstancesUtilizationInfo: { vgpuUtilArray: { ...queried(count), tag: "sampleValType" } },
    EccSramUniqueUncorrectedErrorCounts: { entries: queried(count) },
    "VgpuPlacementList|VgpuCreatablePlacementInfo": { placementIds: queried(count, 256) },
    "VgpuTypeIdInfo|ActiveVgpuInstanceInfo": { "vgpuTypeIds|vgpuInstances": queried(count) },
    EventSetGetContextData: { data: queried("dataSize", TEXT_BYTES) },
    GetCPER: { buffer: queried("bufferSize", 16 * TEXT_BYTES) },
    SystemEventSetWaitRequest: { data: { ...filled("dataSize"), length: "numEvent" } },
    NvlinkTelemetrySample: { samples: filled("sampleCount") },
    "NvlinkTelemetrySamples|PRMCounterList": listed(["telemetrySamples", count], ["counters", "numCounters"]),

    // Fixed arrays, and the fields that say how much of them is in use
    "BridgeChipHierarchy|GpuThermalSettings|UnitFanSpeeds|VgpuSchedulerLog(Info)?|GridLicensableFeatures": {
      "bridgeChipInfo|sensor|fans|logEntries|gridLicensableFeatures": list(count),
    },
    ClkMonStatus: { clkMonList: list("clkMonListSize") },
    GpmMetricsGet: { metrics: list("numMetrics") },
    GpuFabricInfo: { cliques: list("numCliques") },
    NvlinkSupportedBwModes: { bwModes: list("totalBwModes") },
    NvlinkFirmwareInfo: { firmwareVersion: list("numValidEntries") },
    "PerfMetricsSamples?": listed(["samples", "numSamples"], ["controllerData", "numControllerData"]),
    "ConfComputeGpu(Certificate|AttestationReport)": listed(
      ["certChain", "certChainSize"],
      ["attestationCertChain", "attestationCertChainSize"],
      ["attestationReport", "attestationReportSize"],
      ["cecAttestationReport", "cecAttestationReportSize"],
    ),
  },

  unions: {
    Value: {
      tags: "ValueType",
      members: {
        dVal: "DOUBLE",
        siVal: "SIGNED_INT",
        uiVal: "UNSIGNED_INT",
        ulVal: "UNSIGNED_LONG",
        ullVal: "UNSIGNED_LONG_LONG",
        sllVal: "SIGNED_LONG_LONG",
        usVal: "UNSIGNED_SHORT",
      },
    },
    UUIDValue: { tags: "UUIDType", members: { str: "ASCII", bytes: "BINARY" } },
  },

  // The header defines the marker as -1, which no unsigned result equals.
  constants: {
    NVML_VALUE_NOT_AVAILABLE_UINT: 2 ** 32 - 1,
    NVML_VALUE_NOT_AVAILABLE_ULONGLONG: 2n ** 64n - 1n,
  },
  blocking: [
    "Init(WithFlags)?|(System)?EventSetWait|DeviceGetPcieThroughput|DeviceValidateInforom",
    "Device(RemoveGpu|DiscoverGpus|SetMigMode)",
  ],
};
