// Bundles the package in the working directory. Node pays for each file that it imports, so every
// entry in `exports` and `bin` becomes one file, plus the chunks that entries share.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

/** @type {{ exports?: Record<string, string | { default: string }>, bin?: Record<string, string>, loadsWithRoot?: string[] }} */
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

const entryPoints = [...Object.values(manifest.exports ?? {}), ...Object.values(manifest.bin ?? {})]
  .map((target) => (typeof target === "string" ? target : target.default))
  .filter((target) => target.startsWith("./dist/"))
  .map((target) => target.replace("./dist/", "src/").replace(/\.js$/, ".ts"));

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

const { metafile } = await build({
  entryPoints,
  outbase: "src",
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20.19",
  plugins: [fewerChunks],
  // With "sideEffects": false, the import that the plugin adds would be dropped.
  ignoreAnnotations: manifest.loadsWithRoot !== undefined,
  metafile: true,
  logLevel: "warning",
});

// A chunk is named for its contents, so those of earlier builds would pile up.
for (const name of readdirSync("dist")) {
  if (/-[A-Z0-9]{8}\.js$/.test(name) && !(`dist/${name}` in metafile.outputs))
    rmSync(`dist/${name}`, { force: true });
}
