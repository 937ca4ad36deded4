// An import, because Jest then gives its own, and what that loads is in the test's realm.
import Module from "node:module";

/**
 * A `require` that finds cuda-node's packages, or another that is `sought`, from the calling file, wherever a bundler has put it.
 *
 * Pass `import.meta.filename`. Webpack turns `import.meta.url` into a path on the machine that ran it.
 */
export function requireAt(
  filename: string | undefined,
  sought = "@cuda-node/native/package.json",
): NodeJS.Require {
  // A CommonJS bundle has only the second, and an ES module from an older Jest or webpack neither.
  const here = filename ?? (typeof __filename === "string" ? __filename : callerOf(requireAt));
  const near = Module.createRequire(here);
  if (resolveWith(near, sought)) return near;
  // With pnpm, or from a git URL, an application's bundle can reach only the package that it depends on.
  const umbrella = resolveWith(near, "cuda-node/package.json");
  return umbrella ? Module.createRequire(umbrella) : near;
}

/** The file that `specifier` names, or undefined when its package is not installed. */
export function resolveWith(load: NodeJS.Require, specifier: string): string | undefined {
  try {
    return load.resolve(specifier);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}

function callerOf(callee: typeof requireAt): string {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, [caller]) => caller.getFileName();
  try {
    const trace = new Error();
    Error.captureStackTrace(trace, callee);
    return trace.stack as string;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
  }
}
