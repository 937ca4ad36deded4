import { basename, join } from "node:path";
import { packageFolders, publicExports, readManifest } from "../lib/workspace.ts";

export interface EntryPoint {
  /** What users import, such as `@cuda-node/core/system`. */
  readonly specifier: string;
  /** The stem of its report and its page, such as `core-system`. */
  readonly name: string;
  readonly folder: string;
  /** Its built declarations, which are what is published. */
  readonly types: string;
}

/** The public modules, less the generated bindings, which have their own check, and the umbrella, which adds nothing. */
export function entryPoints(): EntryPoint[] {
  return packageFolders()
    .filter((folder) => readManifest(folder).name !== "cuda-node")
    .flatMap((folder) =>
      publicExports(folder)
        .filter(({ types }) => !types.includes("/generated/"))
        .map(({ subpath, specifier, types }) => ({
          specifier,
          name: basename(folder) + subpath.replaceAll("/", "-"),
          folder,
          types: join(folder, types),
        })),
    );
}

/** How the declarations are read. They are checked too, so there is no `skipLibCheck`. */
export const COMPILER_OPTIONS = {
  strict: true,
  target: "es2022",
  module: "nodenext",
  lib: ["es2023", "esnext.disposable"],
  types: ["node"],
  allowImportingTsExtensions: true,
  skipDefaultLibCheck: true,
  noEmit: true,
};
