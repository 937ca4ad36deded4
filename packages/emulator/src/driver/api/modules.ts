import { existsSync, readFileSync } from "node:fs";
import type { CUmodule } from "@cuda-node/bindings-13/driver";
import { firstCudaForPtx } from "@cuda-node/native/internal";
import { PtxModule } from "../../machine/index.ts";
import { bytesOf, type Entry, Module, REGISTERS } from "../kernel.ts";
import { invalid, leftOut, refusalOf, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { type Api, lookUp, nameOf, size, Wait } from "./shapes.ts";

const BINARY_KINDS = new Map([
  ["7f454c46", "cubins"],
  ["50ed55ba", "fatbins"],
]);

/** Each is a function, since one needs the kernel to be translated. */
const ATTRIBUTES: Readonly<Record<string, (entry: Entry) => number>> = {
  MAX_THREADS_PER_BLOCK: ({ kernel }) => kernel.maxThreads,
  SHARED_SIZE_BYTES: ({ kernel }) => kernel.staticSharedBytes,
  CONST_SIZE_BYTES: ({ module }) => module.code.constantBytes,
  LOCAL_SIZE_BYTES: ({ kernel }) => kernel.needs().localBytes,
  NUM_REGS: () => REGISTERS,
  PTX_VERSION: ({ module }) => module.code.architecture,
  BINARY_VERSION: ({ context }) => context.device.capability,
  MAX_DYNAMIC_SHARED_SIZE_BYTES: ({ maxDynamicShared }) => maxDynamicShared,
  PREFERRED_SHARED_MEMORY_CARVEOUT: ({ carveout }) => carveout,
};

/** Code for `sm_90a` runs on that architecture alone, and code for `sm_100f` within its major. */
function runsOn({ target, architecture }: PtxModule, capability: number): boolean {
  if (target.endsWith("a")) return architecture === capability;
  if (target.endsWith("f") && Math.floor(architecture / 10) !== Math.floor(capability / 10)) return false;
  return architecture <= capability;
}

function textOf(image: string | ArrayBufferView | bigint): string {
  if (typeof image === "string") return image;
  if (typeof image === "bigint") leftOut("code that is given by its address");
  const bytes = Buffer.from(bytesOf(image));
  const kind = BINARY_KINDS.get(bytes.toString("hex", 0, 4));
  if (kind) leftOut(`${kind}; it runs PTX`);
  const end = bytes.indexOf(0);
  return bytes.toString("utf8", 0, end < 0 ? bytes.length : end);
}

export function moduleFunctions(system: System) {
  const { modules, entries, bindings } = system;

  function moduleAt(handle: CUmodule): Module {
    const module = modules.get(handle);
    module.context.check();
    return module;
  }

  function load(image: string | ArrayBufferView | bigint): CUmodule {
    const context = system.current();
    const { device } = context;
    const code = new PtxModule(system.memory.space, textOf(image), device.ordinal, system.checks);
    try {
      if (firstCudaForPtx(code.version[0], code.version[1]) > system.version) {
        refuse("UNSUPPORTED_PTX_VERSION", `PTX ${code.version.join(".")} is newer than the emulated driver.`);
      }
      if (!runsOn(code, device.capability)) {
        refuse("INVALID_PTX", `PTX for ${code.target} does not run on this device, sm_${device.capability}.`);
      }
      device.take(bytesOnDevice(code));
    } catch (error) {
      code.unload();
      throw error;
    }
    return modules.of(new Module(context, code));
  }

  return {
    moduleLoadData: load,
    moduleLoadDataEx(image, options) {
      try {
        return load(image);
      } catch (error) {
        const log = options?.[bindings.CUjit_option.ERROR_LOG_BUFFER];
        if (log instanceof Uint8Array)
          new TextEncoder().encodeInto(refusalOf(error)?.reason ?? "", log.subarray(0, -1));
        throw error;
      }
    },
    moduleLoad(path) {
      if (!existsSync(path)) refuse("FILE_NOT_FOUND", `there is no file ${path}.`);
      return load(readFileSync(path));
    },
    moduleUnload(handle) {
      const { context } = moduleAt(handle);
      system.checkCurrent(context, "the module");
      return new Wait(system.barrier(context), () => {
        const module = moduleAt(handle);
        module.unloaded = true;
        module.code.unload();
        context.device.give(bytesOnDevice(module.code));
        modules.delete(module);
        for (const entry of module.entries.values()) entries.delete(entry);
      });
    },
    moduleGetLoadingMode: () => bindings.CUmoduleLoadingMode.EAGER_LOADING,
    moduleGetFunction: (module, name) =>
      entries.of(
        moduleAt(module).entries.get(name) ?? refuse("NOT_FOUND", `the module has no kernel ${name}.`),
      ),
    moduleGetFunctionCount: (module) => moduleAt(module).entries.size,
    moduleEnumerateFunctions: (module) =>
      Array.from(moduleAt(module).entries.values(), (entry) => entries.of(entry)),
    moduleGetGlobal(module, name) {
      const block =
        moduleAt(module).code.globals.get(name) ?? refuse("NOT_FOUND", `the module has no variable ${name}.`);
      return { dptr: block.address, bytes: block.size };
    },

    funcGetName: (entry) => system.entry(entry).kernel.name,
    funcGetModule: (entry) => modules.of(system.entry(entry).module),
    funcLoad: (entry) => void system.entry(entry),
    funcIsLoaded(entry) {
      system.entry(entry);
      return bindings.CUfunctionLoadingState.LOADED;
    },
    funcSetCacheConfig: (entry) => void system.entry(entry),
    funcGetParamCount: (entry) => system.entry(entry).kernel.parameters.length,
    funcGetParamInfo(entry, index) {
      const { name, parameters } = system.entry(entry).kernel;
      const parameter = parameters[size(index)] ?? invalid(`${name} has ${parameters.length} parameters.`);
      return { paramOffset: parameter.offset, paramSize: parameter.size };
    },
    funcGetAttribute(attribute, entry) {
      const name =
        nameOf(bindings.CUfunction_attribute, attribute) ?? invalid(`${attribute} is not an attribute.`);
      return (ATTRIBUTES[name] ?? (() => 0))(system.entry(entry));
    },
    funcSetAttribute(handle, attribute, value) {
      const entry = system.entry(handle);
      const room =
        entry.context.device.attributes.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN - entry.kernel.staticSharedBytes;
      const [field, least, most] = lookUp(bindings.CUfunction_attribute, attribute, {
        MAX_DYNAMIC_SHARED_SIZE_BYTES: ["maxDynamicShared", 0, room],
        PREFERRED_SHARED_MEMORY_CARVEOUT: ["carveout", -1, 100],
      } as const);
      if (!(value >= least && value <= most))
        invalid(`the attribute goes from ${least} to ${most}, not ${value}.`);
      entry[field] = value;
    },
  } satisfies Api;
}

function bytesOnDevice({ globals }: PtxModule): number {
  return [...globals.values()].reduce((sum, { kind, size }) => sum + (kind === "device" ? size : 0), 0);
}
