// Other programs' answers to the questions that the tests ask the bindings.
import { execFileSync, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { gpu, type Need, runNode } from "@cuda-node/testing";
import { expect } from "vitest";
import { major } from "./bindings.ts";

export const cudaPython: Need = {
  name: "cuda.bindings for Python",
  required: false,
  present: gpu.present && spawnSync("python3", ["-c", "import cuda.bindings"]).status === 0,
};

/** Runs a function of cuda_python.py. */
export function askPython<Answer>(question: string, input: unknown = null): Answer {
  const script = fileURLToPath(new URL("cuda_python.py", import.meta.url));
  const options = { input: JSON.stringify(input), encoding: "utf8", maxBuffer: 1 << 26 } as const;
  return JSON.parse(execFileSync("python3", [script, question], options));
}

/** Runs a script in a new process, with `driver` and `runtime` imported, and parses what it prints. */
export async function inNewProcess(script: string, env: NodeJS.ProcessEnv = {}): Promise<unknown> {
  const imports = ["driver", "runtime"].map(
    (name) => `import * as ${name} from "@cuda-node/bindings-${major}/${name}";`,
  );
  const { stdout, stderr, code } = await runNode(imports.join("") + script, { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}
