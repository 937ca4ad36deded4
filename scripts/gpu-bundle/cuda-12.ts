import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { root } from "../lib/workspace.ts";
import { cached, writeArchive } from "./archive.ts";

const toolkit = join(root, ".cache/home/cuda-12");

/** Each archive's files. Together they would pass the size that one upload may have. */
const CONTENTS = {
  "cuda-12":
    /\/include\/|\.dist-info\/METADATA$|\/(libnvrtc(-builtins)?|libcudart|libnvfatbin|libcufile)\.so|lib(cudadevrt|cudart_static)\.a$|\.bc$/,
  "cuda-12-nvjitlink": /\/libnvJitLink\.so/,
};

/** Packs CUDA 12's libraries and headers, and returns each archive's path by its name. */
export function packCuda12(): [name: string, path: string][] {
  const files = readdirSync(`${toolkit}/`, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .sort();
  const wheels = readdirSync(toolkit).filter((name) => name.endsWith(".dist-info"));
  return Object.entries(CONTENTS).map(([name, pattern]) => {
    const key = createHash("sha256").update(`${pattern} ${wheels}`).digest("hex").slice(0, 12);
    const chosen = files.filter((file) => pattern.test(file));
    return [`${name}.tar.xz`, cached(`${name}-${key}.tar.xz`, (path) => writeArchive(path, root, chosen))];
  });
}
