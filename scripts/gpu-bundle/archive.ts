import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../lib/workspace.ts";

/** Writes an xz-packed tar of `paths`, which are relative to `folder`. */
export function writeArchive(archive: string, folder: string, paths: readonly string[], level = 6): void {
  const { status, error } = spawnSync(
    "tar",
    ["--create", "--xz", "--file", archive, "--directory", folder, "--null", "--files-from", "-"],
    {
      input: paths.join("\0"),
      stdio: ["pipe", "inherit", "inherit"],
      // Separate blocks unpack in parallel.
      env: { ...process.env, XZ_OPT: `-${level} --threads=0 --block-size=24MiB` },
    },
  );
  // Status 1 is only a warning, that a file was saved while tar read it.
  if (status !== 0 && status !== 1) throw new Error(`tar could not write ${archive}.`, { cause: error });
}

/** The path of a file that is slow to make. `name` must change whenever the contents would. */
export function cached(name: string, write: (path: string) => void): string {
  const path = join(root, ".cache/gpu-bundle", name);
  if (!existsSync(path)) {
    const partial = `${path}.${process.pid}`;
    mkdirSync(dirname(path), { recursive: true });
    write(partial);
    renameSync(partial, path);
  }
  return path;
}
