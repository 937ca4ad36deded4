import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { findHome, findToolchain } from "@cuda-node/pathfinder/internal";
import { fetchWheels } from "./clients.ts";
import { defaultMajor } from "./default-major.ts";
import { createStaging, publish, remove } from "./staging.ts";
import { firstMissing, WHEELS } from "./wheels.ts";

export async function install(options: { readonly major?: string }): Promise<void> {
  if (process.platform !== "linux" && process.platform !== "win32") {
    throw new Error(`NVIDIA makes no compiler for ${process.platform}. Compile to PTX on Linux or Windows.`);
  }
  const home = findHome();
  if (!home) throw new Error("This user has no data folder. Set CUDA_NODE_HOME to the folder to install in.");
  const major = options.major ? Number(options.major) : defaultMajor();
  const folder = join(home, `cuda-${major}`);
  if (!firstMissing(folder, major)) {
    console.log(`CUDA ${major} is already installed in ${folder}`);
    return;
  }

  console.error(`Installing CUDA ${major} in ${folder}`);
  const interruption = watchSignals();
  try {
    await download(home, folder, major, interruption);
  } catch (error) {
    if (!interruption.aborted) throw error;
    console.error("Interrupted. Nothing was changed.");
    process.exitCode = 128 + constants.signals[interruption.reason as NodeJS.Signals];
    return;
  }
  console.log(`Installed CUDA ${major} in ${folder}`);
  const used = findToolchain({ major });
  if (used && used.root !== folder) {
    console.error(
      `The one in ${used.root} (${used.source}) comes first. To use this one, set CUDA_PATH to ${folder}`,
    );
  }
}

async function download(home: string, folder: string, major: number, signal: AbortSignal): Promise<void> {
  const staging = createStaging(home);
  try {
    // The staging folder itself is private to this user, and a toolkit should not be.
    const staged = join(staging, "wheels");
    mkdirSync(staged);
    await fetchWheels(WHEELS[major], staged, signal);
    const missing = firstMissing(staged, major);
    if (missing) throw new Error(`The wheels hold no ${missing} for ${process.platform}-${process.arch}.`);
    const aside = publish(staged, folder, () => !firstMissing(folder, major));
    if (aside) console.error(`The incomplete folder that was there is now ${aside}`);
  } finally {
    remove(staging);
  }
}

function watchSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => controller.abort(name));
  return controller.signal;
}
