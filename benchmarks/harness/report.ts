import { spawnSync } from "node:child_process";
import { cpus, release, totalmem, type } from "node:os";
import type { Contender } from "./case.ts";
import { digits } from "./markdown.ts";
import type { Measurements, Schedule } from "./measure.ts";
import type { Verdict } from "./targets.ts";

export interface Result {
  readonly name: string;
  readonly bytes: number | undefined;
  readonly measurements: Measurements;
  readonly targets: readonly Verdict[];
}

export interface Machine {
  readonly gpu: string | null;
  readonly driver: string | null;
  readonly capability: number;
  readonly cpu: string;
  readonly cores: number;
  readonly memory: number;
  readonly system: string;
  readonly node: string;
}

export interface Report {
  readonly command: string;
  readonly versions: Partial<Record<Contender, string>>;
  readonly schedule: Schedule;
  readonly results: readonly Result[];
  readonly failures: readonly string[];
}

export function describeMachine(): Machine {
  const query = ["--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader", "--id=0"];
  const { status, stdout } = spawnSync("nvidia-smi", query, { encoding: "utf8" });
  const [gpu = null, driver = null, capability = 0] = status === 0 ? stdout.trim().split(", ") : [];
  const [cpu, cores] = [cpus()[0].model, cpus().length];
  return {
    gpu,
    driver,
    capability: Number(capability),
    cpu,
    cores,
    memory: totalmem(),
    system: `${type()} ${release()}`,
    node: process.version,
  };
}

const NAME_WIDTH = 40;
const CELL_WIDTH = 19;
const RATE_FROM_BYTES = 1 << 20;

function formatTime(seconds: number): string {
  if (seconds < 1e-6) return `${digits(seconds * 1e9)} ns`;
  return seconds < 1e-3 ? `${digits(seconds * 1e6)} µs` : `${digits(seconds * 1e3)} ms`;
}

/** A time, or a rate if enough bytes moved for that to say more. */
export function formatFigure(seconds: number, bytes = 0): string {
  return bytes >= RATE_FROM_BYTES ? `${digits(bytes / seconds / 1e9)} GB/s` : formatTime(seconds);
}

function line(name: string, cells: readonly string[]): string {
  return name.padEnd(NAME_WIDTH) + cells.map((cell) => cell.padStart(CELL_WIDTH)).join("");
}

export function formatHeading(contenders: readonly Contender[]): string {
  return line("median, and time relative to C++", contenders);
}

export function formatRow({ name, bytes, measurements }: Result, contenders: readonly Contender[]): string {
  const base = measurements["C++"]?.median;
  const cells = contenders.map((contender) => {
    const seconds = measurements[contender]?.median;
    if (seconds === undefined) return "-";
    const figure = formatFigure(seconds, bytes);
    return base && contender !== "C++" ? `${figure} ${(seconds / base).toFixed(2)}×` : figure;
  });
  return line(name, cells);
}

export function formatSkip(name: string, capability: number): string {
  return `${name.padEnd(NAME_WIDTH)}skipped: needs compute capability ${capability.toFixed(1)}`;
}

export function formatTargets(results: readonly Result[]): string[] {
  return results.flatMap(({ name, targets }) =>
    targets.map(({ text, figure, limit, outcome }) => {
      const label = outcome === "missed" ? "MISSED" : outcome;
      const measured = Number.isNaN(figure) ? "" : `: ${figure.toFixed(2)}`;
      return `${label.padEnd(13)}${name.padEnd(NAME_WIDTH)} ${text}${measured} (at most ${limit.toFixed(2)})`;
    }),
  );
}
