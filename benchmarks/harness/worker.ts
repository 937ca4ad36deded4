import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

const PATIENCE_MS = 30_000;

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

interface Running {
  readonly child: ChildProcess;
  readonly replies: AsyncIterator<string>;
  /** Why there are no more replies, once there are none. */
  ending: string;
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
  #running: Running | undefined;

  constructor(command: Command) {
    this.#command = command;
  }

  async ask(...request: (string | number)[]): Promise<string> {
    this.#running ??= this.#start();
    const running = this.#running;
    const { child, replies } = running;
    const timer = setTimeout(() => {
      running.ending = `no answer to ${request[0]} within ${PATIENCE_MS / 1e3} s`;
      child.kill("SIGKILL");
    }, PATIENCE_MS);
    child.stdin?.write(`${request.join("\t")}\n`);
    const reply = await replies.next();
    clearTimeout(timer);
    const [status, value] = reply.done ? ["error", running.ending] : reply.value.split("\t");
    if (status === "ok") return value;
    // A failure may have left the context unusable, so the next request gets a new process.
    this.close();
    throw new Error(value);
  }

  close(): void {
    this.#running?.child.kill("SIGKILL");
    this.#running = undefined;
  }

  #start(): Running {
    const { program, args, env } = this.#command;
    const child = spawn(program, args, {
      stdio: ["pipe", "inherit", "inherit", "pipe"],
      env: { ...process.env, ...env },
    });
    const replies = createInterface({ input: child.stdio[3] as Readable })[Symbol.asyncIterator]();
    const running = { child, replies, ending: "the process ended" };
    child.on("error", ({ message }) => {
      running.ending = message;
    });
    // Writing to a process that has died also shows as the end of its replies.
    child.stdin?.on("error", () => {});
    return running;
  }
}
