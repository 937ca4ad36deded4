import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:fs";
import { access, open } from "node:fs/promises";
import { createRequire } from "node:module";
import { constants as os } from "node:os";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isAvailable } from "@cuda-node/core";
import { activeMajor } from "@cuda-node/core/extend";
import { resolveWith } from "@cuda-node/native/internal";
import { OPENING } from "@cuda-node/profiler/internal";
import { REQUEST, type Request } from "./request.ts";

/** Before the program runs, since its run may be long. */
async function checkOutput(output: string): Promise<void> {
  const file = await open(output).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (file === undefined) return access(dirname(resolve(output)), constants.W_OK);
  const { buffer, bytesRead } = await file.read({ length: OPENING.length }).finally(() => file.close());
  if (bytesRead > 0 && buffer.toString("utf8", 0, bytesRead) !== OPENING)
    throw new Error(`${output} is not a trace. Remove it, or choose another name with -o.`);
}

/** A project that has tsx may use what Node's own stripping of types cannot run. */
function loaderFor(script: string): string[] {
  if (!/\.[cm]?tsx?$/.test(script)) return [];
  const tsx = resolveWith(createRequire(resolve(script)), "tsx");
  if (tsx !== undefined) return ["--import", pathToFileURL(tsx).href];
  if (
    (process.features as { typescript?: unknown }).typescript ||
    /--(import|require|loader)/.test(process.env.NODE_OPTIONS ?? "")
  )
    return [];
  throw new Error(
    `Node ${process.versions.node} cannot run TypeScript by itself: npm install --save-dev tsx`,
  );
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
