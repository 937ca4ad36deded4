import { addon, externalBuffer } from "@cuda-node/native/internal";
import { UnsupportedError } from "../checks/errors.ts";
import { optionalAddon } from "./optional-addon.ts";
import type { HostView, Services } from "./port.ts";

/** An ArrayBuffer over native memory. */
export function externalView(address: bigint, byteLength: number, unreachable: () => void): HostView {
  try {
    const buffer = externalBuffer(address, byteLength, unreachable);
    return { buffer, revoke: () => addon().detach(buffer) };
  } catch (cause) {
    throw new UnsupportedError(
      `This runtime gives no view of ${byteLength} bytes of native memory: Electron forbids them all, ` +
        "and Node 20 those over 4 GiB. Use read() and write().",
      { cause },
    );
  }
}

/** What each emulated view shows. It must outlast the view's aliases, even if the emulator is reset. */
const shown = new Set<Uint8Array>();

/**
 * The emulator's views are ArrayBuffers that it keeps, so they are never collected. The addon can make a second one
 * over the same bytes, which is.
 */
export function collectable(viewOwn: Services["viewHost"]): Services["viewHost"] {
  return (address, byteLength, unreachable) => {
    if (optionalAddon() === undefined) return viewOwn(address, byteLength, unreachable);
    const { buffer, byteOffset } = viewOwn(address, byteLength, () => {});
    const bytes = new Uint8Array(buffer, byteOffset, byteLength);
    const view = externalView(addon().addressOf(bytes), byteLength, () => {
      shown.delete(bytes);
      unreachable();
    });
    shown.add(bytes);
    return view;
  };
}
