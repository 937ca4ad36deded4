import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Starts an example as a user would. It is ended with the test. */
export function start(example, args = [], env = {}) {
  const child = spawn(process.execPath, ["--import", "tsx", example, ...args], {
    cwd: new URL("..", import.meta.url),
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill());
  return child;
}

/** What an example prints. If it fails, this rejects with its errors. */
export async function run(example, args = [], env = {}) {
  const child = start(example, args, env);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  if (code !== 0) throw new Error(`${example} exited with ${code}:\n${stderr}`);
  return stdout;
}
