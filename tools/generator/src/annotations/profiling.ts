import { type Annotations, address, inout, input, list, optionalInput, out, tagged } from "./notes.ts";

/** One value of the attribute's own type, which the header names only in its comments. */
const attributeValue = { as: "host", extent: "valueSize" } as const;

export const cupti: Annotations = {
  file: "cupti",
  error: "CuptiError",
  statuses: "CUptiResult",
  page: () => "https://docs.nvidia.com/cupti/api/modules.html",
  nameStatus: "GetResultString",
  returnStatus: "GetLastError",
  versionWeights: [10000, 100, 0],
  hot: "GetTimestamp|Activity(Push|Pop)ExternalCorrelationId",
  // CUPTI fills these, in the revision of the installed library, and a stale pointer in one would crash a decoder.
  laidOut:
    "CUpti_(Activity(?!(UnifiedMemoryCounter|PCSampling)?Config$|AutoBoostState|FieldSelection).*|\\w+Data|BufferCallback.*)",
  // Its offsets differ on Windows.
  opaque: "CUpti_ActivityFieldLayoutEntry",
  functions: {
    // CUPTI waits for these on its own threads, so they are C functions. `ActivityCollector` has some.
    "Subscribe.*": { callback: { as: "nativeCallback" }, subscriber: out, pParams: optionalInput },
    "ActivityRegister.*": { "func.*": address },
    ActivityGetNextRecord: { buffer: address, record: { ...inout, target: "void*" } },
    "Activity(Get|Set)Attribute": { valueSize: inout, value: attributeValue },
    "Activity(Enable|Disable)(AndDump)?": { "p?ActivityConfig": optionalInput },
    ActivityConfigureUnifiedMemoryCounter: { config: list("count") },
    ActivityConfigurePCSampling: { config: input },
    SupportedDomains: { domainTable: { as: "lent", count: "domainCount" } },
    // This is enough whether the size counts items or bytes, which the header leaves open.
    "ActivityGetEnabledKinds|GetEnabledCallbacks": {
      buffer: { as: "room", capacity: 8192, count: "bufferSize", length: "enabled\\w+Count" },
    },
  },
  records: {
    ".*ActivityFieldSelection": { pFieldIds: list("numFields") },
    ".*SubscriberParams": { oldSubscriberName: address },
  },
  blocking: ["ActivityFlushAll"],
};

export const nvtx: Annotations = {
  file: "nvtx",
  error: "CudaError",
  page: () => "https://nvidia.github.io/NVTX/doxygen/",
  functions: {
    // A `wchar_t` differs between platforms, and each of these has a twin that takes a string.
    ".*W": { "message|name|string": address },
    Initialize: { reserved: address },
    DomainResourceCreate: { attribs: input },
  },
  records: {
    "nvtx.*Attributes": { version: { as: "hidden", value: 3 }, message: tagged("messageType") },
    nvtxEventAttributes: { size: { as: "hidden", value: 48 }, payload: tagged("payloadType") },
    nvtxResourceAttributes: { size: { as: "hidden", value: 32 } },
    nvtxMessageValue: { unicode: address },
  },
  unions: {
    nvtxMessageValue: {
      tags: "nvtxMessageType",
      members: { ascii: "TYPE_ASCII", unicode: "TYPE_UNICODE", registered: "TYPE_REGISTERED" },
    },
    payload: {
      tags: "nvtxPayloadType",
      members: {
        ullValue: "TYPE_UNSIGNED_INT64",
        llValue: "TYPE_INT64",
        dValue: "TYPE_DOUBLE",
        uiValue: "TYPE_UNSIGNED_INT32",
        iValue: "TYPE_INT32",
        fValue: "TYPE_FLOAT",
      },
    },
  },
};
