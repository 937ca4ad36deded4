import {
  AddressSpace,
  Heap,
  type Kernel,
  Launch,
  type LaunchOptions,
  PtxModule,
} from "../../src/machine/index.ts";
import { type Argument, bytesOf, type Case, type Result } from "./case.ts";

/** Copies the arguments in and makes the launch. `outputs` reads them back. */
export function prepare(
  kernel: Kernel,
  list: readonly Argument[],
  options: Omit<LaunchOptions, "parameters">,
) {
  const parameters = new Uint8Array(kernel.parameterBytes);
  const blocks = list.map(({ role, values }, at) => {
    const block =
      role === "value" ? undefined : kernel.module.memory.allocate(values.byteLength, { kind: "device" });
    if (block) new Uint8Array(block.buffer).set(bytesOf(values));
    parameters.set(bytesOf(block ? BigUint64Array.of(block.address) : values), kernel.parameters[at].offset);
    return block;
  });
  const outputs = () =>
    list.flatMap(({ role, values }, at) => {
      const block = blocks[at];
      if (!block || role !== "output") return [];
      bytesOf(values).set(new Uint8Array(block.buffer));
      return [values];
    });
  return {
    launch: new Launch(kernel, { heap: new Heap(2 ** 23), stackLimit: 1024, ...options, parameters }),
    blocks,
    outputs,
  };
}

export function load(ptx: string, checks = true): PtxModule {
  return new PtxModule(new AddressSpace(), ptx, 0, checks);
}

export function runOnMachine(module: PtxModule, subject: Case, slice = 1e6): Result {
  const kernel = module.kernels.get(subject.kernel);
  if (!kernel) throw new Error(`${subject.source.name} has no kernel ${subject.kernel}.`);
  let printed = "";
  const { launch, outputs } = prepare(kernel, subject.arguments(), {
    grid: subject.grid,
    block: subject.block,
    dynamicSharedBytes: subject.shared,
    print(text, stream) {
      if (stream === "stdout") printed += text;
    },
  });
  while (!launch.advance(slice)) if (launch.clock > 1e9) throw new Error(`${subject.name} does not end.`);
  return { status: launch.fault?.status ?? 0, printed, outputs: launch.fault ? [] : outputs() };
}
