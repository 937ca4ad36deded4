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
