import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

export interface Outcome {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly flags?: readonly string[];
  readonly timeout?: number;
}

// Every package resolves by name from the umbrella's folder.
const umbrella = fileURLToPath(new URL("../../../packages/python-meta", import.meta.url));

/** Runs the text of an ES module in a new Node process, against the built packages. */
export function runNode(
  source: string,
  { env, flags = [], timeout = 50_000 }: RunOptions = {},
): Promise<Outcome> {
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [...flags, "--input-type=module", "--eval", source],
      { cwd: umbrella, env: { ...process.env, ...env }, timeout, killSignal: "SIGKILL" },
      (_error, stdout, stderr) => resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
    );
  });
}
