// Kernels on the emulator, in a process of their own. saxpy is held against a plain JavaScript loop.

import { type Case, type Cases, repeat } from "../../harness/case.ts";
import { runScript } from "../../harness/new-process.ts";
import { ratio, type Target } from "../../harness/targets.ts";

const MILLION = 1e6;

function emulate(elements: number, threads: number, checks = true): { seconds: number; growth: number } {
  return runScript(new URL("child.js", import.meta.url), [elements, threads, Number(checks)].map(String));
}

function emulated(elements: number, targets: Target[], checks = true): Case {
  return { gpu: false, once: true, targets, core: () => () => emulate(elements, elements, checks).seconds };
}

function varied(checks: "on" | "off"): Case {
  const each = () => runScript<Record<string, number>>(new URL("workloads.js", import.meta.url), [checks]);
  return {
    gpu: false,
    once: true,
    rounds: 1,
    core: () => () => Object.values(each()).reduce((a, b) => a + b),
  };
}

function saxpy(a: number, x: Float32Array, y: Float32Array): void {
  for (let i = 0; i < x.length; i++) y[i] = a * x[i] + y[i];
}

const flatMemory: Target = {
  text: "MiB that the process grows by for 30 million threads",
  limit: 16,
  figure: () => emulate(MILLION, 30 * MILLION).growth / 2 ** 20,
};

export default {
  "plain loop": {
    gpu: false,
    core() {
      const [x, y] = [0, 1].map(() => new Float32Array(MILLION).fill(1));
      return repeat(() => saxpy(2, x, y));
    },
  },
  saxpy: emulated(MILLION, [ratio("core", "core", 100, "plain loop")]),
  "saxpy without the checks": emulated(MILLION, [ratio("core", "core", 50, "plain loop")], false),
  "saxpy, ten times the size": emulated(10 * MILLION, [ratio("core", "core", 12, "saxpy"), flatMemory]),
  "varied kernels": varied("on"),
  "varied kernels without the checks": varied("off"),
} satisfies Cases;
