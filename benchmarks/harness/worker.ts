import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

const PATIENCE_MS = 30_000;

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

/**
 * One contender's long-lived process. It reads a request a line, as fields between tabs, and answers
 * each on descriptor 3 with `ok<tab>value` or `error<tab>message`.
 *
 * - `version`: loads the library and names its version.
 * - `prepare`, folder, case, `gpu` or `host`: sets a case up, or answers `absent`.
 * - `run`, count: the seconds that the loop took.
 * - `release`: ends the case.
 */
export class Worker {
  readonly #command: Command;
  #running: { child: ChildProcess; replies: AsyncIterator<string> } | undefined;

  constructor(command: Command) {
    this.#command = command;
  }

  async ask(...request: (string | number)[]): Promise<string> {
    this.#running ??= this.#start();
    const { child, replies } = this.#running;
    const timer = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
    child.stdin?.write(`${request.join("\t")}\n`);
    const reply = await replies.next();
    clearTimeout(timer);
    const [status, value] = reply.done ? ["error", "the process ended or hung"] : reply.value.split("\t");
    if (status === "ok") return value;
    // A failure may have left the context unusable, so the next request gets a new process.
    this.close();
    throw new Error(value);
  }

  close(): void {
    this.#running?.child.kill("SIGKILL");
    this.#running = undefined;
  }

  #start() {
    const { program, args, env } = this.#command;
    const child = spawn(program, args, {
      stdio: ["pipe", "inherit", "inherit", "pipe"],
      env: { ...process.env, ...env },
    });
    // A process that cannot start or has died shows as the end of its replies.
    child.on("error", () => {});
    child.stdin?.on("error", () => {});
    return { child, replies: createInterface({ input: child.stdio[3] as Readable })[Symbol.asyncIterator]() };
  }
}
