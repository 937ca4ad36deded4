import { statSync } from "node:fs";

/** What tar adds to a file for its header, a long name and padding. */
const FOR_EACH_FILE = 2048;
/** Room for the `run` script, the folders and the end of the archive. */
const FOR_EACH_ARCHIVE = 32_768;

/** Splits files, in order, into groups whose tar files have at most `limit` bytes. A larger file is a group by itself. */
export function inGroups(files: readonly string[], limit: number): string[][] {
  const groups: string[][] = [];
  let room = 0;
  for (const file of files) {
    const size = statSync(file).size + FOR_EACH_FILE;
    if (size > room) {
      groups.push([]);
      room = limit - FOR_EACH_ARCHIVE;
    }
    groups[groups.length - 1].push(file);
    room -= size;
  }
  return groups;
}
