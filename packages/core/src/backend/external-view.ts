import { addon, registerCallback } from "@cuda-node/native";
import { UnsupportedError } from "../base/errors.ts";
import type { HostView } from "./port.ts";

/** An ArrayBuffer over native memory. Detaching it is not enough, since `transfer()` may have made an alias. */
export class ExternalView implements HostView {
  readonly buffer: ArrayBuffer;
  readonly #finalized: Promise<void>;

  constructor(address: bigint, byteLength: number) {
    const { token, finalized, cancel } = watchFinalizer();
    this.#finalized = finalized;
    try {
      this.buffer = addon().externalBuffer(address, byteLength, token);
    } catch (cause) {
      cancel();
      throw new UnsupportedError(
        `This runtime gives no view of ${byteLength} bytes of native memory: Electron forbids them all, ` +
          "and Node 20 those over 4 GiB. Use read() and write().",
        { cause },
      );
    }
  }

  revoke(unreachable: () => void): void {
    addon().detach(this.buffer);
    void this.#finalized.then(unreachable);
  }
}

// A function of its own, so that the registered callback does not keep the buffer alive.
function watchFinalizer(): { token: bigint; finalized: Promise<void>; cancel(): void } {
  let notify: () => void;
  const finalized = new Promise<void>((resolve) => {
    notify = resolve;
  });
  const callback = registerCallback(() => {
    callback.release();
    notify();
  });
  return { token: callback.token, finalized, cancel: callback.release };
}
