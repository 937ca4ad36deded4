import { Device, decodeFloats, pointer, StructArray } from "@cuda-node/core";
import { transformSync } from "esbuild";
import { expect } from "vitest";
import { kernel } from "../src/index.ts";

export const gpu = Device.get();

export const range = (length, each = (i) => i) => Array.from({ length }, (_, i) => each(i));

export function bufferOf(type, values) {
  if (typeof type === "string") return gpu.from(values, { type });
  const structs = new StructArray(type, values.length);
  for (const [at, value] of values.entries()) structs.set(at, value);
  return gpu.from(structs);
}

/** Launches a function on memories, each of which is a type and its values, and gives their values afterwards. */
export async function run(config, memories, fn, options) {
  using ready = await kernel(
    memories.map(([type]) => pointer(type)),
    fn,
    options,
  ).load(gpu);
  const buffers = memories.map(([type, values]) => bufferOf(type, values));
  ready.launch(typeof config === "object" ? config : { grid: 1, block: config }, ...buffers);
  return buffers.map((buffer) => {
    using _ = buffer;
    const values = buffer.readSync();
    return [...(/^(f8|b?f16)/.test(buffer.type) ? decodeFloats(buffer.type, values) : values)];
  });
}

/** The error with which a kernel is refused. */
export function refusalOf(definition) {
  try {
    void definition.source;
  } catch (error) {
    expect(error.name).toBe("CompileError");
    return error;
  }
  throw new Error("The function was translated.");
}

/** A function that no tool has been at. */
export const fromText = (text) => new Function(`return ${text}`)();

export const minified = (text) => transformSync(`f=${text}`, { minify: true }).code.slice(2);
