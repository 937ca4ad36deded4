import { readFileSync } from "node:fs";
import { input, output, type Source, value } from "../corpus/case.ts";
import { toPtx } from "../corpus/compile.ts";
import { run } from "../engine/support.ts";

const read = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");

export const LAUNCH = { blocks: 4, threads: 64, ints: 2048 };

/** Each kernel, with the marked lines that come after the kernel before it. */
export const KERNELS = (() => {
  const kernels: { name: string; lines: number[] }[] = [];
  let lines: number[] = [];
  for (const [at, line] of read("kernels.cu").split("\n").entries()) {
    if (line === "") lines = [];
    if (line.endsWith("// !")) lines.push(at + 1);
    const name = /^KERNEL\((\w+)/.exec(line)?.[1];
    if (name) kernels.push({ name, lines });
  }
  return kernels;
})();

/** The names of the pairs in `everyday.cu`, and what they take beside their output. */
export const TWINS = Array.from(read("everyday.cu").matchAll(/^TWINS\((\w+)/gm), ([, name]) => name);
export const VARIED = Int32Array.from({ length: LAUNCH.ints }, (_, at) => ((at + 1) * 7919) % 1009);
export const COUNT = Int32Array.of(200);

export function faultOfTwin(module, name: string): string | undefined {
  const list = [input(VARIED), output(new Int32Array(LAUNCH.ints)), value(COUNT)];
  return run(module, list, { name, ...LAUNCH }).fault?.message;
}

export function sourceOf(name: string): Source {
  return { name, language: "cuda", text: read(name) };
}

export function compileKernels(name: string, major: 12 | 13, ...options: string[]): string {
  const lines = options.includes("-G") ? [] : ["-lineinfo"];
  return toPtx(sourceOf(name), major, [...lines, ...options]);
}
