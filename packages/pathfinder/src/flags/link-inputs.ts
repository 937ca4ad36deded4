import { path } from "../builtins.ts";
import type { Piece } from "../catalogue/piece.ts";
import type { Context } from "../context.ts";
import { linkageOf } from "../linkage.ts";
import type { Hit } from "../probe.ts";

const STUBS = ["lib64/stubs", "lib/stubs", "targets/{target}/lib/stubs", "lib/{triple}/stubs"];
const IMPORTS = ["nvidia/cu13/lib/{arch}", "lib/{arch}", "lib", "nvvm/lib/{arch}"];

/** The file that a linker takes for a shared library. If there is none, the reason is kept. */
export function linkInput(context: Context, hit: Hit): string | undefined {
  const { disk } = context;
  const { dir, name } = path.parse(hit.path);
  if (context.windows) {
    const folders = [
      dir,
      ...context.expand(path.dirname(dir), IMPORTS),
      ...context.expand(hit.root, IMPORTS),
    ];
    const [found] = folders.flatMap((folder) => context.expand(folder, [`${hit.name}.lib`, `${name}.lib`]));
    if (!found) disk.passedOver.set(hit.path, "it has no import library");
    return found;
  }
  const { own } = linkageOf(disk, hit.path);
  if (own === undefined || disk.list(dir).includes(own)) return hit.path;
  disk.passedOver.set(hit.path, `a program would ask for ${own}, and no file beside it has that name`);
  return undefined;
}

/** What a toolkit has for linking to one of the driver's libraries, on a machine that may have no driver. */
export function driverStub(context: Context, piece: Piece, root: string): string | undefined {
  const soname = piece.linux?.files[13][0] ?? "";
  const patterns = context.windows
    ? [...IMPORTS, "nvidia/cuda_runtime/lib/{arch}"].map((folder) => `${folder}/${piece.name}.lib`)
    : STUBS.map((folder) => `${folder}/${soname.replace(/\.\d+$/, "")}`);
  return context.expand(root, patterns)[0];
}
