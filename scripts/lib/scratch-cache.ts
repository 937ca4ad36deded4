import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives a test run a compile cache of its own, which starts empty and is removed afterwards. */
export function setup(): () => void {
  const folder = mkdtempSync(join(tmpdir(), "cuda-node-cache-"));
  process.env.CUDA_NODE_CACHE = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
