import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const cache = fileURLToPath(new URL("../../../.cache/fetched", import.meta.url));

/** A folder under `.cache/` that `fill` fills once for each `request`. One test file owns each name. */
export function fetched(name: string, request: readonly string[], fill: (folder: string) => void): string {
  const folder = join(cache, name);
  const done = join(folder, `.${createHash("sha256").update(request.join()).digest("hex")}`);
  if (!existsSync(done)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(cache, { recursive: true });
    fill(folder);
    writeFileSync(done, "");
  }
  return folder;
}

/** A folder of unpacked wheels. `platforms` are wheel tags, for another machine's. */
export function fetchedWheels(
  name: string,
  wheels: readonly string[],
  platforms: readonly string[] = [],
): string {
  const request = [...platforms.map((tag) => `--platform=${tag}`), ...wheels];
  return fetched(name, request, (folder) => {
    execFileSync("pip", [
      "install",
      "--quiet",
      "--no-deps",
      "--only-binary=:all:",
      "--target",
      folder,
      ...request,
    ]);
  });
}

/** An environment of conda-forge packages. */
export function fetchedConda(name: string, request: readonly string[]): string {
  return fetched(name, request, (folder) => {
    execFileSync("micromamba", [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      folder,
      "--channel",
      "conda-forge",
      ...request,
    ]);
  });
}
