import { CudaError, externalBuffer } from "@cuda-node/native/internal";
import { wrongType, wrongValue } from "./checks.ts";

/**
 * An `ArrayBuffer` over pinned or managed memory, with no copy. That the CPU may use those bytes is yours to vouch for.
 *
 * @param release Frees the memory. It is called with `address`, on the event loop, once the buffer and every view of
 * it have been collected. It is not called on exit, nor if this function throws.
 *
 * @example
 * const address = driver.memAllocHost(4 * n);
 * const values = new Float32Array(hostArrayBuffer(address, 4 * n, driver.memFreeHost));
 */
export function hostArrayBuffer(
  address: bigint,
  byteLength: number,
  release?: (address: bigint) => void,
): ArrayBuffer {
  if (typeof address !== "bigint" || address === 0n || BigInt.asUintN(64, address) !== address) {
    const wanted = "an address that is not null (an unsigned 64-bit bigint)";
    throw wrongValue("hostArrayBuffer: address", wanted, address, typeof address === "bigint");
  }
  if (!Number.isSafeInteger(byteLength) || byteLength < 0) {
    const wanted = "a whole number of bytes";
    throw wrongValue("hostArrayBuffer: byteLength", wanted, byteLength, typeof byteLength === "number");
  }
  if (release !== undefined && typeof release !== "function")
    throw wrongType("hostArrayBuffer: release", "a function", release);
  try {
    return externalBuffer(address, byteLength, () => release?.(address));
  } catch (cause) {
    if (cause instanceof CudaError) throw cause;
    throw new CudaError(
      "ERR_UNSUPPORTED",
      `hostArrayBuffer: this runtime gives no view of ${byteLength} bytes of native memory. ` +
        "Electron forbids them all, and Node 20 those over 4 GiB.",
      { cause },
    );
  }
}
