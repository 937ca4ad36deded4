// A small nvidia-smi, on the NVML bindings themselves. cuda-node/system is the shorter way to the same figures.
import * as nvml from "cuda-node/bindings-13/nvml";

/** NVML throws for a reading that the card, its driver or the user's rights cannot give. */
function optional<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof nvml.CudaError) return undefined;
    throw error;
  }
}

const cell = (read: () => string): string => optional(read) ?? "N/A";
const watts = (milliwatts: number): string => `${Math.round(milliwatts / 1000)} W`;
const mebibytes = (bytes: bigint): string =>
  bytes === nvml.NVML_VALUE_NOT_AVAILABLE_ULONGLONG ? "N/A" : `${bytes >> 20n} MiB`;

function printTable(rows: readonly (readonly string[])[]): void {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  console.log();
  for (const row of rows)
    console.log(
      row
        .map((text, column) => text.padEnd(widths[column]))
        .join("  ")
        .trimEnd(),
    );
}

try {
  nvml.init();
} catch (error) {
  console.error(`NVML did not start. It comes with the NVIDIA driver.\n${error}`);
  process.exit(1);
}

const gpus = [["GPU", "Name", "Bus", "Temperature", "Power", "Limit", "Used", "Total", "Busy"]];
const processes = [["GPU", "PID", "Name", "Used"]];

for (let index = 0; index < nvml.deviceGetCount(); index++) {
  const device = optional(() => nvml.deviceGetHandleByIndex(index));
  if (device === undefined) continue;
  gpus.push([
    String(index),
    cell(() => nvml.deviceGetName(device)),
    cell(() => nvml.deviceGetPciInfo(device).busId),
    cell(() => `${nvml.deviceGetTemperature(device, nvml.nvmlTemperatureSensors_t.GPU)} °C`),
    cell(() => watts(nvml.deviceGetPowerUsage(device))),
    cell(() => watts(nvml.deviceGetEnforcedPowerLimit(device))),
    cell(() => mebibytes(nvml.deviceGetMemoryInfoV2(device).used)),
    cell(() => mebibytes(nvml.deviceGetMemoryInfoV2(device).total)),
    cell(() => `${nvml.deviceGetUtilizationRates(device).gpu}%`),
  ]);
  for (const { pid, usedGpuMemory } of optional(() => nvml.deviceGetComputeRunningProcesses(device)) ?? []) {
    processes.push([
      String(index),
      String(pid),
      cell(() => nvml.systemGetProcessName(pid)),
      mebibytes(usedGpuMemory),
    ]);
  }
}

const cuda = nvml.systemGetCudaDriverVersion();
console.log(`Driver ${nvml.systemGetDriverVersion()}, CUDA ${Math.floor(cuda / 1000)}.${(cuda % 1000) / 10}`);
printTable(gpus);
printTable(processes);
nvml.shutdown();
