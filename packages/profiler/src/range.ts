import { isPromise } from "node:util/types";
import type * as Nvtx from "@cuda-node/bindings-13/nvtx";
import { checkFunction, checkString, loadBindings } from "@cuda-node/core/extend";
import { activeRecorder } from "./record/recorder.ts";

/** `null` when there is no tool to tell. */
let nvtx: typeof Nvtx | null | undefined;

/** NVTX does nothing unless a tool such as Nsight has named itself in this variable, so it is not even loaded. */
function findNvtx(): typeof Nvtx | null {
  if (!process.env.NVTX_INJECTION64_PATH) return null;
  try {
    const bindings = loadBindings<typeof Nvtx>("nvtx");
    bindings.functionAddress("rangeStartA");
    return bindings;
  } catch (error) {
    // A program must not fail only when it is being looked at.
    process.emitWarning(`Ranges will not show in Nsight. ${(error as Error).message}`);
    return null;
  }
}

/**
 * Marks a span of the program, for a profile and for Nsight, and returns what `action` does. If that is a promise,
 * the span lasts until it settles. Work that is asked for inside the span belongs to it, whenever it runs.
 *
 * ```ts
 * const batch = await range("load", () => np.load("batch.npy"));
 * ```
 */
export function range<Result>(name: string, action: () => Result): Result {
  if (typeof name !== "string") checkString("range: name", name);
  checkFunction("range", action);
  if (nvtx === undefined) nvtx = findNvtx();
  const span = activeRecorder()?.origins.beginRange(name);
  if (span === undefined && nvtx === null) return action();

  // Not push and pop, which ranges that await would interleave. C's text ends at a zero.
  const id = nvtx?.rangeStartA(name.replaceAll("\0", "\ufffd"));
  const end = (): void => {
    span?.end();
    if (id !== undefined) nvtx?.rangeEnd(id);
  };
  let result: Result | undefined;
  try {
    result = span === undefined ? action() : span.run(action);
    // A new promise, so that a rejection which the caller ignores is still reported.
    return isPromise(result) ? (result.finally(end) as Result) : result;
  } finally {
    if (!isPromise(result)) end();
  }
}
