import { path } from "./builtins.ts";
import { pieceNamed } from "./catalogue/index.ts";
import { type Piece, TORCH_DLLS } from "./catalogue/piece.ts";
import type { Context } from "./context.ts";

interface Release {
  readonly major: number;
  readonly minor?: number;
}

/** The release, such as `"13.0"`, of one major's files under `root`. */
export function versionAt(context: Context, root: string, major: number | undefined): string | undefined {
  for (const release of releases(context, root)) {
    if (release.major === major && release.minor !== undefined) return `${major}.${release.minor}`;
  }
  return undefined;
}

/** Whether one installation is known to be of a later release than another, within a major. */
export function isNewer(context: Context, root: string, other: string, major: number | undefined): boolean {
  const minorAt = (folder: string) => Number(versionAt(context, folder, major)?.split(".")[1]);
  return minorAt(root) > minorAt(other);
}

/** The major that a folder's surroundings give to a piece whose file name does not say. */
export function majorAround(
  context: Context,
  piece: Piece,
  root: string,
  folder: string,
): number | undefined {
  const relative = path.relative(root, folder).replaceAll(path.sep, "/");
  const spelt = /(?:^|[/_])(?:cu)?(1\d)(?:\.\d+)?(?:\/|$)/.exec(relative);
  if (spelt) return Number(spelt[1]);
  if (relative === TORCH_DLLS) return parse(context.disk.list(folder), /^cudart64_(1\d)/i)[0]?.major;
  if (/^((nvidia|cutensor|cuquantum)\/|tensorrt_)/.test(relative))
    return wheelMajor(context, piece, root, relative);
  // A prefix such as /usr can hold one major's toolkit and another's cuDNN, but conda pins one for all.
  const [release] = piece.origin === "toolkit" ? releases(context, root) : condaRelease(context, root);
  return release?.major;
}

/** These wheels unpack to the same folder for every major, but the record beside it has `_cu12` in its name. */
function wheelMajor(context: Context, piece: Piece, root: string, relative: string): number | undefined {
  const name =
    piece.origin === "toolkit" ? relative.split("/", 2).join("_") : piece.wheel?.replaceAll("-", "_");
  const [record] = parse(
    context.disk.match(context.disk.list(root), `${name}_cu*.dist-info`),
    /_cu(\d+)[-_]/,
  );
  return record?.major ?? (piece.origin === "toolkit" ? 12 : undefined);
}

/** Every sign of a release under `root`, the most telling first. */
function* releases(context: Context, root: string): Generator<Release> {
  const { disk } = context;
  const namesBeside = (library: string) => {
    const layout = context.layout(pieceNamed("library", library));
    const folders = layout ? context.expand(root, [...layout.wheels, ...layout.folders]) : [];
    return folders.flatMap((folder) => disk.list(folder));
  };
  const libraries = namesBeside("nvrtc");
  yield* parse(libraries, /^libnvrtc-builtins\.so\.(\d+)\.(\d+)/);
  yield* parse(libraries, /^nvrtc-builtins64_(\d\d)(\d+)\.dll/i);
  yield* parse(
    [disk.read(path.join(root, "version.json")).toString()],
    /"cuda"\s*:[^}]*"version"\s*:\s*"(\d+)\.(\d+)/,
  );
  yield* condaRelease(context, root);
  yield* parse(disk.list(root), /^nvidia_cuda_(?:nvrtc|runtime)(?:_cu\d+)?-(\d+)\.(\d+)/);
  const headers = context.expand(root, [
    "include/cuda_runtime_api.h",
    "targets/{target}/include/cuda_runtime_api.h",
  ]);
  yield* parse(
    headers.map((header) => disk.read(header).toString()),
    /#define\s+CUDART_VERSION\s+(\d\d)(\d\d)\d/,
  );
  yield* parse([path.basename(disk.real(root) ?? root)], /^(?:cuda-|cu|v)(1\d)(?:\.(\d+))?/i);
  yield* parse(namesBeside("cudart"), /^(?:lib(?:cudart|nvrtc)\.so\.|(?:cudart|nvrtc)64_)(1\d)/i);
}

function condaRelease(context: Context, root: string): Release[] {
  const prefix = path.basename(root) === "Library" ? path.dirname(root) : root;
  return parse(context.disk.list(path.join(prefix, "conda-meta")), /^cuda-version-(\d+)\.(\d+)/);
}

function parse(texts: readonly string[], pattern: RegExp): Release[] {
  return texts.flatMap((text) => {
    const match = pattern.exec(text);
    return match ? { major: Number(match[1]), minor: match[2] ? Number(match[2]) : undefined } : [];
  });
}
