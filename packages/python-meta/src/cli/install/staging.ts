import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";

const PREFIX = ".installing-";
const OWN_PREFIX = `${PREFIX}${encodeURIComponent(hostname())}@`;
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

/**
 * A private folder to download into. A toolkit appears by one rename, so an interrupted run leaves
 * nothing half made and runs at the same time need no lock.
 */
export function createStaging(home: string): string {
  mkdirSync(home, { recursive: true });
  for (const name of readdirSync(home).filter((each) => each.startsWith(PREFIX))) {
    const changed = statSync(join(home, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (hasEnded(name) || Date.now() - changed > ABANDONED_AFTER_MS) remove(join(home, name));
  }
  return mkdtempSync(join(home, `${OWN_PREFIX}${process.pid}-`));
}

/** Whether the run that made a folder is known to be over. That of another machine may not be. */
function hasEnded(name: string): boolean {
  if (!name.startsWith(OWN_PREFIX)) return false;
  try {
    process.kill(Number.parseInt(name.slice(OWN_PREFIX.length), 10), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Moves a toolkit into place, unless another run was first. Returns where an incomplete one was put. */
export function publish(staged: string, folder: string, isComplete: () => boolean): string | undefined {
  try {
    renameSync(staged, folder);
    return undefined;
  } catch (error) {
    if (!existsSync(folder)) throw error;
  }
  if (isComplete()) return undefined;
  // It may hold files that someone added.
  const aside = `${folder}.incomplete-${Date.now()}-${process.pid}`;
  moveAside(folder, aside);
  return publish(staged, folder, isComplete) ?? (existsSync(aside) ? aside : undefined);
}

export function moveAside(path: string, aside: string): void {
  mkdirSync(dirname(aside), { recursive: true });
  try {
    renameSync(path, aside);
  } catch (error) {
    // Another run has just moved it.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

export function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
