import { type Addon, addon } from "@cuda-node/native/internal";

/** The emulator also runs where there is no addon, as on macOS. */
export function optionalAddon(): Addon | undefined {
  try {
    return addon();
  } catch {
    return undefined;
  }
}
