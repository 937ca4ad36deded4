import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join, sep } from "node:path";
import { findHome, findLibrary } from "@cuda-node/pathfinder/internal";
import { fetchWheels } from "./clients.ts";
import { defaultMajor } from "./default-major.ts";
import { merge } from "./merge.ts";
import { createStaging, publish, remove } from "./staging.ts";
import { compilerDownload, type Download, libraryDownloads } from "./wheels.ts";

export async function install(names: readonly string[], options: { readonly major?: string }): Promise<void> {
  if (process.platform !== "linux" && process.platform !== "win32") {
    throw new Error(`NVIDIA makes no compiler for ${process.platform}. Compile to PTX on Linux or Windows.`);
  }
  const home = findHome();
  if (!home) throw new Error("This user has no data folder. Set CUDA_NODE_HOME to the folder to install in.");
  const major = options.major ? Number(options.major) : defaultMajor();
  const folder = join(home, `cuda-${major}`);
  const compiler = compilerDownload(major);
  const downloads = [compiler, ...libraryDownloads(names, major)];
  const interruption = watchSignals();

  for (const [index, download] of downloads.entries()) {
    const { title } = download;
    if (!download.firstMissing(folder)) {
      console.log(`${title} is already installed in ${folder}`);
      continue;
    }
    const step = downloads.length > 1 ? `[${index + 1}/${downloads.length}] ` : "";
    console.error(`${step}Installing ${title} in ${folder}`);
    try {
      await withStaged(download, folder, interruption, download === compiler ? placeCompiler : addLibrary);
    } catch (error) {
      const outcome = `${title} was not installed.`;
      if (!interruption.aborted) throw new Error(`${(error as Error).message}\n${outcome}`, { cause: error });
      console.error(`Interrupted. ${outcome}`);
      process.exitCode = 128 + constants.signals[interruption.reason as NodeJS.Signals];
      return;
    }
    console.log(`Installed ${title} in ${folder}`);
    const used = findLibrary(download.library, { major });
    if (used && !used.path.startsWith(folder + sep)) {
      console.error(`${used.path} (${used.source}) comes first. To use this one, set CUDA_PATH to ${folder}`);
    }
  }
}

type Place = (staged: string, folder: string, download: Download) => Promise<void> | void;

async function withStaged(
  download: Download,
  folder: string,
  signal: AbortSignal,
  place: Place,
): Promise<void> {
  signal.throwIfAborted();
  const staging = createStaging(dirname(folder));
  try {
    // The staging folder itself is private to this user, and a toolkit should not be.
    const staged = join(staging, "wheels");
    mkdirSync(staged);
    await fetchWheels(download.wheels, staged, signal);
    const missing = download.firstMissing(staged);
    if (missing) throw new Error(`The wheels hold no ${missing} for ${process.platform}-${process.arch}.`);
    await place(staged, folder, download);
  } finally {
    remove(staging);
  }
}

function placeCompiler(staged: string, folder: string, download: Download): void {
  const aside = publish(staged, folder, () => !download.firstMissing(folder));
  if (aside) console.error(`The incomplete folder that was there is now ${aside}`);
}

async function addLibrary(staged: string, folder: string, download: Download): Promise<void> {
  // Another run may have been first.
  if (!download.firstMissing(folder)) return;
  const aside = await merge(staged, folder);
  if (aside) console.error(`The files that it replaced are now in ${aside}`);
}

function watchSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => controller.abort(name));
  return controller.signal;
}
