import { activeMajor } from "../backend/backend.ts";
import { pathfinder } from "../backend/packages.ts";
import { UnsupportedError } from "../checks/errors.ts";
import { readFile } from "../platform/files.ts";
import { call, type Work } from "../platform/work.ts";
import { virtualOf } from "./architecture.ts";
import { compileError } from "./diagnostics.ts";
import { foreignImage } from "./image.ts";
import type { Made, Output } from "./outputs.ts";
import type { Settings } from "./settings.ts";
import { tool } from "./tools.ts";

/** Compiles NVVM IR, as text or bitcode, to LTO-IR if that is wanted and otherwise to PTX. */
export function* compileNvvm(
  modules: readonly { readonly name: string; readonly ir: Uint8Array }[],
  settings: Settings,
  { kind, arch }: Output,
): Work<Made> {
  const nvvm = yield* tool("nvvm");
  const libdevice = settings.libdevice && (yield* readFile(libdevicePath()));
  const flags = [`-arch=${virtualOf(arch)}`, ...(kind === "ltoir" ? ["-gen-lto"] : []), ...settings.flags];
  const program = nvvm.createProgram();
  try {
    for (const { name, ir } of modules) nvvm.addModuleToProgram(program, ir, name);
    // The compiler assumes valid IR, and may crash on anything else.
    yield* call(nvvm, "verifyProgram", program, flags);
    if (libdevice) nvvm.lazyAddModuleToProgram(program, libdevice, "libdevice");
    yield* call(nvvm, "compileProgram", program, flags);
    const image = foreignImage(nvvm.getCompiledResult(program));
    return {
      image: kind === "ltoir" ? { ...image, archs: [arch], arithmetic: settings.arithmetic } : image,
      log: nvvm.getProgramLog(program).trim(),
    };
  } catch (cause) {
    throw compileError(`${modules[0].name} did not compile`, nvvm.getProgramLog(program), cause);
  } finally {
    nvvm.destroyProgram(program);
  }
}

export function libdevicePath(): string {
  const { found, message } = pathfinder().explainSearch("bitcode", "device", { major: activeMajor() });
  if (found) return found.path;
  throw new UnsupportedError(
    `${message}\nIR that calls no __nv_ function can do without: { libdevice: false }.`,
  );
}
