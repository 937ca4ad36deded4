// Moves a major to another toolkit.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { difference } from "./difference.ts";
import { extract, Wheels } from "./extract/index.ts";
import { planMajor, readPrefixes } from "./generate.ts";
import { librariesOf, type Major } from "./libraries.ts";
import { ROOT, readModel, writeModel, writeText } from "./store.ts";

/** Wheels whose headers the libraries' own headers include. */
const INCLUDED: Record<Major, readonly string[]> = {
  12: ["nvidia-cuda-profiler-api-cu12", "nvidia-cuda-cccl-cu12"],
  13: ["nvidia-cuda-profiler-api", "nvidia-cuda-crt", "nvidia-cuda-cccl"],
};
/** These are numbered apart from the toolkit, so the newest is taken. */
const OWN_NUMBERS = /cufile|nccl|cublas|cufft|curand|cusolver|cusparse/;

function pipInstall(folder: string, requirements: readonly string[], flags: readonly string[] = []): boolean {
  const options = ["--quiet", "--no-deps", "--only-binary=:all:", "--target", folder, ...flags];
  const { error, status } = spawnSync("pip", ["install", ...options, ...requirements], { stdio: "inherit" });
  if (error) throw new Error(`Fetching headers needs pip: ${error.message}`);
  return status === 0;
}

/** Fetches the newest wheels that are no newer than a toolkit, and returns their folder. */
export function fetchWheels(major: Major, minor: number): string {
  const folder = join(ROOT, ".cache/headers", `${major}.${minor}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const wheels = new Set([
    ...librariesOf(major).map(({ wheel }) => wheel[major] as string),
    ...INCLUDED[major],
  ]);
  const required = (wheel: string): string =>
    OWN_NUMBERS.test(wheel) ? wheel : `${wheel}>=${major},<${major}.${minor + 1}`;
  // cuDLA is built for arm64 only, and early toolkits have no wheel of it.
  if (wheels.delete("nvidia-cudla")) {
    pipInstall(join(folder, "arm64"), [required("nvidia-cudla")], ["--platform=manylinux2014_aarch64"]);
  }
  if (!pipInstall(join(folder, "host"), [...wheels].map(required)))
    throw new Error("pip could not fetch the headers.");
  return folder;
}

/** A bindings package has the major and minor of its driver header. */
function setVersion(major: Major, release: string): void {
  const path = join(ROOT, `packages/bindings-${major}/package.json`);
  const manifest = JSON.parse(readFileSync(path, "utf8"));
  const series = `${release.split(".").slice(0, 2).join(".")}.`;
  if (manifest.version.startsWith(series)) return;
  writeText(path, `${JSON.stringify({ ...manifest, version: `${series}0` }, null, 2)}\n`);
}

/** Replaces a major's models, and returns a report. It writes nothing while an annotation is missing. */
export function moveTo(major: Major, folders: readonly string[]): string {
  const wheels = new Wheels(folders);
  const present = librariesOf(major).filter(({ wheel }) => wheels.release(wheel[major] as string));
  if (present.length === 0)
    throw new Error(`There are no wheels of CUDA ${major} in ${folders.join(" or ")}.`);
  const models = new Map(present.map((library) => [library.name, extract(library, major, wheels)]));
  const before = planMajor(major, readPrefixes());
  const after = planMajor(
    major,
    readPrefixes(),
    (library) => models.get(library) ?? readModel(major, library),
  );
  for (const [library, model] of models) writeModel(major, library, model);
  setVersion(major, readModel(major, "driver").release);
  return after
    .map((plan, index) =>
      models.has(plan.library.name)
        ? difference(before[index], plan)
        : `${plan.library.name}: no wheel, so it is as it was`,
    )
    .join("\n");
}
