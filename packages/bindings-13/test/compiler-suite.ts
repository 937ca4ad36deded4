// The real compiler libraries. Each major runs this in a process of its own, as both name NVVM alike.
import { readFileSync } from "node:fs";
import { addon } from "@cuda-node/native/internal";
import { image, Library } from "@cuda-node/native/internal/marshal";
import { findBitcode, findLibrary } from "@cuda-node/pathfinder";
import { describeWith, gpu, runNode } from "@cuda-node/testing";
import { expect, onTestFinished, test } from "vitest";

const SCALE = 'extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= 2; }';
const ELF = [0x7f, 0x45, 0x4c, 0x46];
const FATBIN = 0xba55ed50;

const SINE_IR = `
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
declare float @__nv_sinf(float)
define void @sine(float* %x) {
  %value = load float, float* %x
  %result = call float @__nv_sinf(float %value)
  store float %result, float* %x
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{void (float*)* @sine, !"kernel", i32 1}
!nvvmir.version = !{!1}
!1 = !{i32 2, i32 0}`;

const text = (bytes) => Buffer.from(bytes).toString("latin1");

export function testCompilers(major, { nvrtc, nvjitlink, nvvm, nvfatbin, utils }) {
  // A GPU host has only the libraries that its toolkit and the bundle hold.
  const library = (name) => ({
    name: `CUDA ${major}'s ${name}`,
    required: !gpu.required,
    present: findLibrary(name, { major }) !== undefined,
  });

  function create(source, headers = {}) {
    const program = nvrtc.createProgram(source, "test.cu", Object.values(headers), Object.keys(headers));
    onTestFinished(() => nvrtc.destroyProgram(program));
    return program;
  }

  function compile(source, ...options) {
    const program = create(source);
    nvrtc.compileProgram(program, options);
    return program;
  }

  describeWith(library("nvrtc"), "nvrtc", () => {
    test("is of this major, and lists its architectures", () => {
      expect(nvrtc.version().major).toBe(major);
      expect(nvrtc.getSupportedArchs()).toContain(90);
      expect(nvrtc.getSupportedArchs()).toHaveLength(nvrtc.getNumSupportedArchs());
    });

    test("compiles C++ to PTX, whose version needs this toolkit", () => {
      const program = compile(SCALE, "-arch=compute_90");
      const ptx = nvrtc.getPTX(program);
      expect(ptx).toContain(".entry scale(");
      expect(ptx).toHaveLength(nvrtc.getPTXSize(program) - 1);
      expect(utils.cudaVersionForPtx(utils.ptxVersion(ptx))).toBe(major * 1000 + nvrtc.version().minor * 10);
      expect(nvrtc.getCUBIN(program)).toHaveLength(0);
    });

    test("compiles C++ to a cubin, zero bytes and all", () => {
      const program = compile(SCALE, "-arch=sm_90");
      const cubin = nvrtc.getCUBIN(program);
      expect([...cubin.subarray(0, 4)]).toEqual(ELF);
      expect(cubin).toHaveLength(nvrtc.getCUBINSize(program));
      expect(text(cubin)).toContain("\0.text.scale\0");
    });

    test("takes a source and headers that are larger than the frame", () => {
      const padding = `// ${"é".repeat(5_000_000)}\n`;
      const source = `${padding}#include "a.h"\n#include "b.h"\n__device__ int answer = A + B;`;
      const program = create(source, { "a.h": `${padding}#define A 40000`, "b.h": "#define B 2" });
      nvrtc.compileProgram(program, []);
      expect(nvrtc.getPTX(program)).toContain("answer = 40002");
    });

    test("gives the lowered name of a template", () => {
      const program = create("template <class T> __global__ void fill(T*) {}");
      nvrtc.addNameExpression(program, "fill<double>");
      nvrtc.compileProgram(program, []);
      expect(nvrtc.getLoweredName(program, "fill<double>")).toBe("_Z4fillIdEvPT_");
    });

    test("rejects with the status and the caller's stack, and keeps the log", async () => {
      const program = create("\n\nint broken(");
      async function theCaller() {
        await nvrtc.promises.compileProgram(program, []);
      }
      const error = await theCaller().catch((caught) => caught);
      expect(error).toBeInstanceOf(nvrtc.NvrtcError);
      expect(error).toMatchObject({
        code: "NVRTC_ERROR_COMPILATION",
        status: 6,
        call: "nvrtcCompileProgram",
      });
      expect(error.stack).toContain("theCaller");
      expect(nvrtc.getProgramLog(program)).toContain("test.cu(3)");
    });

    test("compiles several programs at once, each with its own options", async () => {
      const values = [101, 202, 303];
      const programs = values.map(() => create("__device__ int value = VALUE;"));
      await Promise.all(
        programs.map((program, i) => nvrtc.promises.compileProgram(program, [`-DVALUE=${values[i]}`])),
      );
      expect(programs.map((program) => Number(/value = (\d+)/.exec(nvrtc.getPTX(program))[1]))).toEqual(
        values,
      );
    });

    test("lets the process exit during a background compile", async () => {
      const outcome = await runNode(`
        import * as nvrtc from "@cuda-node/bindings-${major}/nvrtc";
        nvrtc.promises.compileProgram(nvrtc.createProgram(${JSON.stringify(SCALE)}, null, [], []), ["-arch=sm_90"]);
        setTimeout(() => process.exit(7), 5);`);
      expect(outcome).toMatchObject({ code: 7, stderr: "" });
    });
  });

  describeWith([library("nvrtc"), library("nvJitLink")], "nvjitlink", () => {
    const caller =
      '__device__ int helper(int); extern "C" __global__ void entry(int* x) { *x = helper(*x); }';
    const ltoir = (source) => nvrtc.getLTOIR(compile(source, "-dlto", "-rdc=true", "-arch=compute_90"));

    function linker(...options) {
      const handle = nvjitlink.create(["-arch=sm_90", ...options]);
      onTestFinished(() => nvjitlink.destroy(handle));
      return handle;
    }

    test("optimises across two pieces of LTO-IR, which the caller may overwrite once they are added", () => {
      const handle = linker("-lto", "-ptx");
      const first = ltoir(caller);
      nvjitlink.addData(handle, nvjitlink.nvJitLinkInputType.LTOIR, first, "caller");
      first.fill(0);
      const second = ltoir("__device__ int helper(int x) { return x + 12345; }");
      nvjitlink.addData(handle, nvjitlink.nvJitLinkInputType.LTOIR, second, null);
      nvjitlink.complete(handle);
      expect(nvjitlink.getLinkedPtx(handle)).toMatch(/\.entry entry\([^}]*12345/);
    });

    test("links PTX text and a cubin that the caller has overwritten", () => {
      const handle = linker();
      const cubin = nvrtc.getCUBIN(
        compile("__device__ int helper(int x) { return x; }", "-rdc=true", "-arch=sm_90"),
      );
      nvjitlink.addData(handle, nvjitlink.nvJitLinkInputType.CUBIN, cubin, "helper");
      cubin.fill(0);
      nvjitlink.addData(
        handle,
        nvjitlink.nvJitLinkInputType.PTX,
        nvrtc.getPTX(compile(caller, "-rdc=true")),
        "caller",
      );
      nvjitlink.complete(handle);
      expect(text(nvjitlink.getLinkedCubin(handle))).toContain(".text.entry");
    });

    test("names a missing function in its log", () => {
      const handle = linker("-lto");
      nvjitlink.addData(handle, nvjitlink.nvJitLinkInputType.LTOIR, ltoir(caller), "caller");
      expect(() => nvjitlink.complete(handle)).toThrow(nvjitlink.NvJitLinkError);
      expect(nvjitlink.getErrorLog(handle)).toContain("helper");
    });
  });

  describeWith(library("nvvm"), "nvvm", () => {
    function program() {
      const created = nvvm.createProgram();
      onTestFinished(() => nvvm.destroyProgram(created));
      return created;
    }

    test("compiles IR to PTX with a libdevice that the caller has overwritten", async () => {
      const sine = program();
      const libdevice = readFileSync(findBitcode("device", { major }).path);
      nvvm.addModuleToProgram(sine, SINE_IR, "sine");
      nvvm.lazyAddModuleToProgram(sine, libdevice, null);
      libdevice.fill(0);
      await nvvm.promises.compileProgram(sine, ["-arch=compute_90"]);
      const ptx = text(nvvm.getCompiledResult(sine));
      expect(ptx).toContain(".entry sine(");
      expect(ptx).toContain("fma.rn.f32");
      expect(ptx).not.toMatch(/\.extern .*__nv_sinf/);
    });

    test("reports IR that does not parse", () => {
      const broken = program();
      nvvm.addModuleToProgram(broken, "define nonsense", "broken");
      expect(() => nvvm.verifyProgram(broken, [])).toThrow(nvvm.NvvmError);
      expect(nvvm.getProgramLog(broken)).toContain("broken");
    });
  });

  describeWith([library("nvrtc"), library("nvfatbin")], "nvfatbin", () => {
    test("packs PTX and a cubin", async () => {
      const program = compile(SCALE, "-arch=sm_90");
      const cubin = nvrtc.getCUBIN(program);
      const handle = nvfatbin.create(["-compress=false"]);
      nvfatbin.addPTX(handle, nvrtc.getPTX(program), "90", "scale", "");
      await nvfatbin.promises.addCubin(handle, cubin, "90", "scale");
      const fatbin = Buffer.from(nvfatbin.get(handle));
      nvfatbin.destroy(handle);
      expect(fatbin.readUInt32LE(0)).toBe(FATBIN);
      expect(fatbin.includes(".entry scale(")).toBe(true);
      expect(fatbin.includes(cubin)).toBe(true);
    });

    test("a whole cubin or fatbin may go where C takes no size, and one that is cut short may not", () => {
      const cubin = nvrtc.getCUBIN(compile(SCALE, "-arch=sm_90"));
      const handle = nvfatbin.create([]);
      nvfatbin.addCubin(handle, cubin, "90", "scale");
      const fatbin = nvfatbin.get(handle);
      nvfatbin.destroy(handle);
      const plan = { c: "strlen", shape: "v(i)", borrows: true, arguments: () => [[0, image, "code"]] };
      const libc = new Library({
        load: () => ({ handle: addon().open("libc.so.6", {}) }),
        plans: () => ({ load: plan }),
      });
      const load = (code) => libc.routine("load").run([code]);
      for (const code of [cubin, fatbin]) {
        load(code);
        for (const length of [4, 15, 63, code.length - 1]) {
          expect(() => load(code.subarray(0, length))).toThrow("load: code is cut short");
        }
      }
    });

    test("refuses an option that it does not know", () => {
      expect(() => nvfatbin.create(["-nonsense"])).toThrow("NVFATBIN_ERROR_UNRECOGNIZED_OPTION");
    });
  });
}
