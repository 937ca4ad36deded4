import { addon, type RegisteredCallback, registerCallback } from "@cuda-node/native/internal";
import { UnsupportedError } from "../base/errors.ts";
import type { HostView } from "./port.ts";

/** An ArrayBuffer over native memory. Only its finalizer says that no `transfer()` has left an alias. */
export function externalView(address: bigint, byteLength: number, unreachable: () => void): HostView {
  const finalizer = registerOnce(unreachable);
  try {
    const buffer = addon().externalBuffer(address, byteLength, finalizer.token);
    return { buffer, revoke: () => addon().detach(buffer) };
  } catch (cause) {
    finalizer.release();
    throw new UnsupportedError(
      `This runtime gives no view of ${byteLength} bytes of native memory: Electron forbids them all, ` +
        "and Node 20 those over 4 GiB. Use read() and write().",
      { cause },
    );
  }
}

// A function of its own, so that the registered closure does not keep the buffer alive.
function registerOnce(action: () => void): RegisteredCallback {
  const callback = registerCallback(() => {
    callback.release();
    action();
  });
  return callback;
}
