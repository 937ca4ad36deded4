// Import plus the first search for NVRTC in a new process, as that process measures it.
// cuda.pathfinder cannot find without loading, so "load" is the like-for-like case.

import type { Cases, Loop } from "../../harness/case.ts";
import { runScript } from "../../harness/new-process.ts";
import { milliseconds, ratio } from "../../harness/targets.ts";

// A file, because under `--eval` the first import would also pay for starting Node's module loader.
const program = new URL("first-call.js", import.meta.url);

function firstCall(call: "find" | "load"): () => Loop {
  return () => () => runScript(program, [call]);
}

export default {
  find: {
    gpu: false,
    once: true,
    targets: [milliseconds("bindings", 20), ratio("bindings", "cuda.bindings", 1)],
    bindings: firstCall("find"),
  },
  load: { gpu: false, once: true, bindings: firstCall("load") },
} satisfies Cases;
