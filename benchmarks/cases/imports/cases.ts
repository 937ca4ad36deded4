// The time of one import in a new process, as that process measures it.

import type { Cases, Loop } from "../../harness/case.ts";
import { runScript } from "../../harness/new-process.ts";
import { milliseconds } from "../../harness/targets.ts";

function importing(specifier: string): () => Loop {
  return () => () => runScript(new URL("child.js", import.meta.url), [specifier]);
}

export default {
  driver: {
    gpu: false,
    once: true,
    targets: [milliseconds("bindings", 15)],
    bindings: importing("@cuda-node/bindings-13/driver"),
  },
  everything: { gpu: false, once: true, targets: [milliseconds("core", 30)], core: importing("cuda-node") },
} satisfies Cases;
