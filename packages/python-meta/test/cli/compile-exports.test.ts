import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runNode, scratchFolder } from "@cuda-node/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { cudaNode } from "./command.ts";

const SOURCE = `import { pointer } from "cuda-node";
import { kernel, ndarray } from "cuda-node/kernels";
const BY: number = 3;
setInterval(() => {}, 1000);
export const scale = kernel([pointer("f32"), "i32"], (t, x, at) => {
  x[at] *= BY;
}, { uses: () => ({ BY }), fma: true });
export const residue = kernel([ndarray("f32", 2)], (t, a) => a.set(0, 1, a.get(0, 0) * a.get(0, 0) - a.get(1, 0)));`;

/** Inside the package, where "cuda-node" and tsx can be found. */
function project(source = SOURCE) {
  const parent = fileURLToPath(new URL("../../build", import.meta.url));
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, "noyaux é "));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const at = (name) => join(folder, name);
  writeFileSync(at("kernels.ts"), source);
  return {
    at,
    run: (...args) => cudaNode(["compile", at("kernels.ts"), "--arch", "compute_75", ...args], process.env),
  };
}

test("a module's kernels run with no compiler, and keep their checks and their own rounding", async () => {
  const { at, run } = project();
  expect(await run()).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringContaining("kernels.generated.ts: residue, scale"),
  });
  const text = readFileSync(at("kernels.generated.ts"), "utf8");
  expect(text).toContain('scale: [cuda.PointerTo<"f32">, cuda.ValueArgument<cuda.InputOf<"i32">>];');
  const program = `import { Device, StridedView } from "cuda-node";
    const gpu = Device.get();
    const { kernels } = await gpu.load(Buffer.from("${/"([\w+/=]{200,})"/.exec(text)[1]}", "base64"));
    const x = gpu.from(Float32Array.of(0.1, 7, Math.fround(0.1) ** 2, 2));
    kernels.residue.launch({ threads: 1 }, new StridedView(x, [2, 2]));
    kernels.scale.launch({ threads: 1 }, x, 3);
    const values = await x.read();
    kernels.scale.launch({ threads: 1 }, x, 4);
    console.log(values[1], values[3], await x.read().catch((error) => error.message));`;
  const { stdout } = await runNode(program, {
    env: { CUDA_NODE_EMULATE: "1", CUDA_NODE_HOME: scratchFolder() },
  });
  expect(stdout).toMatch(/^0 6 The index 4 is outside a length of 4, in x\[at\] at .*kernels.ts:6/);
});

test.for([
  ["export const three = 3;", [], "exports no kernel"],
  [SOURCE.replace("uses: () => ({ BY }), ", ""), [], "`BY` is declared outside"],
  [SOURCE, ["-D", "BY=2"], "--define is for CUDA C++"],
  ["process.exit(0);", [], "ended the process"],
])("what cannot be compiled is explained, case %#", async ([source, flags, message]) => {
  expect(await project(source).run(...flags)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test.each([
  ["an ES module", "module", "gain.ts", "export default"],
  ["CommonJS", "commonjs", "gain.cjs", "module.exports ="],
])("--watch follows a constant that is imported from %s", async (_, type, name, exported) => {
  const { at, run } = project(SOURCE.replace("const BY: number = 3;", `import BY from "./${name}";`));
  writeFileSync(at("package.json"), JSON.stringify({ type }));
  mkdirSync(at("node_modules"));
  symlinkSync(fileURLToPath(new URL("../..", import.meta.url)), at("node_modules/cuda-node"), "junction");
  writeFileSync(at(name), `${exported} 3;`);
  const { child } = run("-o", at("k.ptx"), "--watch");
  onTestFinished(() => void child.kill());
  const until = (text) =>
    vi.waitFor(() => expect(readFileSync(at("k.ptx"), "utf8")).toContain(text), { timeout: 20_000 });
  await until("0f40400000");
  writeFileSync(at(name), `${exported} 5;`);
  await until("0f40A00000");
});
