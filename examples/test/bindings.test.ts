import { readdirSync } from "node:fs";
import { describeWith, gpu } from "@cuda-node/testing";
import { Device } from "cuda-node";
import { expect, test } from "vitest";
import { run } from "./run-example.ts";

const examples = readdirSync(new URL("../bindings", import.meta.url)).filter((name) => name !== "common.ts");

describeWith(gpu, "the examples on the bindings", () => {
  test.for(examples)("%s", async (example, { skip }) => {
    const output = await run(`bindings/${example}`);
    skip(example === "peer-to-peer.ts" && Device.list().length < 2, output.trim());
    expect(output).toMatch(/\bright\b/);
  });
});

test.skipIf(gpu.present)("an example on the bindings says that it needs a GPU", async () => {
  expect(await run("bindings/vector-add.ts")).toBe("Skipped: this example needs an NVIDIA GPU.\n");
});
