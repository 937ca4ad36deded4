// ours.ts FILTER [first]: times the workloads, and prints a line of JSON for each. With `first`, only first calls.
import { Device } from "cuda-node";
import * as np from "cuda-node/array";
import { median, timed } from "./clock.ts";
import { resetInputs } from "./inputs.ts";
import { LARGE, SMALL } from "./libraries.ts";
import type { Figures } from "./report.ts";
import { SURVEY } from "./survey.ts";
import { OTHERS, PROGRAMS, SINGLE_CALLS } from "./workloads.ts";

const [EARLY_CALLS, CALLS, SECONDS, SAMPLES, SMALL_CALLS] = [15, 301, 0.25, 64, 20_000];
const SURVEY_SECONDS = 0.02;
const [pattern, onlyFirst] = process.argv.slice(2);
const gpu = Device.get();

/** Complex numbers are compared by size, and so are vectors that may point either way. */
function sample(name: string, output: np.NDArray): Promise<unknown> {
  const places = Array.from({ length: SAMPLES }, (_, i) =>
    Math.floor((i * (output.size - 1)) / (SAMPLES - 1)),
  );
  const taken = output.take(places);
  return (output.dtype[0] === "c" || /^(svd|eigh)/.test(name) ? taken.abs() : taken).toArray();
}

// The compiler starts once in a process, whichever program comes first.
await np.ones(1, { dtype: "i8" }).item();
const all = { ...PROGRAMS, ...OTHERS, ...SINGLE_CALLS, ...LARGE, ...SMALL, ...SURVEY };
for (const [name, build] of Object.entries(onlyFirst === undefined ? all : { ...PROGRAMS, ...OTHERS })) {
  if (!new RegExp(pattern).test(name)) continue;
  resetInputs();
  const [step, inputs] = await build();
  await np.evaluate(...inputs);
  const call = async (): Promise<np.NDArray[]> => {
    const result = step(...inputs);
    const outputs = result instanceof Promise ? [await result] : Array.isArray(result) ? result : [result];
    await np.evaluate(...outputs);
    return outputs;
  };
  const [first, outputs] = await timed(call);
  const figures: Figures = { name, first };
  if (onlyFirst === undefined) {
    figures.sample = (
      await Promise.all(outputs.splice(0).map((output) => sample(name, output)))
    ).flat() as number[];
    const times: number[] = [];
    const seconds = name in SURVEY ? SURVEY_SECONDS : SECONDS;
    for (let spent = 0; times.length < EARLY_CALLS || (times.length < CALLS && spent < seconds); ) {
      times.push((await timed(call))[0]);
      spent += times[times.length - 1];
    }
    Object.assign(figures, { early: median(times.slice(0, EARLY_CALLS)), median: median(times) });
  }
  if ((name === "add_small" || name in SMALL) && onlyFirst === undefined) {
    const count = Math.min(SMALL_CALLS, Math.ceil(SECONDS / (figures.median as number)));
    const each = async (work: () => unknown): Promise<number> =>
      (
        await timed(async () => {
          for (let i = 0; i < count; i++) work();
          await gpu.synchronize();
        })
      )[0] / count;
    if (name === "add_small") figures.recorded = await each(() => step(...inputs));
    figures.launched = await each(() => {
      const result = step(...inputs);
      if (Array.isArray(result)) np.launch(...result);
      else np.launch(result as np.NDArray);
    });
  }
  console.log(JSON.stringify(figures));
}
