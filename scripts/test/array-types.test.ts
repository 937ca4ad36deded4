// The static types of arrays, through the built packages as a user has them.
import { expect, test } from "vitest";
import { sampleErrors } from "../checks/samples.ts";

const TYPES = {
  "np.asarray(new Float32Array(2))": "f32",
  "np.asarray([[1], [2]])": "f64",
  'np.asarray(gpu.zeros("i16", 2))': "i16",
  "np.zeros(2)": "f64",
  "x.mul(2).add(x).exp()": "f32",
  "x.add(np.zeros(2))": "f64",
  "x.sum({ axis: 0 }).div(x.mean())": "f32",
  'x.reshape([2, 1]).T.get("::-1")': "f32",
  "np.where(x.gt(0), x, 0)": "f32",
  "np.concat([x, x])": "f32",
  "await x.filter(x.gt(0))": "f32",
  "x.gt(0)": "bool",
  "x.argmax()": "i64",
  'x.astype("u8").sum()': "u64",
};

test("an array's type flows through calls, and is checked at a launch", { timeout: 180_000 }, () => {
  const page = `\`\`\`ts
    import { Device } from "cuda-node";
    import * as np from "cuda-node/array";
    type Same<A, B> = [A, B] extends [B, A] ? true : false;
    const gpu = Device.get();
    const x = np.ones(2, { dtype: "f32" });
    ${Object.entries(TYPES)
      .map(
        ([call, type]) => `{ const { dtype } = ${call}; const same: Same<typeof dtype, "${type}"> = true; }`,
      )
      .join("\n")}
    const elements: Float32Array = await x.read();
    const list: number[] = await x.toArray({ ndim: 1 });
    const rows: boolean[][] = x.gt(0).toArraySync({ ndim: 2 });
    // @ts-expect-error
    const unknownDepth: number[] = await x.toArray();
    const { k } = (await gpu.compile("__global__ void k(float* x, const float* y) {}")).kernels;
    k.launch({ threads: 1 }, x, x.mul(2));
    // @ts-expect-error
    k.launch({ threads: 1 }, x.astype("f64"), x);\n\`\`\``;
  expect(sampleErrors({ page })).toEqual([]);
});
