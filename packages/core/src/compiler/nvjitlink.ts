import type * as Nvjitlink from "@cuda-node/bindings-13/nvjitlink";
import { activeMajor } from "../backend/backend.ts";
import { type CudaError, UnsupportedError } from "../checks/errors.ts";
import { call, type Work } from "../platform/work.ts";
import { realOf } from "./architecture.ts";
import { compileError } from "./diagnostics.ts";
import { terminated } from "./image.ts";
import { alone, holding } from "./linker.ts";
import type { Output } from "./outputs.ts";
import { INCREMENTAL } from "./settings.ts";
import { didNotLink, type Linked, type LinkInput } from "./target.ts";
import { tool } from "./tools.ts";

type Library = typeof Nvjitlink;

const UNKNOWN_OPTION = "NVJITLINK_ERROR_UNRECOGNIZED_OPTION";

/** The capabilities that it is sure to link for. */
export function* linkerCapabilities(): Work<number[]> {
  if (activeMajor() === 13) return [75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121];
  const minor = yield* minorVersion();
  const blackwell = [...(minor >= 8 ? [100, 101, 120] : []), ...(minor >= 9 ? [103, 121] : [])];
  return [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, ...blackwell];
}

function* minorVersion(): Work<number> {
  try {
    return (yield* tool("nvjitlink")).version().minor;
  } catch (error) {
    // The first releases of CUDA 12 do not tell.
    if ((error as CudaError).code === "ERR_FUNCTION_NOT_FOUND") return 0;
    throw error;
  }
}

/** Only CUDA 13's can be asked. CUDA 12's accepts any number, or is left in a state that crashes a later link. */
export function* linksFor(capability: number): Work<boolean> {
  if ((yield* linkerCapabilities()).includes(capability)) return true;
  return activeMajor() === 13 && (yield* alone(accepts(`-arch=sm_${capability}`)));
}

function* accepts(...options: string[]): Work<boolean> {
  const nvjitlink = yield* tool("nvjitlink");
  try {
    nvjitlink.destroy(nvjitlink.create(options));
    return true;
  } catch (error) {
    if (/_(UNRECOGNIZED|UNSUPPORTED)_/.test((error as CudaError).code)) return false;
    throw error;
  }
}

let hasCache: boolean | undefined;

export function runNvjitlink(
  inputs: readonly LinkInput[],
  output: Output,
  flags: readonly string[],
): Work<Linked> {
  return alone(run(inputs, output, flags));
}

function* run(inputs: readonly LinkInput[], { kind, arch }: Output, flags: readonly string[]): Work<Linked> {
  const nvjitlink = yield* tool("nvjitlink");
  // As with NVRTC, its own cache would start the driver.
  hasCache ??= yield* accepts("-arch=sm_80", "-no-cache");
  const stop = { cubin: [], ptx: ["-ptx"], ltoir: flags.includes(INCREMENTAL) ? [] : [INCREMENTAL] }[kind];
  const options = [`-arch=${realOf(arch)}`, ...(hasCache ? ["-no-cache"] : []), ...stop, ...flags];
  // Earlier ones take both options, and optimise the part as if it were the whole program.
  if (
    options.includes(INCREMENTAL) &&
    options.includes("-lto") &&
    activeMajor() === 13 &&
    (yield* minorVersion()) < 2
  )
    throw new UnsupportedError(
      "An incremental link of LTO-IR needs a recent nvJitLink of CUDA 13: 13.2 or later.",
    );
  let handle: Nvjitlink.nvJitLinkHandle;
  try {
    handle = nvjitlink.create(options);
  } catch (cause) {
    if ((cause as CudaError).code !== UNKNOWN_OPTION) throw cause;
    const need = options.includes(INCREMENTAL)
      ? `Linking to ${kind === "ltoir" ? "LTO-IR" : "relocatable code"} needs a recent nvJitLink of CUDA 13`
      : "An option may need a later nvJitLink";
    throw new UnsupportedError(`${need}, and this one refused ${options.join(" ")}.`, { cause });
  }
  const destroy = {
    address: nvjitlink.functionAddress("destroy"),
    takesAddress: true,
    call: () => nvjitlink.destroy(handle),
  };
  return yield* holding(handle, destroy, linkWith(nvjitlink, handle, inputs, kind));
}

function* linkWith(
  nvjitlink: Library,
  handle: Nvjitlink.nvJitLinkHandle,
  inputs: readonly LinkInput[],
  kind: Output["kind"],
): Work<Linked> {
  try {
    for (const { name, image } of inputs) {
      const type = nvjitlink.nvJitLinkInputType[image.kind.toUpperCase() as Uppercase<typeof image.kind>];
      yield* call(nvjitlink, "addData", handle, type, terminated(image), name);
    }
    yield* call(nvjitlink, "complete", handle);
    const log = `${nvjitlink.getErrorLog(handle)}\n${nvjitlink.getInfoLog(handle)}`.trim();
    if (kind === "ptx") return { bytes: Buffer.from(nvjitlink.getLinkedPtx(handle)), log };
    return {
      bytes: kind === "cubin" ? nvjitlink.getLinkedCubin(handle) : nvjitlink.getLinkedLTOIR(handle),
      log,
    };
  } catch (cause) {
    throw compileError(didNotLink(inputs), nvjitlink.getErrorLog(handle), cause);
  }
}
