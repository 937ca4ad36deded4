// Runs before the program that `cuda-node profile` starts, and reports when that ends.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { chromeTrace, Recorder, tableOf } from "@cuda-node/profiler/internal";
import { REQUEST, type Request } from "./request.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

function complain(error: unknown): void {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode ||= 1;
}

function report(recorder: Recorder, output: string | undefined): void {
  const findings = recorder.finish(true);
  console.error(`\n${tableOf(findings)}`);
  if (output === undefined) return;
  const file = openSync(output, "w");
  for (const text of chromeTrace(findings)) writeFileSync(file, text);
  closeSync(file);
}

function start({ major, output, everyLine, maxEvents }: Request): void {
  const require = createRequire(import.meta.url);
  const load = major && ((library: string) => require(`@cuda-node/bindings-${major}/${library}`));
  const recorder = new Recorder({ everyLine, maxEvents, load, devices: [] });
  const end = (): void => {
    process.off("exit", end);
    for (const signal of SIGNALS) process.off(signal, interrupt);
    try {
      report(recorder, output);
    } catch (error) {
      complain(error);
    }
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    end();
    // Listening has kept the signal from ending a program that does not handle it.
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  process.on("exit", end);
  for (const signal of SIGNALS) process.on(signal, interrupt);
}

const request = process.env[REQUEST];
// The program's workers and child processes inherit the flag that loads this file.
delete process.env[REQUEST];
try {
  if (request !== undefined) start(JSON.parse(request));
} catch (error) {
  complain(error);
  process.exit();
}
