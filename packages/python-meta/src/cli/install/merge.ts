import { createHash } from "node:crypto";
import { createReadStream, lstatSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { moveAside } from "./staging.ts";

/**
 * Moves a wheel's files into a toolkit that may be in use. Each appears whole, by one rename, and the
 * wheel's record goes last. Returns where other files with the same names were put.
 */
export async function merge(staged: string, folder: string): Promise<string | undefined> {
  const files = readdirSync(staged, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(staged, join(entry.parentPath, entry.name)))
    .sort((a, b) => Number(isRecord(a)) - Number(isRecord(b)));
  let aside: string | undefined;
  for (const file of files) {
    const [source, target] = [join(staged, file), join(folder, file)];
    if (lstatSync(target, { throwIfNoEntry: false })) {
      // Another run may have been first, and Windows cannot replace a library that is loaded.
      if (isRecord(file) || (await areEqual(source, target))) continue;
      aside ??= `${folder}.replaced-${Date.now()}-${process.pid}`;
      moveAside(target, join(aside, file));
    }
    mkdirSync(dirname(target), { recursive: true });
    renameSync(source, target);
  }
  return aside;
}

function isRecord(file: string): boolean {
  return /^[^\\/]+\.dist-info[\\/]/.test(file);
}

async function areEqual(source: string, target: string): Promise<boolean> {
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size !== statSync(source).size) return false;
  return (await digestOf(source)) === (await digestOf(target));
}

async function digestOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}
