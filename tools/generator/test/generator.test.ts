import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, program, scratchFolder } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { ANNOTATIONS } from "../src/annotations/index.ts";
import { difference } from "../src/difference.ts";
import { emitShapes } from "../src/emit/shapes.ts";
import { signatureOf } from "../src/emit/signatures.ts";
import { extract, Wheels } from "../src/extract/index.ts";
import { generate, readText } from "../src/generate.ts";
import { LIBRARIES } from "../src/libraries.ts";
import { resolve } from "../src/model.ts";
import { plan } from "../src/plan/index.ts";
import { functionName, sharedPrefix } from "../src/plan/names.ts";
import { readModel } from "../src/store.ts";

const library = (name) => LIBRARIES.find((candidate) => candidate.name === name);

/** Plans a committed model after an edit that stands for a newer toolkit. */
function planWith(name, edit = () => {}, prefixes = {}) {
  const model = readModel(13, name);
  edit(model);
  return plan(library(name), 13, model, ANNOTATIONS[name], prefixes);
}

function added(parameters) {
  return (model) => {
    const list = Object.entries(parameters).map(([name, type]) => ({ name, type }));
    model.functions.nvrtcNovel = { returns: "nvrtcResult", parameters: list };
  };
}

test("the committed files are what the committed models give", () => {
  const files = [...generate()];
  expect(files.length).toBeGreaterThan(20);
  expect(files.filter(([path, text]) => readText(path) !== text).map(([path]) => path)).toEqual([]);
});

test.each([
  ["cuMemAlloc", "cu", "memAlloc"],
  ["cuCtxGetDevice_v2", "cu", "ctxGetDeviceV2"],
  ["cuGLGetDevices", "cu", "glGetDevices"],
  ["cuVDPAUCtxCreate", "cu", "vdpauCtxCreate"],
  ["nvrtcGetPTX", "nvrtc", "getPTX"],
  ["nvvmIRVersion", "nvvm", "irVersion"],
  ["cudaFree", "cuda", "free"],
])("%s loses its prefix", (name, prefix, expected) => {
  expect(functionName(name, prefix)).toBe(expected);
});

describe("an enum's prefix", () => {
  test.each([
    ["CUa", ["CU_LIMIT_STACK_SIZE", "CU_LIMIT_STREAMS"], "CU_LIMIT_"],
    ["CUa", ["CU_AD_FORMAT_HALF", "CU_AD_FORMAT_UINT8x2"], "CU_AD_FORMAT_"],
    ["CUa", ["CU_TARGET_COMPUTE_30", "CU_TARGET_COMPUTE_90"], "CU_TARGET_"],
    ["CUa", ["CU_JIT_INPUT_PTX", "CU_JIT_INPUT_CUBIN", "CU_JIT_NUM_INPUT_TYPES"], "CU_JIT_INPUT_"],
    ["CUipcMem_flags", ["CU_IPC_MEM_LAZY_ENABLE"], "CU_IPC_MEM_"],
    ["cudaA", ["cudaMemcpyHostToHost", "cudaMemcpyHostile"], "cudaMemcpy"],
  ])("is whole words: %s %j", (name, members, prefix) => {
    expect(sharedPrefix(name, members)).toBe(prefix);
  });

  test("stays when a new member lacks it", () => {
    const prefixes = {};
    planWith("nvjitlink", undefined, prefixes);
    const addMember = (model) => {
      model.types["enum nvJitLinkInputType"].members.NVJITLINK_OTHER = 99;
    };
    const { members } = planWith("nvjitlink", addMember, prefixes).types.enums.get("nvJitLinkInputType");
    expect(members).toMatchObject({ PTX: 2, NVJITLINK_OTHER: 99 });
  });
});

describe("the generator stops for", () => {
  test.each([
    ["a void pointer", { data: { pointer: "void" } }],
    ["a text buffer", { data: { pointer: "char" } }],
    ["a const array", { data: { pointer: "int", const: true } }],
    ["an output beside a count", { data: { pointer: "int" }, numItems: "int" }],
    ["a struct that may be an input", { data: { pointer: "nvrtcBundledHeadersInfo" } }],
  ])("%s that nothing covers", (_title, parameters) => {
    expect(() => planWith("nvrtc", added(parameters))).toThrow(
      "nvrtcNovel: data: No rule or annotation covers",
    );
  });

  test("a new attribute", () => {
    const edit = (model) => {
      model.types["enum CUpointer_attribute_enum"].members.CU_POINTER_ATTRIBUTE_NOVEL = 99;
    };
    expect(() => planWith("driver", edit)).toThrow(
      "No annotation gives the type of CUpointer_attribute.NOVEL",
    );
  });

  test("a new member of a tagged union", () => {
    const edit = (model) =>
      model.types["union CUlaunchAttributeValue_union"].fields.push({
        name: "novel",
        type: "int",
        offset: 0,
      });
    expect(() => planWith("driver", edit)).toThrow("novel: no annotation says which tag selects it");
  });
});

describe("in a maths library", () => {
  function planNovel(name, type) {
    const parameters = [
      { name: "handle", type: "cusolverDnHandle_t" },
      { name, type },
    ];
    const edit = (model) =>
      Object.assign(model.functions, { cusolverDnDSgenovel: { returns: "cusolverStatus_t", parameters } });
    return planWith("cusolver", edit).functions.at(-1);
  }

  test.each([
    { pointer: "float" },
    { pointer: "cuComplex", const: true },
    { pointer: "void" },
    { pointer: "int", const: true },
    { pointer: { pointer: "double" }, const: true },
  ])("a %j is device memory, and no output", (type) => {
    expect(signatureOf(planNovel("Q", type))).toBe(
      "dsgenovel(handle: cusolverDnHandle_t, Q: DevicePointer | null): void",
    );
  });

  test.each([
    ["rank", { pointer: "int" }],
    ["bytes", { pointer: "size_t" }],
    ["values", { pointer: { pointer: "void" } }],
    ["alpha", { pointer: "float", const: true }],
    ["h_norm", { pointer: "double" }],
    ["workOnHost", { pointer: "void" }],
  ])("the generator stops for %s, which may be the host's", (name, type) => {
    expect(() => planNovel(name, type)).toThrow(/cusolverDnDSgenovel: .* may be on either side/);
  });

  test("a complex number by value has a shape of its own", () => {
    const shapes = ["cuComplex", "cuDoubleComplex"].map((type) => planNovel("shift", type).shape);
    expect(emitShapes("", shapes)).toBe(
      'SHAPE("i(i,c)", Status, Int, Complex<Float>)\nSHAPE("i(i,z)", Status, Int, Complex<Double>)\n',
    );
  });
});

test("the difference lists what was removed, changed and added", () => {
  const after = planWith("nvrtc", (model) => {
    added({ level: "int", answer: { pointer: "size_t" } })(model);
    delete model.functions.nvrtcVersion;
    model.constants.NVRTC_INSTALL_HEADERS_NO_WAIT.value = "8";
  });
  expect(difference(planWith("nvrtc"), after).split(/\n\s*/).slice(1)).toEqual([
    "- version(): { major: number; minor: number }",
    "~ NVRTC_INSTALL_HEADERS_NO_WAIT = 8",
    "was = 2",
    "+ novel(level: number): number",
  ]);
});

test("the table of shapes only grows", () => {
  const old = 'SHAPE("i(d)", Status, Double)\n';
  expect(emitShapes(old, ["s8(f,s64)", "s8(f,s64)"])).toBe(
    `${old}SHAPE("s8(f,s64)", Struct<8>, Float, Struct<64>)\n`,
  );
  expect(emitShapes(old, ["i(d)"])).toBe(old);
});

describeWith([program("clang"), program("castxml")], "extraction", () => {
  test("takes names, layouts, values and versions from a header", () => {
    const folder = join(scratchFolder(), "a wheel é");
    mkdirSync(join(folder, "include"), { recursive: true });
    mkdirSync(join(folder, "my_wheel-1.2.3.dist-info"));
    writeFileSync(
      join(folder, "include/my.h"),
      `#define myGet myGet_v2
       #define MY_MASK (1ULL << 63)
       #define MY_NOTHING not a value
       typedef struct { char flag; _Alignas(64) double value; } myPair;
       typedef union { struct myInner { int a, b; } inner; } myOuter;
       typedef enum { MY_LAST = 0xFFFFFFFF } myKind;
       int myGet(const myPair *pair);
       typedef int (*PFN_myGet_v2000)(int old);
       typedef int (*PFN_myGet_v3020)(const myPair *pair);
       typedef int (*PFN_myGet_v9000)(const myPair *pair, int later);`,
    );
    const my = { name: "my", prefix: "my", headers: ["my.h"], typedefHeaders: [], wheel: { 13: "my-wheel" } };
    const model = extract(my, 13, new Wheels([folder]));
    expect(model.release).toBe("1.2.3");
    expect(Object.keys(model.functions)).toEqual(["myGet"]);
    expect(model.functions.myGet).toMatchObject({ symbol: "myGet_v2", since: 3020 });
    expect(model.constants).toEqual({ MY_MASK: { kind: "wide", value: "9223372036854775808" } });
    expect(resolve(model, "myPair")).toMatchObject({
      size: 128,
      align: 64,
      fields: [{ offset: 0 }, { offset: 64 }],
    });
    expect(resolve(model, "struct myInner").fields.map(({ name }) => name)).toEqual(["a", "b"]);
    expect(resolve(model, "myKind").members).toEqual({ MY_LAST: 4294967295 });
  });
});
