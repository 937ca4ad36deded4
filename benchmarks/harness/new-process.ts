import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Runs a script in a new Node process, and gives the JSON that it prints. */
export function runScript<Output = number>(
  script: URL,
  args: readonly string[],
  env: NodeJS.ProcessEnv = {},
): Output {
  const options = { encoding: "utf8", env: { ...process.env, ...env } } as const;
  return JSON.parse(execFileSync(process.execPath, [fileURLToPath(script), ...args], options));
}
