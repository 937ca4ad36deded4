import { describeWith, runNode, unsanitized } from "@cuda-node/testing";
import { expect, test } from "vitest";

const PRELUDE = `
  const { Device } = await import("@cuda-node/core");
  const gpu = Device.get();
  const { kernels } = await gpu.compile("__global__ void poke(int* x) { *x = 1; }");
  const definition = gpu.createGraphDefinition();`;

async function expectOutput(body, stdout) {
  expect(await runNode(`${PRELUDE}; ${body}`)).toEqual({ code: 0, signal: null, stdout, stderr: "" });
}

test("the process waits for the host nodes of its launches, and for nothing else", () =>
  expectOutput(
    `definition.launch(kernels.poke, { threads: 1 }, gpu.zeros("i32", 1));
     definition.host(() => console.log("reached"));
     const graph = definition.instantiate();
     for (let i = 0; i < 3; i++) graph.launch();`,
    "reached\n".repeat(3),
  ));

describeWith(unsanitized, "after a fault", () => {
  test("it does not wait for a host node that will never fire", () =>
    expectOutput(
      `definition.launch(kernels.poke, { threads: 1 }, 0x1000n);
     definition.host(() => console.log("reached"));
     definition.instantiate().launch();
     const { code, message } = await gpu.lost;
     console.log(code, /newest first: a graph/.test(message));`,
      "CUDA_ERROR_ILLEGAL_ADDRESS true\n",
    ));

  test("a host node that the driver has reported is not called", () =>
    expectOutput(
      `const reached = definition.host(() => console.log("reached"));
       definition.launch(kernels.poke, { threads: 1, after: [reached] }, 0x1000n);
       definition.instantiate().launch();
       try { gpu.synchronizeSync(); } catch ({ code }) { console.log(code); }
       await new Promise((resolve) => setTimeout(resolve, 50));`,
      "CUDA_ERROR_ILLEGAL_ADDRESS\n",
    ));
});
