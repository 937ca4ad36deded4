import { addon } from "./addon.ts";
import { type RegisteredCallback, registerCallback } from "./callbacks.ts";

/**
 * An ArrayBuffer over native memory. `unreachable` runs after its finalizer, the only sign that no `transfer()`
 * has left an alias. Where the runtime forbids such a buffer, this throws and `unreachable` never runs.
 */
export function externalBuffer(address: bigint, byteLength: number, unreachable: () => void): ArrayBuffer {
  const finalizer = registerOnce(unreachable);
  try {
    return addon().externalBuffer(address, byteLength, finalizer.token);
  } catch (error) {
    finalizer.release();
    throw error;
  }
}

function registerOnce(action: () => void): RegisteredCallback {
  const callback = registerCallback(() => {
    callback.release();
    action();
  });
  return callback;
}
