// Bundles the package in the working directory. Node pays for each file that it imports, so every
// entry in `exports`, `bin` and `programs` becomes one file, plus the chunks that entries share.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";
import { deferring } from "./lib/deferred.js";

/** @type {{ exports?: Record<string, string | { default: string }>, bin?: Record<string, string>, programs?: Record<string, string>, loadsWithRoot?: string[], compiledOnFirstUse?: string[] }} */
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** @param {typeof manifest.exports} targets */
function filesOf(targets = {}) {
  return Object.values(targets)
    .map((target) => (typeof target === "string" ? target : target.default))
    .filter((target) => target.startsWith("./dist/"));
}

const entryPoints = [...filesOf(manifest.exports), ...filesOf({ ...manifest.bin, ...manifest.programs })].map(
  (target) => target.replace("./dist/", "src/").replace(/\.js$/, ".ts"),
);

/**
 * Each set of entries that share code gets a chunk, and the root pays for all of them. The entries in
 * `loadsWithRoot` load the whole root instead, so that they split nothing off it.
 * @type {import("esbuild").Plugin}
 */
const fewerChunks = {
  name: "fewer-chunks",
  setup(build) {
    const entries = (manifest.loadsWithRoot ?? []).map((path) => resolve(path));
    build.onResolve({ filter: /^the-root$/ }, () => ({ path: resolve("src/index.ts") }));
    build.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      entries.includes(path)
        ? { contents: `import "the-root";${readFileSync(path, "utf8")}`, loader: "ts" }
        : undefined,
    );
  },
};

/**
 * An imported package.json gives the version that the package had at the time of the build, and nothing else.
 * @type {import("esbuild").Plugin}
 */
const builtVersions = {
  name: "built-versions",
  setup(build) {
    build.onResolve({ filter: /\/package\.json$/ }, ({ path, importer }) => ({
      path: createRequire(importer).resolve(path),
    }));
    build.onLoad({ filter: /package\.json$/ }, ({ path }) => ({
      contents: JSON.stringify(JSON.parse(readFileSync(path, "utf8")), ["version"]),
      loader: "json",
    }));
  },
};

/** @satisfies {import("esbuild").BuildOptions} */
const options = {
  entryPoints,
  outbase: "src",
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20.19",
  // With "sideEffects": false, the import that the plugin adds would be dropped.
  ignoreAnnotations: manifest.loadsWithRoot !== undefined,
  logLevel: "warning",
};
const { metafile } = await build({
  ...options,
  plugins: [...(await deferring(manifest.compiledOnFirstUse ?? [], options)), fewerChunks, builtVersions],
  metafile: true,
});

// Each file that `exports` reaches gets a CommonJS twin: see `exportOf` in lib/workspace.ts.
const twins = new Set(filesOf(manifest.exports).map((file) => file.slice(2)));
for (const file of twins) {
  for (const { path, external } of metafile.outputs[file].imports) if (!external) twins.add(path);
}
await build({
  entryPoints: [...twins],
  outbase: "dist",
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20.19",
  // Jest runs `import()` only behind a flag, so a package that is loaded on first use is required.
  supported: { "dynamic-import": false },
  define: { "import.meta.filename": "__filename" },
  plugins: [
    {
      name: "twins",
      setup(build) {
        build.onResolve({ filter: /./ }, ({ path, kind }) =>
          kind === "entry-point"
            ? undefined
            : { path: path.replace(/^(\..*)\.js$/, "$1.cjs"), external: true },
        );
      },
    },
  ],
  logLevel: "warning",
});

// A chunk is named for its contents, so those of earlier builds would pile up.
for (const name of readdirSync("dist")) {
  if (/-[A-Z0-9]{8}\.c?js$/.test(name) && !(`dist/${name.replace(/cjs$/, "js")}` in metafile.outputs))
    rmSync(`dist/${name}`, { force: true });
}
