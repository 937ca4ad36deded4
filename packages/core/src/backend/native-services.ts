import { addon, type BackgroundCall, callInBackground } from "@cuda-node/native/internal";
import { createHostFunction, deliverArrivals } from "./arrivals.ts";
import { externalView } from "./external-view.ts";
import { NativeLauncher } from "./native-launcher.ts";
import { allocateArray } from "./new-array.ts";
import type { Bindings13, ContextHandle, Custody, InlineWriter, Releaser, Services } from "./port.ts";
import { StagedCopier } from "./staged-copier.ts";
import { statusError } from "./status-error.ts";

const NO_RELOCATIONS = new Uint32Array(0);
/**
 * A kernel that is launched before a release has reached the driver makes the release wait for it, and every
 * later launch wait for the release.
 */
const RELEASE_HEAD_START_MS = 2;

const INLINE_BYTES = 4 << 10;

function inlineWriter(driver: Bindings13): InlineWriter {
  // The user's array may be pinned, and the driver would then read it later.
  const ordinary = new Uint8Array(INLINE_BYTES);
  return {
    limit: INLINE_BYTES,
    write(address, { buffer, byteOffset, byteLength }, stream) {
      ordinary.set(new Uint8Array(buffer, byteOffset, byteLength));
      driver.memcpyHtoDAsync(address, addon().addressOf(ordinary), byteLength, stream);
    },
  };
}

/** The services over a real driver. It uses only what both majors spell alike. */
export function nativeServices(driver: Bindings13): Services {
  function inBackground(
    context: ContextHandle,
    name: Releaser | "eventQuery",
    handle: bigint,
    headStart = 0,
  ): BackgroundCall {
    return callInBackground({
      address: driver.functionAddress(name),
      shape: "i(i)",
      block: new Uint8Array(BigUint64Array.of(handle).buffer),
      relocations: NO_RELOCATIONS,
      setContext: driver.functionAddress("ctxSetCurrent"),
      context,
      drain: true,
      repeatWhile: driver.CUresult.ERROR_NOT_READY,
      headStart,
    });
  }

  const addressOf = (name: Parameters<Bindings13["functionAddress"]>[0] | undefined): bigint =>
    name === undefined ? 0n : driver.functionAddress(name);

  const custody: Custody = {
    enter: (context, releaser, handle, size = 0) =>
      addon().ledger.enter(
        addressOf("ctxSetCurrent"),
        context,
        addressOf(releaser === "streamDestroy" ? "streamSynchronize" : undefined),
        typeof releaser === "bigint" ? releaser : addressOf(releaser),
        handle,
        size,
        // cuBLAS's destructor does, and so may any other library's.
        typeof releaser === "bigint",
      ),
    // The stream may be gone by then, so it cannot be named.
    borrowStream: (context) =>
      addon().ledger.enter(addressOf("ctxSetCurrent"), context, addressOf("ctxSynchronize"), 0n, 0n, 0, true),
    capturing: (isOpen) => addon().ledger.capturing(isOpen),
    offer: (ticket, lease) => addon().ledger.offer(ticket, lease),
    take: (ticket, handle, lease) => addon().ledger.take(ticket, handle, lease),
    leave: (ticket) => addon().ledger.leave(ticket),
    singleton: (name, candidate) => addon().singleton(name, candidate),
  };

  return {
    codeKinds: ["cubin", "fatbin", "ptx"],
    custody,
    waitForEvent: (context, event) => inBackground(context, "eventQuery", event),
    async releaseInBackground(context, releaser, handle) {
      const call = inBackground(context, releaser, handle, RELEASE_HEAD_START_MS);
      call.unref();
      const { status } = await call.done;
      if (status !== 0) throw statusError(driver, status, releaser);
    },
    createCopier: (context, stream) => new StagedCopier(driver, context, stream, custody),
    inlineWriter: inlineWriter(driver),
    createLauncher: (kernel, packed) => new NativeLauncher(driver, kernel, packed),
    createHostFunction,
    deliverArrivals,
    readHost: (address, into) => addon().readMemory(address, into),
    writeHost: (address, source) => addon().writeMemory(address, source),
    viewHost: externalView,
    allocateArray,
    reportMemory: (change) => addon().adjustExternalMemory(change),
  };
}
