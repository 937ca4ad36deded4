// Import plus the first search for NVRTC in a new process, as that process measures it.
// cuda.pathfinder cannot find without loading, so "load" is the like-for-like case.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Cases, Loop } from "../../harness/case.ts";
import { milliseconds, ratio } from "../../harness/targets.ts";

function firstCall(name: "findLibrary" | "loadLibrary"): () => Loop {
  const source = `
    const start = performance.now();
    const found = (await import("@cuda-node/pathfinder"))[process.argv[1]]("nvrtc");
    const elapsed = performance.now() - start;
    if (!found) throw new Error("NVRTC is not installed.");
    console.log(String(elapsed / 1e3));`;
  const args = ["--input-type=module", "--eval", source, name];
  const cwd = fileURLToPath(new URL(".", import.meta.url));
  return () => () => Number(execFileSync(process.execPath, args, { cwd, encoding: "utf8" }));
}

export default {
  find: {
    gpu: false,
    once: true,
    targets: [milliseconds("bindings", 20), ratio("bindings", "cuda.bindings", 1)],
    bindings: firstCall("findLibrary"),
  },
  load: { gpu: false, once: true, bindings: firstCall("loadLibrary") },
} satisfies Cases;
