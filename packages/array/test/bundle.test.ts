import { runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";

test.each([
  ["imported", 'import * as np from "@cuda-node/array";'],
  [
    "required",
    'const np = (await import("node:module")).createRequire(import.meta.resolve("@cuda-node/array"))("./index.cjs");',
  ],
])("what is compiled on first use works on the %s package's own arrays", async (_, load) => {
  const script = `${load}
    const inverse = np.linalg.inv(np.eye(2).mul(4));
    const y = (await np.sparse.fromDense(inverse)).matmul(np.random.generator(1).uniform(8, 8, 2));
    console.log(y instanceof np.NDArray, JSON.stringify(await np.fft.rfft(y).real().toArray()));`;
  expect((await runNode(script)).stdout).toBe("true [4,0]\n");
});

test("it can be compiled in a process that forbids code from text", async () => {
  const script = 'import * as np from "@cuda-node/array"; np.einsum("i->i", 1);';
  const { stderr } = await runNode(script, { flags: ["--disallow-code-generation-from-strings"] });
  expect(stderr).toContain("TypeError: einsum");
});
