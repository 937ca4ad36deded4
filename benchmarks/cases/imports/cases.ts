// The time of one import in a new process, as that process measures it.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Cases, Loop } from "../../harness/case.ts";
import { milliseconds } from "../../harness/targets.ts";

function importing(specifier: string): () => Loop {
  const child = fileURLToPath(new URL("child.js", import.meta.url));
  return () => () => Number(execFileSync(process.execPath, [child, specifier], { encoding: "utf8" }));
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
