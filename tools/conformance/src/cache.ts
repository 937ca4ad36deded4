import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "@cuda-node/generator/src/store.ts";

const CACHE = join(ROOT, ".cache/conformance");

/** A folder that `fill` fills once for each `inputs`. Test files may ask for the same one at once. */
export function cached(name: string, inputs: readonly string[], fill: (folder: string) => void): string {
  const hash = createHash("sha256").update(inputs.join("\0")).digest("hex").slice(0, 16);
  const folder = join(CACHE, `${name}-${hash}`);
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(join(CACHE, "draft-"));
  try {
    fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}
