import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Launch, MachineError, PtxError } from "../../src/machine/index.ts";
import { output } from "../corpus/case.ts";
import { toPtx } from "../corpus/compile.ts";
import { KERNEL_CASES } from "../corpus/kernel-cases.ts";
import { load } from "../corpus/run-on-machine.ts";
import { assemble, compile, HEADER, run } from "./support.ts";

afterEach(() => vi.unstubAllGlobals());

test("a module describes its kernels and variables, and frees the variables when unloaded", () => {
  const module = compile(`
    __constant__ short table[3] = {1, -2};
    __managed__ int counter;
    __device__ __noinline__ float staged(int at) { __shared__ float stage[10]; stage[at] = 1; return stage[0]; }
    __global__ void __launch_bounds__(96) k(char a, double4 b, short c, float* d) { *d = staged(c); }
    __global__ void bare() {}`);
  expect(module.kernels.get("k")).toMatchObject({
    parameters: [
      [0, 1],
      [16, 32],
      [48, 2],
      [56, 8],
    ].map(([offset, size]) => ({ offset, size })),
    ...{ parameterBytes: 64, staticSharedBytes: 40, maxThreads: 96 },
  });
  expect(module.kernels.get("bare")).toMatchObject({
    parameterBytes: 0,
    staticSharedBytes: 0,
    maxThreads: 1024,
  });
  expect(module.globals.get("counter")?.kind).toBe("managed");
  const table = module.globals.get("table") ?? expect.unreachable();
  expect([...new Int16Array(table.buffer)]).toEqual([1, -2, 0]);
  module.unload();
  expect(module.memory.find(table.address)).toBeUndefined();
});

test("a kernel that the compiler wrote is translated when it is needed, and a mistake in `asm` still fails the load", () => {
  const { kernels } = compile("__global__ void a(int* x) { *x = 3; } __global__ void b(int* x) { *x = 4; }");
  kernels.get("b").needs();
  expect([...kernels.values()].map(({ code }) => code.isTranslated)).toEqual([false, true]);
  expect(() => compile('__global__ void k() { asm volatile("bra nowhere;"); }')).toThrow("needs a label");
  const large = "__global__ void k(int* x) { __shared__ int s[13000]; s[*x] = 1; *x = s[x[1]]; }";
  expect(() => compile(large)).toThrow("52000 bytes of static shared memory");
});

test("a byte-order mark, CRLF and a closing zero byte change nothing", () => {
  const text = `${HEADER}.entry k(.param .u64 p) {\n.reg .b64 a; ld.param.u64 a, [p]; // é\nst.b32 [a], 3; }\n`;
  expect(
    run(load(`\uFEFF${text.replaceAll("\n", "\r\n")}\0junk`), [output(new Int32Array(1))]).values,
  ).toEqual([3]);
});

test("no text from the PTX reaches the generated code", () => {
  const sources: string[] = [];
  const construct = (target: FunctionConstructor, list: string[]) => {
    sources.push(...list);
    return new target(...list);
  };
  vi.stubGlobal("Function", new Proxy(Function, { construct }));
  const module = load(`${HEADER}.file 1 "MARK');process.exit(9);//"
    .global .u32 MARK_global = 4;
    .func MARK_function() { MARK_label: ret; }
    .entry k(.param .u64 MARK_parameter) {
      .reg .b64 MARK_register; .reg .b32 t, fp, __proto__; .shared .u32 MARK_shared;
      .loc 1 2 3
      ld.param.u64 MARK_register, [MARK_parameter]; ld.global.u32 t, [MARK_global]; st.shared.u32 [MARK_shared], t;
      call MARK_function; bra MARK_end; MARK_end: mov.b32 fp, t; add.s32 __proto__, fp, 1; st.u32 [MARK_register], __proto__;
    }`);
  expect(run(module, [output(new Int32Array(1))]).values).toEqual([5]);
  expect(sources.join()).toMatch(/setInt32/);
  expect(sources.join()).not.toMatch(/MARK|__proto__|process/);
});

describe("malformed PTX", () => {
  test.for([
    ["add.s32 %r1, %r2;", /line 6: add.s32 takes 3 operands, not 2/],
    ["\n\nadd.s32 %r1, %r2, %r9;", /line 8: add.s32 uses %r9, which is not declared/],
    ["bra nowhere;", /line 6: bra needs a label, and nowhere is not one/],
    ["mov.b64 %r1, %out;", /cannot put a b64 in a register of 32 bits/],
    ["a: a: ret;", /a is defined twice/],
    ["mov.b32 %r1, 1 ret;", /line 6: expected ";", found "ret"/],
    ["/* open", /line 6: a comment is never closed/],
    ["ret; #", /unexpected character "#"/],
    [".shared .b8 big[50000]; mov.b32 %r1, big;", /50000 bytes of static shared memory; 49152 fit/],
    ["{".repeat(1e5), /nested more than 100 deep/],
    [`mov.b32 %r1, ${"(-".repeat(1e5)}`, /nested more than 100 deep/],
    [".global .b8 x[2] = {1, 2, 3};", /x has more initial values than elements/],
    [`mov.b32 %r1, %r${"1".repeat(1e6)};`, /which is not declared/],
  ] as const)("is refused with its line: %#", ([body, message]) => {
    expect(() => assemble(body)).toThrow(message);
  });

  const samples = ["variables", "shuffles", "print"]
    .flatMap((kernel) => {
      const { source } = KERNEL_CASES.find(({ name }) => name === kernel) ?? expect.unreachable();
      const [head, ...kernels] = toPtx(source, 13, ["-lineinfo"]).split(/(?=\.visible \.entry)/);
      return kernels.map((each) => head + each);
    })
    .filter((text) => text.length < 12_000);

  /** Either it is refused at a line that exists, or its kernels run as far as they can. */
  function check(text: string): "refused" | "loaded" {
    try {
      for (const kernel of load(text).kernels.values()) {
        const parameters = new Uint8Array(kernel.parameterBytes);
        new Launch(kernel, { grid: [1, 1, 1], block: [2, 1, 1], parameters }).advance(5000);
      }
    } catch (error) {
      if (error instanceof MachineError) return "refused";
      if (!(error instanceof PtxError)) throw error;
      expect(error.line).toBeGreaterThan(0);
      expect(error.line).toBeLessThanOrEqual(text.split("\n").length);
      return "refused";
    }
    return "loaded";
  }

  test("is refused when it is cut anywhere inside a kernel", () => {
    const text = samples.find((each) => each.includes("entry misaligned")) ?? expect.unreachable();
    for (let end = text.indexOf(".visible") + 1; end <= text.lastIndexOf("}"); end += 3) {
      expect(check(text.slice(0, end))).toBe("refused");
    }
  });

  test("never gets another kind of error, whatever is changed", () => {
    const edit = fc.tuple(
      fc.constantFrom("drop", "copy", "like", "like", "like", "junk"),
      fc.nat(),
      fc.nat(),
      fc.string(),
    );
    const outcomes = new Set<string>();
    const property = fc.property(
      fc.constantFrom(...samples),
      fc.array(fc.noBias(edit), { minLength: 1, maxLength: 3 }),
      (text, edits) => {
        const tokens = text.replace(/\/\/.*/g, "").match(/\s*(?:[%$.]?[\w$]+|\S)/g) ?? [];
        for (const [kind, where, which, junk] of edits) {
          const at = where % tokens.length;
          // A token that starts as the old one did usually still parses, and so tests the translator.
          const pool =
            kind === "like" ? tokens.filter((each) => each.trim()[0] === tokens[at].trim()[0]) : tokens;
          tokens[at] = kind === "drop" ? "" : kind === "junk" ? junk : pool[which % pool.length];
        }
        outcomes.add(check(tokens.join("")));
      },
    );
    fc.assert(property, { seed: 5, numRuns: 800 });
    expect(outcomes).toEqual(new Set(["refused", "loaded"]));
  });
});
