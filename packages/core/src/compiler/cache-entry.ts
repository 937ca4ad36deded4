// An entry is its key, a line of its dependencies, and then saved code, which has a checksum.
import type { Dependency } from "./dependencies.ts";
import { type Code, openCode, saveCode } from "./saved-code.ts";

export interface Entry {
  readonly code: Code;
  readonly dependencies: readonly Dependency[];
}

export function saveEntry(key: string, { code, dependencies }: Entry): Buffer {
  return Buffer.concat([Buffer.from(`${key}${JSON.stringify(dependencies)}\n`), saveCode(code)]);
}

/** `undefined` for one that is damaged, or another key's. */
export function openEntry(key: string, saved: Buffer): Entry | undefined {
  if (saved.toString("latin1", 0, key.length) !== key) return undefined;
  try {
    const lineEnd = saved.indexOf("\n");
    const dependencies = JSON.parse(saved.toString("utf8", key.length, lineEnd));
    return { code: openCode(saved.subarray(lineEnd + 1)), dependencies };
  } catch {
    return undefined;
  }
}
