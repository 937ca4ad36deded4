// The bindings lend code to these libraries only for the call. No header says whether that is enough.
import { readFileSync } from "node:fs";
import { findBitcode } from "@cuda-node/pathfinder";
import { describe, expect, test } from "vitest";
import { bindings, MAJORS } from "./support/bindings.ts";

const KERNEL = 'extern "C" __global__ void marked(float* x) { x[threadIdx.x] = sinf(x[0]); }';

/** Lends `code` in an array that reaches C as it is, being long and ending in a zero, and then spoils it. */
function lend(code, spoil, add) {
  const bytes = Buffer.from(code);
  const lent = bytes.at(-1) === 0 ? bytes : Buffer.concat([bytes, Buffer.alloc(1)]);
  expect(lent.length).toBeGreaterThan(4096);
  add(lent);
  if (spoil) lent.fill(0xa5);
  return lent;
}

describe.each(MAJORS)("CUDA %i copies the code that it is given", (major) => {
  const [nvrtc, nvjitlink, nvfatbin] = ["nvrtc", "nvjitlink", "nvfatbin"].map((name) =>
    bindings(major, name),
  );

  function compiled(kind) {
    const program = nvrtc.createProgram(KERNEL, null, [], []);
    nvrtc.compileProgram(program, ["-arch=sm_90", ...(kind === "LTOIR" ? ["-dlto"] : ["-rdc=true"])]);
    const code = nvrtc[`get${kind}`](program);
    nvrtc.destroyProgram(program);
    return Buffer.concat([Buffer.from(code), Buffer.alloc(kind === "PTX" ? 0 : 4096)]);
  }

  test.each(["PTX", "CUBIN", "LTOIR"])("nvJitLink, %s", (kind) => {
    const code = compiled(kind);
    const [kept, spoilt] = [false, true].map((spoil) => {
      const linker = nvjitlink.create(["-arch=sm_90", ...(kind === "LTOIR" ? ["-lto"] : [])]);
      const lent = lend(code, spoil, (bytes) =>
        nvjitlink.addData(linker, nvjitlink.nvJitLinkInputType[kind], bytes, "k"),
      );
      nvjitlink.complete(linker);
      const cubin = Buffer.from(nvjitlink.getLinkedCubin(linker));
      nvjitlink.destroy(linker);
      return { cubin, lent };
    });
    expect(kept.cubin.includes("marked")).toBe(true);
    expect(spoilt.cubin.equals(kept.cubin)).toBe(true);
  });

  test.each([
    ["PTX", "addPTX"],
    ["CUBIN", "addCubin"],
    ["LTOIR", "addLTOIR"],
  ])("nvFatbin, %s", (kind, add) => {
    const code = compiled(kind);
    const [kept, spoilt] = [false, true].map((spoil) => {
      const handle = nvfatbin.create([]);
      const lent = lend(code, spoil, (bytes) => nvfatbin[add](handle, bytes, "90", "k", null));
      const fatbin = Buffer.from(nvfatbin.get(handle));
      nvfatbin.destroy(handle);
      return { fatbin, lent };
    });
    expect(spoilt.fatbin.equals(kept.fatbin)).toBe(true);
  });

  test.each(["addModuleToProgram", "lazyAddModuleToProgram"])("NVVM, %s", (add) => {
    const nvvm = bindings(major, "nvvm");
    const { majorIR, minorIR } = nvvm.irVersion();
    const program = nvvm.createProgram();
    nvvm.addModuleToProgram(
      program,
      `
      target triple = "nvptx64-nvidia-cuda"
      target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
      declare float @__nv_sqrtf(float)
      define float @root(float %x) { %y = call float @__nv_sqrtf(float %x) ret float %y }
      !nvvmir.version = !{!0}
      !0 = !{i32 ${majorIR}, i32 ${minorIR}}`,
      "root",
    );
    lend(readFileSync(findBitcode("device", { major }).path), true, (bytes) =>
      nvvm[add](program, bytes, "libdevice"),
    );
    nvvm.compileProgram(program, ["-arch=compute_90"]);
    expect(Buffer.from(nvvm.getCompiledResult(program)).toString()).toContain("sqrt.rn.f32");
    nvvm.destroyProgram(program);
  });
});
