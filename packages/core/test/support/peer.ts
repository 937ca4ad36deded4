import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

// It runs each line's function, one after another, and answers with a line of JSON.
const SERVER = `
  import { createWriteStream } from "node:fs";
  import { createInterface } from "node:readline";
  import * as core from "@cuda-node/core";
  import { Communicator } from "@cuda-node/core/nccl";
  const scope = { ...core, Communicator, gpu: core.Device.get() };
  const answers = createWriteStream("", { fd: 3 });
  const plain = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value, Number) : value);
  for await (const line of createInterface({ input: process.stdin })) {
    const [source, ...args] = JSON.parse(line);
    const answer = await (async () => ({ value: await (0, eval)(source)(scope, ...args) }))().catch((error) => ({
      error: { name: error.name, code: error.code, message: error.message + (error.cause ? " " + error.cause : "") },
    }));
    answers.write(JSON.stringify(answer, plain) + "\\n");
  }
  answers.end();`;

/**
 * Another Node process, on the built package. `run(fn, ...args)` calls `fn(scope, ...args)` there; `scope` has core's
 * exports and `gpu`, and keeps what is put on it. Descriptors in `fds` are numbered from 4.
 */
export function startPeer({ env = {}, fds = [] } = {}) {
  const child = spawn(process.execPath, ["--input-type=module", "--eval", SERVER], {
    cwd: new URL("../..", import.meta.url),
    env: { ...process.env, ...env },
    stdio: ["pipe", "inherit", "inherit", "pipe", ...fds],
  });
  const exited = once(child, "exit");
  const answers = createInterface({ input: child.stdio[3] })[Symbol.asyncIterator]();
  return {
    async run(fn, ...args) {
      child.stdin.write(`${JSON.stringify([String(fn), ...args])}\n`);
      const line = await answers.next();
      if (line.done) throw new Error(`The peer ended: ${await exited}`);
      const { value, error } = JSON.parse(line.value);
      if (error) throw Object.assign(new Error(), error);
      return value;
    },
    /** Lets it run out of work, and gives its exit code. */
    async finish() {
      child.stdin.end();
      return (await exited)[0];
    },
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

export type Peer = ReturnType<typeof startPeer>;
