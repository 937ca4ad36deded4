import { type ChildProcess, execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Outcome } from "@cuda-node/testing";

export const main = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs `cuda-node` with only the given variables. */
export function cudaNode(
  args: string[],
  env: NodeJS.ProcessEnv = {},
): Promise<Outcome> & { child: ChildProcess } {
  let finish: (outcome: Outcome) => void;
  const outcome = new Promise<Outcome>((resolve) => {
    finish = resolve;
  });
  const child = execFile(process.execPath, [main, ...args], { env }, (_error, stdout, stderr) =>
    finish({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
  );
  return Object.assign(outcome, { child });
}
