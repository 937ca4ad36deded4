import { fs, path } from "../builtins.ts";
import type { Context } from "../context.ts";

/** The package folders of the Python that is active or first on `PATH`, found without starting it. */
export function* pythonFolders(context: Context): Generator<string> {
  yield* context.folders("PYTHONPATH");
  const [active] = context.folders("VIRTUAL_ENV");
  let prefix: string | undefined = active ?? prefixOnPath(context);
  if (!prefix) return;
  const settings = context.disk.read(path.join(prefix, "pyvenv.cfg")).toString().trim();
  if (active || settings) {
    yield* sitePackages(context, prefix);
    const base = /^home\s*=\s*(.+?)\s*$/m.exec(settings)?.[1];
    if (!base || !/^include-system-site-packages\s*=\s*true/im.test(settings)) return;
    prefix = prefixOf(base);
  }
  const own = sitePackages(context, prefix);
  yield* userPackages(context, own);
  yield* own;
}

/** The package folders of the Python installed at `prefix`. */
export function sitePackages(context: Context, prefix: string): string[] {
  return context.expand(prefix, [
    "Lib/site-packages",
    "local/lib/python3*/dist-packages",
    "local/lib/python3*/site-packages",
    "lib/python3*/site-packages",
    "lib64/python3*/site-packages",
    "lib/python3*/dist-packages",
  ]);
}

/** Where `pip install --user` puts packages for the Python that owns the folders `own`. */
function userPackages(context: Context, own: readonly string[]): string[] {
  if (context.variable("PYTHONNOUSERSITE")) return [];
  const minor = /python3\.?(\d+)/i.exec(own.join())?.[1] ?? "*";
  const [variable, pattern] = context.windows
    ? ["APPDATA", `Python/Python3${minor}/site-packages`]
    : ["HOME", `.local/lib/python3.${minor}/site-packages`];
  return context.folders(variable).flatMap((folder) => context.disk.glob(folder, pattern));
}

function prefixOnPath(context: Context): string | undefined {
  const python = firstOnPath(context, context.windows ? ["python.exe"] : ["python3", "python"]);
  if (!python) return undefined;
  const folder = path.dirname(python);
  if (path.basename(folder) === "shims") return pyenvPrefix(context, path.dirname(folder));
  // A virtual environment's program is a link to the Python that it was made from.
  const isVirtual = context.disk.list(prefixOf(folder)).includes("pyvenv.cfg");
  return prefixOf(isVirtual ? folder : path.dirname(context.disk.real(python) ?? python));
}

function prefixOf(programFolder: string): string {
  return /^(bin|scripts)$/i.test(path.basename(programFolder)) ? path.dirname(programFolder) : programFolder;
}

function pyenvPrefix(context: Context, pyenv: string): string | undefined {
  const chosen =
    context.variable("PYENV_VERSION") ?? context.disk.read(path.join(pyenv, "version")).toString();
  const [version] = chosen.trim().split(/[\s:]/);
  if (version === "" || version === "system") return path.join(context.systemRoot, "usr");
  return context.expand(pyenv, [`versions/${version}`, `versions/${version}.*`])[0];
}

/** The first program on `PATH` with one of these names. */
export function firstOnPath(context: Context, names: readonly string[]): string | undefined {
  for (const folder of context.folders("PATH")) {
    const program = names.map((name) => path.join(folder, name)).find((file) => fs.existsSync(file));
    if (program) return program;
  }
  return undefined;
}
