import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants, statSync } from "node:fs";
import { access, open } from "node:fs/promises";
import { constants as os } from "node:os";
import { dirname, resolve } from "node:path";
import { isAvailable } from "@cuda-node/core";
import { activeMajor } from "@cuda-node/core/extend";
import { OPENING } from "@cuda-node/profiler/internal";
import { loaderFor } from "../typescript-loader.ts";
import { REQUEST, type Request } from "./request.ts";

/** Before the program runs, since its run may be long. */
async function checkOutput(output: string): Promise<void> {
  const found = statSync(output, { throwIfNoEntry: false });
  await access(found === undefined ? dirname(resolve(output)) : output, constants.W_OK);
  if (found?.isDirectory()) throw new Error(`${output} is a folder. Give -o the name of a file.`);
  // Reading a pipe or a terminal would wait for input.
  if (!found?.isFile()) return;
  const file = await open(output);
  const { buffer, bytesRead } = await file.read({ length: OPENING.length }).finally(() => file.close());
  if (bytesRead > 0 && buffer.toString("utf8", 0, bytesRead) !== OPENING)
    throw new Error(`${output} is not a trace. Remove it, or choose another name with -o.`);
}

export async function profileProgram(
  preload: URL,
  script: string,
  args: string[],
  options: Omit<Request, "major">,
): Promise<void> {
  await access(script);
  if (options.output !== undefined) await checkOutput(options.output);
  // Asked here, so that the program is still free to configure core.
  const hasGpu = !(Number(process.env.CUDA_NODE_EMULATE) > 0) && isAvailable();
  const request: Request = {
    ...options,
    output: options.output && resolve(options.output),
    major: hasGpu ? activeMajor() : undefined,
  };
  const flags = ["--enable-source-maps", ...loaderFor(script), "--import", preload.href];
  const child = spawn(process.execPath, [...flags, resolve(script), ...args], {
    stdio: "inherit",
    env: { ...process.env, [REQUEST]: JSON.stringify(request) },
  });
  // A terminal sends Ctrl-C to the program too. One that is in a loop cannot answer it, so a second ends it.
  let interrupts = 0;
  process.on("SIGINT", () => ++interrupts > 1 && child.kill("SIGKILL"));
  process.on("SIGTERM", () => child.kill(++interrupts > 1 ? "SIGKILL" : "SIGTERM"));
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  process.exitCode = code ?? 128 + os.signals[signal];
}
