// An entry appears by one rename, so processes need no lock. Whatever goes wrong here is only a miss.

import { pathfinder } from "../backend/packages.ts";
import { builtin } from "../platform/builtin.ts";
import { onFiles, readFile } from "../platform/files.ts";
import type { Work } from "../platform/work.ts";
import { type Entry, openEntry, saveEntry } from "./cache-entry.ts";

/** The folder may be shared with other things, which trimming must not touch. */
const OURS = /^[0-9a-f]{64}\.(code|\w+\.tmp)$/;
const ABANDONED_AFTER_MS = 3_600_000;

let writtenSinceTrim = Number.POSITIVE_INFINITY;

/** `undefined` when the user has no home, which leaves the cache in memory. */
export function cacheFolder(): string | undefined {
  const { env, platform } = process;
  const { isAbsolute, join } = builtin("node:path");
  if (/^[\s"']*off[\s"']*$/i.test(env.CUDA_NODE_CACHE ?? "")) return "off";
  const chosen = env.CUDA_NODE_CACHE && pathfinder().folderInVariable("CUDA_NODE_CACHE");
  if (chosen) return chosen;
  const base = platform === "win32" ? env.LOCALAPPDATA : env.XDG_CACHE_HOME || join(env.HOME ?? "", ".cache");
  return base && isAbsolute(base) ? join(base, "cuda-node", "compiled") : undefined;
}

export function* readEntry(folder: string, key: string): Work<Entry | undefined> {
  const path = builtin("node:path").join(folder, `${key}.code`);
  try {
    const entry = openEntry(key, yield* readFile(path));
    // Trimming goes by this time, since many file systems keep no time of access.
    builtin("node:fs").utimes(path, new Date(), new Date(), () => {});
    return entry;
  } catch {
    return undefined;
  }
}

export function* writeEntry(folder: string, key: string, entry: Entry, limit: number): Work<void> {
  const stem = builtin("node:path").join(folder, key);
  const temporary = `${stem}.${builtin("node:crypto").randomBytes(8).toString("hex")}.tmp`;
  const saved = saveEntry(key, entry);
  try {
    yield* onFiles("mkdir", folder, { recursive: true, mode: 0o700 });
    yield* onFiles("writeFile", temporary, saved);
    yield* onFiles("rename", temporary, `${stem}.code`);
  } catch {
    builtin("node:fs").unlink(temporary, () => {});
    return;
  }
  writtenSinceTrim += saved.length;
  if (writtenSinceTrim < limit / 16) return;
  writtenSinceTrim = 0;
  trim(folder, limit).catch(() => {});
}

/** Removes the least recently used entries until the rest fit, and what a killed process left half written. */
async function trim(folder: string, limit: number): Promise<void> {
  const { readdir, rm, stat } = builtin("node:fs/promises");
  const entries: { path: string; size: number; time: number }[] = [];
  for (const name of (await readdir(folder)).filter((each) => OURS.test(each))) {
    const path = builtin("node:path").join(folder, name);
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile()) continue;
    if (name.endsWith(".code")) entries.push({ path, size: stats.size, time: stats.mtimeMs });
    else if (Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await rm(path, { force: true });
  }
  let kept = 0;
  for (const { path, size } of entries.sort((a, b) => b.time - a.time)) {
    kept += size;
    if (kept > limit) await rm(path, { force: true });
  }
}
