// Whatever a function's text and names contain, and however large it is.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { compile, pointer } from "@cuda-node/core";
import { runNode, scratchFolder } from "@cuda-node/testing";
import { describe, expect, test, vi } from "vitest";
import { kernel } from "../src/index.ts";
import { allowedName } from "../src/kernel-text.ts";
import { Pass } from "../src/translate/pass.ts";
import { fromText, gpu, range, refusalOf, run } from "./support.ts";

const NAMES =
  `int float template namespace operator struct goto asm NULL assert printf threadIdx warpSize min max status checks fault
  __device__ __LINE__ __CUDA_ARCH__ _Pragma defined cn cn_ cn_checks index_x x_length x_ x_2 _ __ $ _1 $0 é2 π 变量 \\u0061b word old`.split(
    /\s+/,
  );

test("any name serves for a parameter, a variable, a label or a field", async () => {
  const turns = NAMES.map(
    (name, at) =>
      `${name}: for (let ${name} = 0; ; ${name}++) { const p = { ${name} }; for (;;) { if (p.${name} < 2) continue ${name}; x[${at}] += p.${name}; break ${name}; } }`,
  );
  const fn = fromText(
    `(t, x, ${NAMES}) => { ${NAMES.map((name, at) => `x[${at}] = ${name}.length;`).join(" ")} ${turns.join("\n")} }`,
  );
  const [got] = await run(
    1,
    [["i32", range(NAMES.length)], ...NAMES.map((_, at) => ["u8", range(at + 1)])],
    fn,
  );
  expect(got).toEqual(NAMES.map((_, at) => at + 3));
});

test("any name serves for a kernel", async () => {
  const names = `${NAMES.join(" ")} main sin sinf fma abs labs exp10f dim3 float4 make_int2 atomicAdd clock malloc memset size_t std and typeof
    cudaMalloc tex2D ptrdiff_t cudaError_t CUstream_st __syncthreads kernel function WARP_SZ abort trap exit select signbit isnan y0 gamma
    umin llmax mulhi saturate any all ballot syncthreads float2int int2float brkpt cuda nv va_list wchar_t char8_t final override import`;
  const allowed = new Set([...names.split(/\s+/), "", 'a"b', "a b", "x".repeat(5000)].map(allowedName));
  const source = [...allowed]
    .map((name) => `extern "C" __global__ void ${name}(int* x) { *x = 1; }`)
    .join("\n");
  const signatures = Object.fromEntries([...allowed].map((name) => [name, [pointer("i32")]]));
  await expect(compile(source, { arch: "sm_80", signatures })).resolves.toBeDefined();
  using ready = await kernel([], () => {}, { name: "max" }).load(gpu);
  expect(ready.name).toBe("max_");
});

test("a file's name and a comment stay text", async () => {
  const folder = scratchFolder();
  const file = join(folder, 'a "b" ??! %d é {1} (c):1 @0@ #.mjs');
  writeFileSync(
    file,
    `export default (kernel, pointer) => kernel([pointer("i32")], (t, x) => {
      x[/* {2} " ??/ */ 5] = 1; // */ \\
    });`,
  );
  const { stdout, stderr } = await runNode(`
    import { Device, pointer } from "@cuda-node/core";
    import { kernel } from "@cuda-node/kernels";
    import make from ${JSON.stringify(pathToFileURL(file))};
    make(kernel, pointer).loadSync().launch({ threads: 1 }, Device.get().zeros("i32", 2));
    await Device.get().synchronize().catch(({ message }) => console.log(message));`);
  expect(stderr).toBe("");
  expect(stdout.replaceAll("{ ", "{")).toBe(
    `The index 5 is outside a length of 2, in x[/* {2} " ??/ */ 5] at ${file}:2.\n`,
  );
});

describe("size", () => {
  const of = (body) => kernel([pointer("i32"), "i32"], fromText(`(t, x, n) => { ${body} }`));
  const repeated = (count, each) => range(count, each).join("\n");

  /** The translator's own count of its work, and the length of its code. */
  function costOf(definition) {
    const step = vi.spyOn(Pass.prototype, "step");
    const { length } = definition.source;
    const { steps } = step.mock.contexts.at(-1).progress;
    step.mockRestore();
    return [steps, length];
  }

  const SHAPES = {
    statements: (i) => `x[${i}]+=n*${i};`,
    variables: (i) => `let v${i}=x[${i}];if(v${i}<n)v${i}++;x[0]=v${i};`,
    "a chain of constants": (i) => `const v${i + 1}=${i ? `v${i}` : "n"}*3%1001;`,
    loops: (i) => `for(let i=0;i<n;i++)x[i]+=${i};`,
    "loops that share a sum": (i) => `${i ? "" : "let s=0;"}for(let i=0;i<n;i++)s+=x[i];x[0]=s;`,
    "early returns": (i) => `{const v=x[${i}];if(v<0)return;}`,
  };
  const WRAPPED = {
    "a loop's body": (count) => `let s=0;while(s<n){${repeated(count, (i) => `s+=x[${i}];`)}}`,
    "cases of a switch": (count) => `switch(n){${repeated(count, (i) => `case ${i}:x[0]=${i};break;`)}}`,
    arguments: (count) => `x[0]=Math.max(${range(count, (i) => `x[${i}]`)})`,
    ...Object.fromEntries(
      Object.entries(SHAPES).map(([name, each]) => [name, (count) => repeated(count, each)]),
    ),
  };

  test.for(Object.entries(WRAPPED))(
    "the work for %s grows no faster than the text, up to the limit",
    ([, body]) => {
      const most = Math.floor((95_000 * 9000) / body(9000).length);
      const [small, large] = [most >> 3, most].map((count) => costOf(of(body(count))));
      expect(large[0] / small[0]).toBeLessThan(12);
      expect(large[1] / small[1]).toBeLessThan(12);
    },
  );

  test("nested loops do not multiply the work", () => {
    const nested = (depth) =>
      of(
        `let s=0;${repeated(depth, (i) => `for(let i${i}=0;i${i}<n;i${i}++){s+=x[i${i}];`)}${"}".repeat(depth)}x[0]=s`,
      );
    expect(costOf(nested(24))[1] / costOf(nested(6))[1]).toBeLessThan(16);
  });

  test.for([
    ["a long text", `${"x[0]++;".repeat(15_000)}`, "the most is 100000"],
    ["deep blocks", `${"{".repeat(500)}${"}".repeat(500)}`, "nests too deeply"],
    ["a long sum", `x[0]=${range(5000, () => "n").join("+")}`, "nests too deeply"],
    [
      "helpers that double",
      `const f0=(v)=>v;${repeated(40, (i) => `const f${i + 1}=(v)=>f${i}(v)^f${i}(v);`)}x[0]=f40(n)`,
      "too large",
    ],
    [
      "tuples that double",
      `const p0=[n];${repeated(40, (i) => `const p${i + 1}=[...p${i},...p${i}];`)}`,
      "too large",
    ],
    [
      "tuples that nest",
      `const p0=[1];${repeated(40, (i) => `const p${i + 1}=[p${i},p${i}];`)}t.print(p40)`,
      "too large",
    ],
    [
      "text that doubles",
      `const s0="a";${repeated(40, (i) => `const s${i + 1}=s${i}+s${i};`)}t.print(s40)`,
      "too large",
    ],
    [
      "a long shift register",
      `let ${range(1000, (i) => `v${i}=0`)};while(x[0]){${repeated(999, (i) => `v${i}=v${i + 1};`)}v999=x[1]/2}`,
      "t.f64(0)",
    ],
    [
      "bigints that square",
      `const b0=-7n;${repeated(60, (i) => `const b${i + 1}=b${i}*-b${i};`)}x[0]=Number(b60)`,
      "128 bits",
    ],
  ])("%s is refused quickly", { timeout: 20_000 }, ([, body, message]) => {
    expect(refusalOf(of(body)).message).toContain(message);
  });
});
