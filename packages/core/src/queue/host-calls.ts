import type { Services } from "../backend/port.ts";
import { isCaptureOpen } from "./capturing.ts";

/** The host nodes whose launches have not all been heard from. */
export const dueHostCalls = new Map<object, Services>();

let isCalling = false;

/** A function may wait, and the next one must not run inside it. */
export function callAlone(callback: () => void): void {
  isCalling = true;
  try {
    callback();
  } catch (error) {
    // It is uncaught, as on the event loop, and not the failure of whichever wait came by.
    queueMicrotask(() => {
      throw error;
    });
  }
  isCalling = false;
}

/**
 * Calls the functions of the host nodes that work has reached. They are the user's code, so this is the last
 * thing that a public wait does, and no wait inside core does it.
 */
export function runHostCalls(): void {
  if (dueHostCalls.size > 0 && !isCalling && !isCaptureOpen())
    dueHostCalls.values().next().value?.deliverArrivals();
}
