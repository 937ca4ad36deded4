/* Enough of CUPTI to be profiled through. The test's own calls play the driver's part. */
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_CallbackFunc callback;
static uint8_t* buffer;
static size_t size, used, most;
static uint32_t correlation;

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) { *text = "failed"; return 0; }
CUptiResult cuptiGetTimestamp(uint64_t* time) { *time = 1700000000000000000; return 0; }
CUptiResult cuptiGetVersion(uint32_t* version) { *version = CUPTI_API_VERSION; return 0; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { note("enable %d", kind); return 0; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { note("disable %d", kind); return 0; }
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) { note("unsubscribe"); callback = 0; return 0; }
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle s, CUpti_CallbackDomain d, CUpti_CallbackId id) { return 0; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc function, void* data) {
  if (callback || setting("OTHER_TOOL", 0)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  callback = function;
  *subscriber = (void*)8;
  return 0;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  *name = "cuLaunchKernel";
  return id == 1 ? 0 : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc r, CUpti_BuffersCallbackCompleteFunc c) {
  request = r;
  complete = c;
  return 0;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t* dropped) {
  *dropped = setting("LOST", 0);
  return setting("COUNT_STATUS", 0);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* start, size_t valid, CUpti_Activity** record) {
  uint8_t* next = *record ? (uint8_t*)*record + sizeof(CUpti_ActivityKernel13) : start;
  *record = (CUpti_Activity*)next;
  return next < start + valid ? 0 : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

static void hand_back(void) {
  if (buffer) call_from_thread(complete, (uintptr_t[6]){0, 0, (uintptr_t)buffer, size, used});
  buffer = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  if (!setting("KEEP_BUFFER", 0)) hand_back();
  return 0;
}

/* Launches `count` kernels of 2 µs. They start `after` µs from the profile's start, and with 0 they have not ended. */
CUptiResult cuptiComputeCapabilitySupported(int count, int after, int* unused) {
  for (int i = 0; i < count; i++) {
    uint64_t shared;
    CUpti_CallbackData data = {.correlationId = ++correlation, .correlationData = &shared};
    for (int site = 0; site < 2; site++) {
      data.callbackSite = site;
      callback(0, CUPTI_CB_DOMAIN_DRIVER_API, 1, &data);
    }
    if (used + sizeof(CUpti_ActivityKernel13) > size) hand_back();
    if (!buffer) request(&buffer, &size, &most), used = 0;
    const uint64_t start = 1700000000000000000 + 1000ll * after;
    *(CUpti_ActivityKernel13*)(buffer + used) = (CUpti_ActivityKernel13){
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start, .end = after ? start + 2000 : 0,
        .deviceId = 1, .streamId = 7, .gridX = 2, .gridY = 3, .gridZ = 4, .blockX = 5, .blockY = 6, .blockZ = 7,
        .correlationId = correlation, .name = after < 0 ? (char*)8 : "_ZN3lib4workEv"};
    used += sizeof(CUpti_ActivityKernel13);
  }
  return 0;
}
