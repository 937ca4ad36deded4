import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The text of each file of a folder, by name. */
export type Files = ReadonlyMap<string, string>;

/** The names that are missing from `folder`, differ there, or should not be there. */
export function staleFiles(folder: string, files: Files): string[] {
  const present = existsSync(folder) ? readdirSync(folder) : [];
  const isCurrent = (name: string) =>
    present.includes(name) && readFileSync(join(folder, name), "utf8") === files.get(name);
  return [...new Set([...files.keys(), ...present])].filter((name) => !isCurrent(name));
}

/** Makes `folder` hold these files and no others. */
export function writeFiles(folder: string, files: Files): void {
  mkdirSync(folder, { recursive: true });
  for (const name of staleFiles(folder, files)) {
    const text = files.get(name);
    if (text === undefined) rmSync(join(folder, name));
    else writeFileSync(join(folder, name), text);
  }
}
