// The emulator's faults name the lines of the user's own files.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { reset } from "@cuda-node/emulator";
import { describeWith } from "@cuda-node/testing";
import { afterEach, expect, test } from "vitest";
import { Device } from "../src/index.ts";
import { emulator } from "./support/device.ts";

const file = fileURLToPath(import.meta.url);
const lines = readFileSync(file, "utf8").split("\n");
const lineOf = (marker) => `${file}:${lines.findIndex((line) => line.endsWith(`// ${marker}`)) + 1}`;

/** The places that the fault of a module's kernel `k` names. */
async function placesIn({ kernels }) {
  const gpu = Device.get();
  kernels.k.launch({ grid: 1, block: 64 }, gpu.zeros("i32", 64));
  const message = await gpu.synchronize().catch((error) => error.message);
  return message?.match(/(?<=at |from |then )\S+:\d+/g);
}

const [SIZE, PRELUDE] = [64, "typedef int Item;\n\n\n"];

describeWith(emulator, "a race", () => {
  afterEach(() => reset());

  test("in a string has that string's lines in this file, whatever a template fills in", async () => {
    const module = await Device.get().compile(`${PRELUDE}
      __global__ void k(int* out) {
        __shared__ Item tile[${SIZE}];
        tile[threadIdx.x] = 0;
        __syncthreads();
        out[threadIdx.x] = tile[${SIZE - 1} - threadIdx.x]; // the read
        tile[threadIdx.x] = 1; // the write
        __syncthreads();
        out[threadIdx.x] += tile[0];
      }`);
    expect((await placesIn(module)).sort()).toEqual([lineOf("the read"), lineOf("the write")]);
  });

  test("in a string of one line has that line", async () => {
    const module = Device.get().compileSync("__global__ void k(int* x) { *x += threadIdx.x + 1; }"); // alone
    expect(await placesIn(module)).toEqual([lineOf("alone"), lineOf("alone")]);
  });

  test("in a string that the program put together has that string's line, and no other template's", async () => {
    const body = ["*x", "+=", "threadIdx.x + blockIdx.x * blockDim.x + gridDim.x + 1;"].join(" ");
    const module = await Device.get().compile(["__global__ void k(int* x) {", body, "}"].join("\n"));
    expect((await placesIn(module)).map((place) => basename(place))).toEqual(["source.cu:2", "source.cu:2"]);
  });

  test("names its kernel as C++ does, and asks for no line information", async () => {
    const gpu = Device.get();
    const module = await gpu.compile("namespace a { __global__ void b(int* x) { *x = threadIdx.x; } }");
    module.kernel("a::b").launch({ threads: 64 }, gpu.zeros("i32", 1));
    const { message } = await gpu.synchronize().catch((error) => error);
    expect(message).toContain(" a::b: block (0, 0, 0)");
    expect(message).not.toContain("lineInfo");
  });

  test("in code that is loaded twice has the lines that each module was given", async () => {
    const module = Device.get().compileSync("__global__ void k(int* z) { *z += threadIdx.x + 2; }"); // twice
    const loaded = Device.get().loadSync(module.code);
    loaded.kernels.k.launch({ threads: 1 }, Device.get().zeros("i32", 1));
    await Device.get().synchronize();
    expect(await placesIn(module)).toEqual([lineOf("twice"), lineOf("twice")]);
  });

  test("keeps the lines of each file that `#line` names, through inlining", async () => {
    const module = await Device.get().compile(`
      #line 10 "/library.cuh"
      __device__ __forceinline__ void put(int* to, int value) { *to = value; }
      #line 20 "/app.ts"
      __device__ __forceinline__ void own(int* to) { put(to, threadIdx.x + 1); }
      #line 30 "/generated.cu"
      __global__ void k(int* out) { own(out); }`);
    expect((await placesIn(module)).slice(0, 3)).toEqual([
      "/generated.cu:30",
      "/app.ts:20",
      "/library.cuh:10",
    ]);
  });

  test("is no fault with the checks off", async () => {
    reset({ checks: false });
    const module = await Device.get().compile("__global__ void k(int* y) { *y = threadIdx.x; }");
    expect(await placesIn(module)).toBeUndefined();
    expect(() => reset({ checks: "no" })).toThrow("checks needs a boolean, got 'no'.");
  });
});
