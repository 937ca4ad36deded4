// Bundles the package in the working directory. Node pays for each file that it imports, so every
// entry in `exports` and `bin` becomes one file, plus the chunks that entries share.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

/** @type {{ exports?: Record<string, string | { default: string }>, bin?: Record<string, string> }} */
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

const entryPoints = [...Object.values(manifest.exports ?? {}), ...Object.values(manifest.bin ?? {})]
  .map((target) => (typeof target === "string" ? target : target.default))
  .filter((target) => target.startsWith("./dist/"))
  .map((target) => target.replace("./dist/", "src/").replace(/\.js$/, ".ts"));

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
  metafile: true,
  logLevel: "warning",
});

// A chunk is named for its contents, so those of earlier builds would pile up.
for (const name of readdirSync("dist")) {
  if (/-[A-Z0-9]{8}\.js$/.test(name) && !(`dist/${name}` in metafile.outputs))
    rmSync(`dist/${name}`, { force: true });
}
