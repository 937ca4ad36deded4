import { type Addon, addon } from "@cuda-node/native/internal";

let isMissing = false;

/** The emulator also runs where there is no addon, as on macOS. */
export function optionalAddon(): Addon | undefined {
  try {
    return isMissing ? undefined : addon();
  } catch {
    isMissing = true;
    return undefined;
  }
}
