import { readFileSync } from "node:fs";
import { Device } from "../../src/index.ts";

const modules = new Map();

/** The kernels of a file in this folder. */
export async function kernelsOf(file = "kernels.cu") {
  if (!modules.has(file))
    modules.set(file, Device.get().compile(readFileSync(new URL(file, import.meta.url), "utf8")));
  return (await modules.get(file)).kernels;
}

/** 0, 1, 2 and so on, for each element of a shape. */
export function counting(shape, Kind = Float32Array) {
  return Kind.from({ length: shape.reduce((a, b) => a * b) }, (_, index) => index);
}

export function arrayOf(type, shape, values, options) {
  const array = Device.get().allocArray(type, shape, options);
  array.write(values, { stream: options?.stream });
  return array;
}

const RESULTS = { floats: "f32x4", gather: "f32x4", integers: "i32x4" };

/** What a fetch kernel finds at each point. */
export async function fetched(kernel, texture, points, stream) {
  const gpu = Device.get();
  const kernels = await kernelsOf();
  const padded = points.flatMap((point) => [point, 0, 0, 0].flat().slice(0, 4));
  using at = gpu.from(padded, { type: "f32x4", stream });
  using out = gpu.alloc(RESULTS[kernel] ?? "f32", points.length, { stream });
  kernels[kernel].launch({ grid: points.length, block: 1, stream }, texture, at, out);
  return [...(await out.read({ stream }))];
}
