import * as np from "cuda-node/array";
import { chooseDevice } from "../choose-device.ts";

const { emulated } = chooseDevice();
const count = emulated ? 256 : 1_000_000;
const random = np.random.generator(1);

export const steps = emulated ? 40 : 2000;
export const x = random.normal(0, 1, [count], { dtype: "f32" });
export const y = x.mul(3).add(2);
await np.evaluate(x, y);
const start = performance.now();

export function check(slope: number, offset: number): void {
  console.log(
    `y = ${slope.toFixed(2)} x + ${offset.toFixed(2)}, in ${Math.round(performance.now() - start)} ms`,
  );
  if (!(Math.hypot(slope - 3, offset - 2) < 0.01)) throw new Error("The line should be y = 3 x + 2.");
}
