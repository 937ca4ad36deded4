// Cubins and the like have no room for a mark, so a digest of each output is kept in cuda-node's own folder.
import { createHash, randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { copyFile, mkdir, readFile, realpath, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { findHome } from "@cuda-node/pathfinder/internal";
import type { Origin } from "./origin.ts";

/** Replaces the file in one step, and only if it differs, so that other watchers see no false change. */
export async function saveOutput(
  given: string,
  content: Buffer,
  originOf: (old: Buffer) => Origin | Promise<Origin>,
): Promise<void> {
  await mkdir(dirname(given), { recursive: true });
  const path =
    (await unlessMissing(realpath(given))) ?? join(await realpath(dirname(given)), basename(given));
  const old = await unlessMissing(readFile(path));
  const home = findHome();
  const record = home && join(home, "outputs", digestOf(path));
  if (!old?.equals(content)) {
    const recorded = record && (await readFile(record, "utf8").catch(() => undefined));
    if (old?.length && recorded !== digestOf(old))
      await makeWay(path, await originOf(old), Boolean(recorded));
    await replace(path, content);
  }
  // Without the record, the next build only keeps a copy that it need not.
  if (record)
    await mkdir(dirname(record), { recursive: true })
      .then(() => writeFile(record, digestOf(content)))
      .catch(() => {});
}

async function makeWay(path: string, origin: Origin, hasChanged: boolean): Promise<void> {
  if (origin === "own") return;
  const name = relative(".", path);
  if (origin === "foreign" || hasChanged) {
    const problem = hasChanged
      ? "has changed since this command wrote it"
      : "was not written by this command";
    throw new Error(`${name} ${problem}. Remove it, or choose another name with -o.`);
  }
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? ".old" : `.old${count}`;
    try {
      await copyFile(path, path + suffix, constants.COPYFILE_EXCL);
      return console.error(
        `${name} is an earlier build that this command has no record of, so it is kept as ${name}${suffix}.`,
      );
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
}

async function replace(path: string, content: Buffer): Promise<void> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(temporary, content);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

function unlessMissing<T>(result: Promise<T>): Promise<T | undefined> {
  return result.catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return undefined;
    throw error;
  });
}

function digestOf(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}
