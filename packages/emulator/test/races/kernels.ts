import { readFileSync } from "node:fs";
import { toPtx } from "../corpus/compile.ts";

const text = readFileSync(new URL("kernels.cu", import.meta.url), "utf8");

export const LAUNCH = { blocks: 4, threads: 64, ints: 2048 };

/** Each kernel, with the marked lines that come after the kernel before it. */
export const KERNELS = (() => {
  const kernels: { name: string; lines: number[] }[] = [];
  let lines: number[] = [];
  for (const [at, line] of text.split("\n").entries()) {
    if (line === "") lines = [];
    if (line.endsWith("// !")) lines.push(at + 1);
    const name = /^KERNEL\((\w+)/.exec(line)?.[1];
    if (name) kernels.push({ name, lines });
  }
  return kernels;
})();

export function compileKernels(major: 12 | 13, ...options: string[]): string {
  const lines = options.includes("-G") ? [] : ["-lineinfo"];
  return toPtx({ name: "kernels.cu", language: "cuda", text }, major, [...lines, ...options]);
}
