// V8 parses all of a bundle when it is imported, but only scans a string. So the modules in a package's
// `compiledOnFirstUse`, and what only they import, go into the bundle as text, in chunks that are compiled one by one. Unlike
// a second file, that can be had without awaiting, and survives a user's bundler. Those modules may export only functions.
import { basename, dirname, relative, resolve } from "node:path";
import { build, transform } from "esbuild";

const TEXT = "deferred:text";

/** @param {string} path */
const idOf = (path) => relative(".", path).replaceAll("\\", "/");

/**
 * @param {string[]} modules
 * @param {(index: number) => string} write
 * @returns {import("esbuild").Plugin}
 */
function standIns(modules, write) {
  return {
    name: "stand-ins",
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        modules.includes(idOf(path)) ? { contents: write(modules.indexOf(idOf(path))) } : undefined,
      );
    },
  };
}

/**
 * The plugins that defer the modules in a build with these options.
 * @param {string[]} modules
 * @param {import("esbuild").BuildOptions} options
 * @returns {Promise<import("esbuild").Plugin[]>}
 */
export async function deferring(modules, options) {
  if (modules.length === 0) return [];
  const trial = /** @type {const} */ ({ ...options, write: false, metafile: true, logLevel: "silent" });
  // Each import of a CommonJS module is allowed, whatever its name.
  const rest = await build({ ...trial, plugins: [standIns(modules, () => "module.exports = {}")] });
  const isInRest = (/** @type {string} */ id) => id in rest.metafile.inputs && !modules.includes(id);
  const own = await build({
    ...trial,
    entryPoints: modules.map((id, index) => ({ in: id, out: `m${index}` })),
    define: { "import.meta.filename": "__filename" },
    plugins: [
      {
        name: "the-rest",
        setup(build) {
          build.onResolve({ filter: /^\./ }, ({ path, importer, kind }) => {
            if (kind === "entry-point") return undefined;
            const id = idOf(resolve(dirname(importer), path));
            return isInRest(id) ? { path: `./${id}`, external: true } : undefined;
          });
        },
      },
    ],
  });
  const chunks = await Promise.all(
    own.outputFiles.map(async ({ path, text }) => {
      const { code } = await transform(text, { format: "cjs", minifyWhitespace: true, lineLimit: 120 });
      return { name: `./${basename(path)}`, text, code };
    }),
  );
  const outputs = own.metafile.outputs;
  const exportsOf = (/** @type {string} */ id) =>
    Object.values(outputs).find(({ entryPoint }) => entryPoint === id)?.exports ?? [];
  return [
    standIns(modules, (index) =>
      [
        `import { compiled } from "${TEXT}";`,
        ...exportsOf(modules[index]).map(
          (name) =>
            `export function ${name}(...args) { return compiled("./m${index}.js").${name}(...args); }`,
        ),
      ].join("\n"),
    ),
    {
      name: "deferred-text",
      setup(build) {
        build.onResolve({ filter: new RegExp(`^${TEXT}$`) }, () => ({ path: "text", namespace: "deferred" }));
        build.onLoad({ filter: /./, namespace: "deferred" }, () => ({
          contents: loaderOf(chunks),
          resolveDir: ".",
        }));
      },
    },
  ];
}

/**
 * A module that compiles a chunk's `code`, and gives it all that its twin `text` imports.
 * @param {{ name: string, text: string, code: string }[]} chunks
 */
function loaderOf(chunks) {
  const text = chunks.map((chunk) => chunk.text).join("\n");
  if (/^import [^{"]|\bimport[(.]/m.test(text))
    throw new Error("Code that is compiled on first use may have only static imports, by name.");
  /** @type {Record<string, Set<string>>} */
  const wanted = {};
  for (const [, list, from] of text.matchAll(/^import \{([^}]*)\} from "(.*)";$/gm))
    wanted[from] = new Set([
      ...(wanted[from] ?? []),
      ...list.split(",").map((each) => each.trim().split(" ")[0]),
    ]);
  for (const { name } of chunks) delete wanted[name];
  const texts = chunks.map(({ name, code }) => `"${name}": ${JSON.stringify(`"use strict";\n${code}`)}`);
  const sources = Object.entries(wanted).map(([from, names], index) => {
    const spell = (/** @type {string} */ joint) =>
      [...names].map((name) => `${name}${joint}${name}_${index}`).join(", ");
    return { line: `import { ${spell(" as ")} } from "${from}";`, entry: `"${from}": { ${spell(": ")} }` };
  });
  return `${sources.map(({ line }) => line).join("\n")}
let modules;
function functionOf(code) {
  const parameters = ["module", "require", "__filename"];
  try {
    return new Function(...parameters, code);
  } catch (error) {
    // A process that forbids code from text still allows this, which is not in Jest's realm and so comes second.
    if (error instanceof EvalError) return process.getBuiltinModule("node:vm").compileFunction(code, parameters);
    throw error;
  }
}
function textOf(name) {
  return { ${texts.join(", ")} }[name];
}
function imports() {
  return { ${sources.map(({ entry }) => entry).join(", ")} };
}
export function compiled(name) {
  modules ??= imports();
  if (modules[name] === undefined) {
    const module = { exports: {} };
    const text = textOf(name);
    if (text !== undefined) functionOf(text)(module, compiled, import.meta.filename);
    modules[name] = module.exports;
  }
  return modules[name];
}`;
}
