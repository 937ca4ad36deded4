// Serves the GPUs' readings to Prometheus, on this machine only: `prometheus-exporter.ts [port]`.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { CudaError } from "cuda-node";
import { events, Gpu, isAvailable } from "cuda-node/system";

type Labels = Record<string, string | number | null>;
type Sample = [metric: string, value: number | null, labels?: Labels];

const xidCounts = new Map<Gpu, number>();

function samplesOf(gpu: Gpu): Sample[] {
  const [memory, utilization, power, clocks] = [gpu.memory(), gpu.utilization(), gpu.power(), gpu.clocks()];
  return [
    ["gpu_info", 1, { uuid: gpu.uuid, name: gpu.name }],
    ["gpu_memory_used_bytes", memory.used],
    ["gpu_memory_total_bytes", memory.total],
    ["gpu_utilization_ratio", utilization.gpu && utilization.gpu / 100],
    ["gpu_power_watts", power.draw],
    ["gpu_energy_joules_total", power.energy],
    ["gpu_temperature_celsius", gpu.temperature().gpu],
    ["gpu_sm_clock_hertz", clocks.sm.current && clocks.sm.current * 1e6],
    ["gpu_xid_errors_total", xidCounts.get(gpu) ?? null],
    ...(clocks.eventReasons ?? []).map((reason): Sample => ["gpu_clock_event", 1, { reason }]),
    ...(gpu.processes() ?? []).map(
      ({ pid, name, usedMemory }): Sample => ["gpu_process_memory_bytes", usedMemory, { pid, name }],
    ),
  ];
}

/** A card that has failed is reported as down, beside the others. */
function samplesOrDown(gpu: Gpu): Sample[] {
  try {
    return [["gpu_up", 1], ...samplesOf(gpu)];
  } catch (error) {
    if (error instanceof CudaError) return [["gpu_up", 0]];
    throw error;
  }
}

function formatLabels(labels: Labels): string {
  const escaped = (value: unknown): string =>
    String(value ?? "")
      .replace(/["\\]/g, "\\$&")
      .replaceAll("\n", "\\n");
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${escaped(value)}"`)
    .join();
}

function scrape(): string {
  const metrics = new Map<string, string>();
  for (const gpu of Gpu.list()) {
    for (const [metric, value, labels] of samplesOrDown(gpu)) {
      // A reading that the card lacks is left out, since zero would be a lie.
      if (value === null) continue;
      const above =
        metrics.get(metric) ?? `# TYPE ${metric} ${metric.endsWith("_total") ? "counter" : "gauge"}\n`;
      metrics.set(metric, `${above}${metric}{${formatLabels({ gpu: gpu.index, ...labels })}} ${value}\n`);
    }
  }
  return [...metrics.values()].join("");
}

async function countXids(gpu: Gpu): Promise<void> {
  const errors = events({ gpus: [gpu], types: ["xid"] });
  xidCounts.set(gpu, 0);
  for await (const _ of errors) xidCounts.set(gpu, (xidCounts.get(gpu) ?? 0) + 1);
}

if (!isAvailable()) {
  console.error("NVML did not start. It comes with the NVIDIA driver.");
  process.exit(1);
}

for (const gpu of Gpu.list()) {
  countXids(gpu).catch((error) => {
    xidCounts.delete(gpu);
    console.error(`Xid errors are not counted: ${error.message}`);
  });
}

const server = createServer((request, response) => {
  if (request.url !== "/metrics") response.writeHead(404).end("Try /metrics.\n");
  else response.writeHead(200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(scrape());
});
server.listen(Number(process.argv[2] ?? 9835), "127.0.0.1", () => {
  const { address, port } = server.address() as AddressInfo;
  console.log(`http://${address}:${port}/metrics`);
});
