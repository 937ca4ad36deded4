import { addon, externalBuffer } from "@cuda-node/native/internal";
import { UnsupportedError } from "../checks/errors.ts";
import type { HostView } from "./port.ts";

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

/** The emulator keeps its own ArrayBuffer, so only a second one over the same bytes can be collected or detached. */
export function emulatedView(bytes: Uint8Array, unreachable: () => void): HostView {
  const view = externalView(addon().addressOf(bytes), bytes.byteLength, () => {
    shown.delete(bytes);
    unreachable();
  });
  shown.add(bytes);
  return view;
}
