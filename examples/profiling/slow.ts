// Fits a line by gradient descent, slowly. docs/profiling.md finds out why.
import { check, steps, x, y } from "./points.ts";

let [slope, offset] = [0, 0];
for (let step = 0; step < steps; step++) {
  const error = x.mul(slope).add(offset).sub(y);
  slope -= 0.25 * (await error.mul(x).mean().item());
  offset -= 0.25 * (await error.mean().item());
}
check(slope, offset);
