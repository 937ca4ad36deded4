import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeWith, program, runNode, scratchFolder } from "@cuda-node/testing";
import { compile, configure, Device, isAvailable, ObjectCode } from "cuda-node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cudaNode } from "./command.ts";
import first from "./fixtures/module-1.generated.ts";
import second from "./fixtures/module-2.generated.ts";

const SOURCE = `#include "scale.h"
struct Step { float by; };
extern "C" __global__ void scale(float* x, Step step) { *x = *x * SCALE + step.by; }
template<class T> __global__ void fill(T* x, T value) { *x = value; }`;

function project() {
  const folder = scratchFolder("noyaux é ");
  const at = (name) => join(folder, name);
  writeFileSync(at("kernels.cu"), SOURCE);
  writeFileSync(at("scale.h"), "#define SCALE 3");
  const run = (...args) => cudaNode(["compile", at("kernels.cu"), ...args], process.env);
  return { at, run };
}

const savedIn = (path) => Buffer.from(/"([\w+/=]{200,})"/.exec(readFileSync(path, "utf8"))[1], "base64");

test("it writes a typed module whose code runs where there is no compiler", async () => {
  const { at, run } = project();
  const outcome = await run("--arch", "sm_80,sm_90,compute_80", "--instantiate", "fill<double>");
  expect(outcome).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringContaining("kernels.ts: scale, fill<double>"),
  });
  const text = readFileSync(at("kernels.ts"), "utf8");
  expect(text).toContain('scale: [cuda.PointerTo<"f32">, cuda.ValueArgument<{ by: number }>];');
  expect(text).toContain('"fill<double>": [cuda.PointerTo<"f64">, cuda.ValueArgument<number>];');
  expect(ObjectCode.from(savedIn(at("kernels.ts"))).images).toHaveLength(3);

  writeFileSync(at("kernels.bin"), savedIn(at("kernels.ts")));
  const ran = await runNode(
    `import { configure, Device, isAvailable } from "cuda-node";
     import { findLibrary } from "@cuda-node/pathfinder";
     if (!isAvailable()) configure({ emulate: 1 });
     const gpu = Device.get();
     const x = gpu.from(Float32Array.of(2));
     (await gpu.load({ file: ${JSON.stringify(at("kernels.bin"))} })).kernels.scale.launch({ threads: 1 }, x, { by: 1 });
     console.log(String((await x.read())[0]), String(findLibrary("nvrtc")?.source === "loaded"));`,
    { env: { CUDA_NODE_HOME: at("empty") } },
  );
  expect(ran).toMatchObject({ stdout: "7 false\n", stderr: "" });
});

test("--relocatable compiles a file whose kernels launch kernels", async () => {
  const { at, run } = project();
  writeFileSync(
    at("kernels.cu"),
    "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }\nint main() { parent<<<1, 1>>>(); }",
  );
  expect((await run("--arch", "sm_80")).stderr).toContain("relocatable");
  expect(await run("--arch", "sm_80", "--relocatable")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("child, parent"),
  });
});

test("modules of each version load, and --signatures gives kernels their implicit parameters", async () => {
  const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
  const output = join(scratchFolder(), "pick.ts");
  const build = (signatures) =>
    cudaNode(
      ["compile", fixture("pick.cu"), "--arch", "compute_75", "--signatures", signatures, "-o", output],
      process.env,
    );
  expect(await build(fixture("pick.signatures.js"))).toMatchObject({ code: 0, stderr: "" });
  writeFileSync(`${output}.mjs`, "export const pick = [];");
  expect((await build(`${output}.mjs`)).stderr).toContain("needs a default export");

  if (!isAvailable()) configure({ emulate: 1 });
  const gpu = Device.get();
  const counts = gpu.zeros("u64", 256);
  (await gpu.load(first)).kernels.histogram.launch(
    { threads: 32 },
    gpu.from(Uint8Array.of(1, 1, 0)),
    3,
    counts,
  );
  expect(await counts.subarray(0, 2).read()).toEqual(BigUint64Array.of(1n, 2n));
  for (const code of [second, ObjectCode.from(savedIn(output))]) {
    const to = gpu.zeros("f32", 1);
    (await gpu.load(code)).kernels.pick.launch({ threads: 1 }, to, gpu.zeros("f32", 2), 5);
    await expect(to.read()).rejects.toThrow("No index 5 in 2.");
  }
});

test.each(["12", "13"])("--major %s chooses the compiler", async (major) => {
  const { at, run } = project();
  await run("--arch", "compute_80", "--major", major, "-o", at("kernels.ptx"));
  expect(readFileSync(at("kernels.ptx"), "utf8")).toContain(`release ${major}.`);
});

test("the same input leaves the file alone", async () => {
  const { at, run } = project();
  await run("--arch", "compute_80");
  const { ino, mtimeMs } = statSync(at("kernels.ts"));
  await run("--arch", "compute_80");
  expect(statSync(at("kernels.ts"))).toMatchObject({ ino, mtimeMs });
});

test("several files are linked, and the extension chooses the kind", async () => {
  const { at, run } = project();
  writeFileSync(at("scale.h"), "__device__ float factor();\n#define SCALE factor()");
  writeFileSync(at("factor.cu"), "__device__ float factor() { return VALUE; }");
  expect(
    await run(at("factor.cu"), "--arch", "sm_80", "-D", "VALUE=4.0f", "-o", at("out/k.ptx")),
  ).toMatchObject({ code: 0 });
  expect(readFileSync(at("out/k.ptx"), "utf8")).toContain("0f40800000");
});

describeWith(program("bash"), "the comment that says how to rebuild", () => {
  test("gives a shell the same words, and cannot be escaped from", async () => {
    const { at, run } = project();
    const folders = [
      "$HOME `id` $(id)",
      'it\'s \\ "a" !!',
      "~/*;&|",
      "=ls",
      "a\nthrow 1;\u2028throw 2; '\\n",
    ];
    const args = ["--arch", "compute_80", ...folders.flatMap((folder) => ["-I", folder])];
    await run(...args);
    const text = readFileSync(at("kernels.ts"), "utf8");
    expect(text).not.toMatch(/^throw/m);
    const words = /^\/\/ To rebuild it: cuda-node (.*)/m.exec(text)[1];
    const read = execFileSync("bash", ["-c", `printf '%s\\0' ${words}`], { encoding: "utf8" });
    expect(read.split("\0")).toEqual(["compile", at("kernels.cu"), ...args, ""]);
  });
});

test.each([
  [[], "required option '--arch <list>'"],
  [["--arch", "90"], 'an architecture such as "sm_90"'],
  [["--arch", "sm_80", "-o", "k.txt"], "needs to end in .ts"],
  [["--arch", "sm_80,sm_90", "-o", "k.cubin"], "holds one architecture"],
  [["--arch", "sm_80", "-D", "Step=1"], "kernels.cu(2): error"],
])("%j fails, and writes nothing", async (args, message) => {
  const { at, run } = project();
  const outcome = await run(...args.map((arg) => (arg.startsWith("k.") ? at(arg) : arg)));
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(["kernels.ts", "k.txt", "k.cubin"].filter((name) => existsSync(at(name)))).toEqual([]);
});

describe.each(["ts", "bin", "ptx", "cubin", "fatbin", "ltoir"])("a .%s file", (kind) => {
  const options = { arch: "sm_80", output: /^(ts|bin)$/.test(kind) ? undefined : kind };
  const contentOf = (code) =>
    Buffer.from(kind === "ts" ? code.toTypeScript() : kind === "bin" ? code.serialize() : code.bytes());

  test("that the command did not write is not replaced", async () => {
    const { at, run } = project();
    const byHand =
      ".version 8.0\n.target sm_80\n.entry scale() {} // Generated by `cuda-node compile`. Do not edit.";
    for (const content of [
      Buffer.from(byHand),
      contentOf(await compile("__global__ void other() {}", options)),
    ]) {
      writeFileSync(at(`k.${kind}`), content);
      const outcome = await run("--arch", "sm_80", "-o", at(`k.${kind}`));
      expect(outcome).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("was not written by this command"),
      });
      expect(readFileSync(at(`k.${kind}`)).equals(content)).toBe(true);
    }
  });

  test("is rebuilt from any source, and one that has no record is rebuilt with nothing lost", async () => {
    const { at, run } = project();
    const build = async (name) => {
      expect(await run("--arch", "sm_80", "-o", at(`${name}.${kind}`))).toMatchObject({ code: 0 });
      return readFileSync(at(`${name}.${kind}`));
    };
    const first = await build("k");
    writeFileSync(at(`copy.${kind}`), first);
    writeFileSync(at("scale.h"), "#define SCALE 5");
    expect((await build("copy")).equals(first)).toBe(false);
    if (kind !== "ts") expect(readFileSync(at(`copy.${kind}.old`)).equals(first)).toBe(true);
    writeFileSync(at("kernels.cu"), "__global__ void other() {}");
    expect((await build("k")).equals(first)).toBe(false);
    expect(existsSync(at(`k.${kind}.old`))).toBe(false);
  });
});

test("an output is written through a link, and is not replaced once it has been edited", async () => {
  const { at, run } = project();
  await run("--arch", "sm_80", "-o", at("k.ptx"));
  symlinkSync(at("k.ptx"), at("link.ptx"));
  await run("--arch", "sm_90", "-o", at("link.ptx"));
  expect(readFileSync(at("k.ptx"), "utf8")).toContain(".target sm_90");
  appendFileSync(at("k.ptx"), "// tuned");
  expect((await run("--arch", "sm_80", "-o", at("k.ptx"))).stderr).toContain(
    "has changed since this command wrote it",
  );
  expect(readFileSync(at("k.ptx"), "utf8")).toContain("// tuned");
});

test("a module of version 1 is rebuilt", async () => {
  const { at, run } = project();
  writeFileSync(at("kernels.ts"), readFileSync(new URL("fixtures/module-1.generated.ts", import.meta.url)));
  expect(await run("--arch", "sm_80")).toMatchObject({ code: 0, stderr: "" });
  expect(readFileSync(at("kernels.ts"), "utf8")).toContain("scale:");
});

test("--watch follows a header through an error and a save by renaming", async () => {
  const { at, run } = project();
  const { child } = run("--arch", "compute_80", "-o", at("k.ptx"), "--watch");
  onTestFinished(() => void child.kill());
  let errors = "";
  child.stderr.on("data", (text) => {
    errors += text;
  });
  const until = (read, text) => vi.waitFor(() => expect(read()).toContain(text), { timeout: 30_000 });
  const output = () => readFileSync(at("k.ptx"), "utf8");
  await until(output, "0f40400000");
  writeFileSync(at("scale.h"), "#error not yet");
  await until(() => errors, "not yet");
  expect(output()).toContain("0f40400000");
  writeFileSync(at("scale.new"), "#define SCALE 5");
  renameSync(at("scale.new"), at("scale.h"));
  await until(output, "0f40A00000");
});

test("it takes a program with a main, and -U settles what a missing header may define", async () => {
  const { at, run } = project();
  writeFileSync(
    at("kernels.cu"),
    `#include <iostream>\n#include "config.h"\n#ifndef REAL\n#define REAL float\n#endif
     template<class T> __global__ void fill(T* x) { *x = REAL(1); }
     int main() { double* x; fill<<<1, 1>>>(x); std::cout << "done"; }`,
  );
  expect(await run("--arch", "compute_80")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("whether REAL is defined"),
  });
  expect((await run("--arch", "compute_80", "-U", "REAL")).code).toBe(0);
  expect(readFileSync(at("kernels.ts"), "utf8")).toContain('"fill<double>": [cuda.PointerTo<"f64">];');
});
