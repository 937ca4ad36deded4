import type { Dim3, LaunchOptions, PtxModule } from "../../src/machine/index.ts";
import type { Argument } from "../corpus/case.ts";
import { toPtx } from "../corpus/compile.ts";
import { load, prepare } from "../corpus/run-on-machine.ts";

export const HEADER = ".version 8.3\n.target sm_90\n.address_size 64\n";

/** Compiles CUDA C++ as `test.cu`, with line information. Kernels keep their names. */
export function compile(text: string, checks = true): PtxModule {
  const source = text.replaceAll("__global__", 'extern "C" __global__');
  return load(toPtx({ name: "test.cu", language: "cuda", text: source }, 13, ["-lineinfo"]), checks);
}

/** A module whose kernel `k` has this body, from line 6 on, and its one parameter in `%out`. */
export function assemble(body: string): PtxModule {
  return load(`${HEADER}.visible .entry k(.param .u64 out) {
    .reg .b32 %r<9>; .reg .b64 %out; .reg .pred %p; ld.param.u64 %out, [out];
    ${body}
  }`);
}

interface Options
  extends Partial<Pick<LaunchOptions, "dynamicSharedBytes" | "canAccess" | "print" | "yields">> {
  readonly name?: string;
  readonly blocks?: number;
  readonly threads?: number | Dim3;
}

export function start(
  module: PtxModule,
  list: Argument[],
  { name = "k", blocks = 1, threads = 1, ...rest }: Options = {},
) {
  const kernel = module.kernels.get(name);
  if (!kernel) throw new Error(`There is no kernel ${name}.`);
  const block: Dim3 = typeof threads === "number" ? [threads, 1, 1] : threads;
  return prepare(kernel, list, { grid: [blocks, 1, 1], block, ...rest });
}

export function run(...given: Parameters<typeof start>) {
  const { launch, outputs } = start(...given);
  if (!launch.advance(1e9)) throw new Error("The kernel did not end.");
  return { fault: launch.fault, values: [...(outputs()[0] ?? [])] };
}
