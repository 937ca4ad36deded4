import type { Gpu } from "../compiler/architecture.ts";
import { compileError } from "../compiler/diagnostics.ts";
import { terminated } from "../compiler/image.ts";
import type { Linked, LinkInput, Target } from "../compiler/target.ts";
import type { Context } from "../queue/context.ts";

/** The compiler's view of a device, which is not looked for until it is needed. */
export function targetOf(context: () => Context): Target {
  return { gpu: () => gpuOf(context()), link: (inputs, flags) => linkWithDriver(context(), inputs, flags) };
}

export function gpuOf(context: Context): Gpu {
  return {
    capability:
      context.attribute("COMPUTE_CAPABILITY_MAJOR") * 10 + context.attribute("COMPUTE_CAPABILITY_MINOR"),
    takesCubin: context.port.services.codeKinds.includes("cubin"),
  };
}

/** Room for what the driver's compiler prints. */
export class DriverLog {
  readonly bytes = Buffer.alloc(16_384);

  toString(): string {
    return this.bytes.toString("utf8", 0, Math.max(this.bytes.indexOf(0), 0));
  }
}

async function linkWithDriver(
  context: Context,
  inputs: readonly LinkInput[],
  flags: readonly string[],
): Promise<Linked> {
  const { driver } = context;
  const { CUjit_option: option, CUjitInputType: type } = driver;
  const types = {
    cubin: type.CUBIN,
    ptx: type.PTX,
    fatbin: type.FATBINARY,
    object: type.OBJECT,
    library: type.LIBRARY,
    ltoir: type.NVVM,
  };
  const number = (prefix: string): number | undefined => {
    const flag = flags.find((each) => each.startsWith(prefix));
    return flag === undefined ? undefined : Number(flag.slice(prefix.length));
  };
  const options = {
    [option.MAX_REGISTERS]: number("-maxrregcount="),
    [option.OPTIMIZATION_LEVEL]: number("-O"),
    [option.GENERATE_DEBUG_INFO]: flags.includes("-g"),
    [option.GENERATE_LINE_INFO]: flags.includes("-lineinfo"),
  };
  const log = new DriverLog();
  const state = context.run(() => driver.linkCreate(options));
  try {
    for (const { name, image } of inputs) {
      const logged = image.kind === "ptx" ? { ...options, [option.ERROR_LOG_BUFFER]: log.bytes } : null;
      await context.run(() =>
        driver.promises.linkAddData(state, types[image.kind], terminated(image), name, logged),
      );
    }
    return { bytes: await context.run(() => driver.promises.linkComplete(state)), log: "" };
  } catch (cause) {
    throw compileError(
      `${inputs.map(({ name }) => name).join(", ")} did not link`,
      `${log}`,
      context.explain(cause),
    );
  } finally {
    context.cleanUp(() => driver.linkDestroy(state));
  }
}
