// slow.ts without its waits: the line stays on the GPU, and one graph replays the step.
import { Device } from "cuda-node";
import * as np from "cuda-node/array";
import { check, steps, x, y } from "./points.ts";

const line = np.zeros([2], { dtype: "f32" });
await np.evaluate(line);
using step = Device.get().capture(() => {
  const error = x.mul(line.get(0)).add(line.get(1)).sub(y);
  const gradient = np.stack([error.mul(x).mean(), error.mean()]);
  line.set("...", line.sub(gradient.mul(0.25)));
});
for (let i = 0; i < steps; i++) step.launch();
const [slope, offset] = await line.read();
check(slope, offset);
