import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

const PREFIX = ".installing-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

/**
 * A private folder to download into. A toolkit appears by one rename, so an interrupted run leaves
 * nothing half made and runs at the same time need no lock.
 */
export function createStaging(home: string): string {
  mkdirSync(home, { recursive: true });
  for (const name of readdirSync(home).filter((each) => each.startsWith(PREFIX))) {
    const changed = statSync(join(home, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - changed > ABANDONED_AFTER_MS) remove(join(home, name));
  }
  return mkdtempSync(join(home, PREFIX));
}

/** Moves a toolkit into place, unless another run was first. Returns where an incomplete one was put. */
export function publish(staged: string, folder: string, isComplete: () => boolean): string | undefined {
  if (isComplete()) return undefined;
  // It may hold files that someone added.
  const aside = existsSync(folder) ? `${folder}.incomplete-${Date.now()}` : undefined;
  try {
    if (aside) renameSync(folder, aside);
    renameSync(staged, folder);
  } catch (error) {
    if (!isComplete()) throw error;
  }
  return aside;
}

export function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
