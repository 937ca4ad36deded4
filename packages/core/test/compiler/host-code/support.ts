import { expect } from "vitest";
import { compile, Device } from "../../../src/index.ts";

const MAIN = "int main() { std::cout << 1 << std::endl; }";
export const program = (code, main = MAIN) => `#include <iostream>\n${code}\n${main}`;
export const build = (source, options) => compile(source, { arch: "compute_80", ...options });
export const failure = (source, options) =>
  build(source, options).then(
    () => expect.unreachable(),
    (error) => error,
  );

export async function signaturesOf(source, options) {
  const { kernels } = await build(source, options);
  return kernels.map(({ name, parameters }) => `${name}(${parameters.join(", ")})`).sort();
}

/** What the kernel `k` leaves in its only buffer. */
export async function run(source, type, length, options) {
  using module = await Device.get().compile(source, options);
  using x = Device.get().zeros(type, length);
  module.kernels.k.launch({ threads: 1 }, x);
  return [...(await x.read())];
}
