import type * as Driver from "@cuda-node/bindings-13/driver";
import { Device, UnsupportedError } from "@cuda-node/core";
import {
  checkBoolean,
  checkFunction,
  checkInteger,
  checkOptions,
  loadBindings,
} from "@cuda-node/core/extend";
import { Recorder } from "./record/recorder.ts";
import { createTrace, type Trace } from "./trace.ts";

/** The options of {@link profile}. */
export interface ProfileOptions {
  /** Reads the line behind every call, even in a fast loop, which it slows. By default such lines are sampled. */
  readonly everyLine?: boolean;
  /** The most events that the timeline keeps, 200,000 by default. The totals include the rest. */
  readonly maxEvents?: number;
}

/** `Device.list()` would take memory on the GPUs that the program leaves alone. */
function devicesInUse(): Device[] {
  const driver = loadBindings<typeof Driver>("driver");
  return Array.from({ length: driver.deviceGetCount() }, (_, index) => index)
    .filter((index) => driver.devicePrimaryCtxGetState(driver.deviceGet(index)).active)
    .map((index) => Device.get(index));
}

/** The emulator refuses the libraries that need a GPU. */
function isEmulated(): boolean {
  try {
    loadBindings("cupti");
    return false;
  } catch (error) {
    if (error instanceof UnsupportedError) return true;
    throw error;
  }
}

async function finishWork(result: unknown): Promise<void> {
  for (const gpu of devicesInUse()) {
    // `time` has libraries queue the work that they have put off for its function's result.
    await gpu.stream.time(() => result);
    await gpu.synchronize();
  }
}

/**
 * Records what the GPUs do while `action` runs. It waits for earlier work first, and for the function's own work
 * afterwards, which includes the arrays that it returns.
 *
 * ```ts
 * const trace = await profile(() => x.mul(x).sum());
 * console.log(trace);
 * await trace.save("trace.json");
 * ```
 */
export async function profile<Result>(
  action: () => Result,
  options?: ProfileOptions,
): Promise<Trace<Awaited<Result>>> {
  checkFunction("profile", action);
  checkOptions("profile", options, ["everyLine", "maxEvents"]);
  const { everyLine, maxEvents } = options ?? {};
  if (everyLine !== undefined) checkBoolean("profile: everyLine", everyLine);
  if (maxEvents !== undefined) checkInteger("profile: maxEvents", maxEvents, 0, 2 ** 24);

  const devices = devicesInUse();
  await Promise.all(devices.map((gpu) => gpu.synchronize()));
  const recorder = new Recorder({
    everyLine,
    maxEvents,
    devices,
    load: isEmulated() ? undefined : loadBindings,
  });
  let result: Awaited<Result>;
  try {
    result = await action();
    await finishWork(result);
  } catch (error) {
    try {
      recorder.finish();
    } catch {
      // The caller is about to get the first failure.
    }
    throw error;
  }
  return createTrace(recorder.finish(), result);
}
