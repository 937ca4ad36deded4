import { posix } from "node:path";
import ts from "typescript";

/** A package imports only from the rows above its own. */
const PACKAGES = [
  ["native"],
  ["pathfinder"],
  ["bindings-12", "bindings-13"],
  ["emulator"],
  ["core"],
  ["kernels"],
  ["array", "profiler"],
  ["python-meta"],
];

/** A folder of core imports only from those before it. "." stands for the files beside the folders. */
const CORE_FOLDERS = [
  "platform",
  "checks",
  "elements",
  "backend",
  "signature",
  "compiler",
  "queue",
  "stream",
  "memory",
  "kernel",
  "texture",
  "graph",
  "device",
  "system",
  "checkpoint",
  ".",
  "nccl",
];

/** These folders show that the public API is enough for a library, so they import nothing else of core's. */
const OUTSIDERS = ["nccl"];
const PUBLIC_FILES = ["packages/core/src/index.ts", "packages/core/src/extend.ts"];

function rowOf(folder: string): number {
  return PACKAGES.findIndex((row) => row.includes(folder));
}

function packageOf(specifier: string): string | undefined {
  if (/^cuda-node(\/|$)/.test(specifier)) return "python-meta";
  return /^@cuda-node\/([^/]+)/.exec(specifier)?.[1];
}

function coreFolderOf(path: string): string {
  const [folder, ...rest] = path.split("/").slice(3);
  return rest.length > 0 ? folder : ".";
}

function faultOf(file: string, specifier: string): string | undefined {
  const own = file.split("/")[1];
  const outsider = OUTSIDERS.find((folder) => file.startsWith(`packages/core/src/${folder}/`));
  const onlyPublic = `${outsider}/ may import only what is public`;
  if (!specifier.startsWith(".")) {
    if (outsider && specifier.endsWith("/internal")) return onlyPublic;
    const other = packageOf(specifier);
    if (other === undefined || other === own || (rowOf(other) >= 0 && rowOf(other) < rowOf(own)))
      return undefined;
    return `${own} may not import ${other}`;
  }
  const target = posix.join(posix.dirname(file), specifier);
  if (!target.startsWith(`packages/${own}/`)) return "a relative import may not leave its package";
  if (own !== "core" || !target.startsWith("packages/core/src/")) return undefined;
  const [from, to] = [coreFolderOf(file), coreFolderOf(target)];
  if (outsider && to !== outsider && !PUBLIC_FILES.includes(target)) return onlyPublic;
  const unknown = [from, to].find((folder) => !CORE_FOLDERS.includes(folder));
  if (unknown) return `${unknown}/ has no place in the order of core's folders`;
  return CORE_FOLDERS.indexOf(to) > CORE_FOLDERS.indexOf(from) ? `${from}/ may not import ${to}/` : undefined;
}

/** The imports, of types too, that point the wrong way in a file under `packages/<name>/src/`. */
export function wrongImports(file: string, text: string): string[] {
  return ts.preProcessFile(text, true, true).importedFiles.flatMap(({ fileName }) => {
    const fault = faultOf(file, fileName);
    return fault ? [`${file} imports "${fileName}": ${fault}`] : [];
  });
}

/** The loops among files that import one another, types included: `a.ts -> b.ts -> a.ts`. */
export function importCycles(files: ReadonlyMap<string, string>): string[] {
  const cycles: string[] = [];
  const finished = new Set<string>();
  const visit = (file: string, trail: readonly string[]): void => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "));
    if (trail.includes(file) || finished.has(file)) return;
    for (const { fileName } of ts.preProcessFile(files.get(file) ?? "", true, true).importedFiles) {
      if (fileName.startsWith(".")) visit(posix.join(posix.dirname(file), fileName), [...trail, file]);
    }
    finished.add(file);
  };
  for (const file of files.keys()) visit(file, []);
  return [...new Set(cycles)];
}
