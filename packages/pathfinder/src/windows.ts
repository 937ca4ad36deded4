import { type Addon, addon } from "@cuda-node/native/internal";

interface WindowsAddon extends Addon {
  /** The path in its 8.3 spelling, or as it came where it has none. */
  shortPath(path: string): string;
}

/** The paths of those DLLs that are in this process. */
export function loadedDlls(names: readonly string[]): string[] {
  const windows = windowsAddon();
  if (!windows) return [];
  const handles = new Set(names.map((name) => windows.findLoaded(name)));
  return [...handles].filter((handle) => handle !== 0n).map((handle) => windows.pathOf(handle));
}

/**
 * An existing path, spelt so that NVRTC can open it. On Windows NVRTC takes only ASCII, so any other
 * path becomes its 8.3 name, where the volume has those. Elsewhere it is unchanged.
 */
export function shortPath(path: string): string {
  return (/[^ -~]/.test(path) && windowsAddon()?.shortPath(path)) || path;
}

function windowsAddon(): WindowsAddon | undefined {
  try {
    return process.platform === "win32" ? (addon() as WindowsAddon) : undefined;
  } catch {
    // Finding must work without the addon.
    return undefined;
  }
}
