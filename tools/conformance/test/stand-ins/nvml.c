/* Just enough of NVML to show each pitfall. */

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                  nvmlProcessInfo_t* infos) {
  const unsigned room = *count;
  *count = 2;
  if (room < 2) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (int i = 0; i < 2; i++) {
    infos[i].pid = 100 + i;
    infos[i].usedGpuMemory = NVML_VALUE_NOT_AVAILABLE;
    infos[i].gpuInstanceId = NVML_VALUE_NOT_AVAILABLE;
  }
  return NVML_SUCCESS;
}

#undef nvmlDeviceGetComputeRunningProcesses

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(void) {
  note("the first revision");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(void) {
  note("the second revision");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t* values) {
  for (int i = 0; i < count; i++) {
    values[i].valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    values[i].value.uiVal = 100 * values[i].fieldId + values[i].scopeId;
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetThermalSettings(nvmlDevice_t device, unsigned index,
                                          nvmlGpuThermalSettings_t* settings) {
  settings->count = 1000000;
  return NVML_SUCCESS;
}
