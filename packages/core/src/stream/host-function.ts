import { misuse } from "../checks/misuse.ts";
import { checkOptions } from "../checks/options.ts";
import type { Nameable } from "../queue/naming.ts";
import { activeRecorder } from "../queue/recorder.ts";
import { NOTHING, submit } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { enqueueForeign } from "./enqueue.ts";
import { HostCall } from "./host-call.ts";

/** A C function `void (*)(void*)`. The GPU waits for it, and it must not call CUDA. The caller vouches for it. */
export interface NativeHostFunction {
  /** The function's address. */
  readonly address: bigint;
  /** Its argument. The default is null. */
  readonly userData?: bigint;
  /** What it only reads. */
  readonly reads?: readonly Nameable[];
  /** What it writes, or both reads and writes. */
  readonly writes?: readonly Nameable[];
}

/** What `host` calls: a JavaScript function, which the GPU does not wait for, or a C function, which it does. */
export type HostFunction = (() => void) | NativeHostFunction;

export function checkNative(subject: string, given: unknown): Required<NativeHostFunction> {
  if (typeof given !== "object" || given === null)
    throw misuse(subject, "a function, or a C function's { address, userData }", given);
  checkOptions(subject, given, ["address", "userData", "reads", "writes"]);
  const { address, userData = 0n, reads = [], writes = [] } = given as NativeHostFunction;
  for (const [name, value, least] of [
    ["address", address, 1n],
    ["userData", userData, 0n],
  ] as const) {
    if (typeof value !== "bigint") throw misuse(`${subject}: ${name}`, "a bigint", value);
    if (value < least || value >= 2n ** 64n)
      throw misuse(`${subject}: ${name}`, "an address", value, RangeError);
  }
  return { address, userData, reads, writes };
}

export function queueHostFunction(timeline: Timeline, given: HostFunction): void {
  const { context } = timeline;
  const { driver } = context;
  if (typeof given !== "function") {
    const { reads, writes, ...native } = checkNative("host", given);
    enqueueForeign(timeline, { name: "host", reads, writes }, (stream) =>
      driver.launchHostFunc(stream, native),
    );
    return;
  }
  const call = new HostCall(context, given);
  try {
    submit(timeline, [call], NOTHING, (stream) => driver.launchHostFunc(stream, call.function.fn));
    const recorder = activeRecorder();
    if (recorder === undefined) call.expect();
    else recorder.afterEachLaunch(call.expect.bind(call));
  } finally {
    call.close();
  }
}
