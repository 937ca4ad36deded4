// A project may bring its own copy of libcu++, CUB and Thrust. That is NVIDIA's code too, and is treated as the toolkit's is.
import { builtin } from "../../platform/builtin.ts";
import { includableName, type Unit } from "../includes.ts";
import { findInToolkit } from "../toolkit-headers.ts";

/** Each part's folder, and a header that shows it to be NVIDIA's. */
const PARTS = { cuda: "std/version", nv: "target", cub: "version.cuh", thrust: "version.h" };

export interface OwnCccl {
  /** The include folders that hold it. */
  readonly roots: readonly string[];
  /** Its own folders within those. */
  readonly folders: readonly string[];
  /** What an `#include` calls one of its files. */
  nameOf(file: string): string | undefined;
}

export function ownCcclOf(unit: Unit): OwnCccl {
  const { dirname, join } = builtin("node:path");
  const found = Object.entries(PARTS).flatMap(([part, header]) => {
    const root = unit.folders.find((folder) => findInToolkit([folder], `${part}/${header}`));
    if (root === undefined) return [];
    const folder = builtin("node:fs").realpathSync(join(root, part));
    return { part, folder, prefix: `${includableName(folder)}/` };
  });
  // A CUB from before libcu++ includes the host's headers, and so must be cut as the user's code is.
  const isWhole = found.some(({ part }) => part === "cuda");
  const parts = found.filter(
    ({ part, prefix }) => (isWhole || part === "thrust") && !unit.name.startsWith(prefix),
  );
  const folders = isWhole ? parts.map(({ folder }) => folder) : [];
  return {
    roots: [...new Set(folders.map((folder) => dirname(folder)))],
    folders,
    nameOf(file) {
      const home = parts.find(({ prefix }) => file.startsWith(prefix));
      return home && `${home.part}/${file.slice(home.prefix.length)}`;
    },
  };
}
