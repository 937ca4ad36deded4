// The kernels in project/, after each tool that may stand between a user's file and the text that a function gives.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describeWith, fetched, fetchedConda, program, scratchFolder } from "@cuda-node/testing";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "../../..");
const SLOW = { timeout: 600_000 };
const FROM_NPM = [
  "bun@1.5",
  "terser@5",
  "vitest@4.1",
  "@vitest/coverage-v8@4.1",
  "@vitest/coverage-istanbul@4.1",
];

function fromNpm(path) {
  const install = (prefix) => execFileSync("npm", ["install", "--no-audit", "--prefix", prefix, ...FROM_NPM]);
  return join(fetched("kernel-tools", FROM_NPM, install), "node_modules", path);
}

function project(type = "module") {
  const folder = scratchFolder();
  cpSync(join(import.meta.dirname, "project"), folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type }));
  mkdirSync(join(folder, "node_modules/@cuda-node"), { recursive: true });
  for (const name of ["core", "kernels"])
    symlinkSync(join(root, "packages", name), join(folder, "node_modules/@cuda-node", name), "junction");
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("VITEST")));
  const run = async (command, ...args) =>
    (await promisify(execFile)(command, args, { cwd: folder, env })).stdout;
  return {
    folder,
    run,
    node: (...args) => run(process.execPath, ...args),
    bundle(options) {
      const common = { bundle: true, packages: "external", format: "esm", outfile: "out.js" };
      buildSync({ ...common, absWorkingDir: folder, entryPoints: ["main.ts"], ...options });
    },
  };
}

/** `places` gives the extension of the files in which lines are to be found, unless a minifier has left none. */
function expectRight({ folder }, stdout, places) {
  const got = JSON.parse(/results: (.*)/.exec(stdout)[1]);
  const placeOf = (file, code) => {
    if (places === undefined) return / at out\.js:\d+/;
    const lines = readFileSync(join(folder, file + places), "utf8").split("\n");
    return new RegExp(` at ${file}\\${places}:${lines.findIndex((line) => line.includes(code)) + 1}\\b`);
  };
  expect(got).toEqual({
    smooth: [-2.625, -0.625, 4.25, 13.5, 30.5, 39.125, 29.625, 26.75],
    inner: [9, 20, 42, 16039, 32060, 64085, 137, 10136],
    plain: [15.5, 100013, 0, 100016, 177.5, 100005, 0, 100022],
    sides: [300, 306, 302, 306, 124, 126, 26, 27],
    stray: expect.stringMatching(/^The index 8 is outside a length of 8, in \w+\[/),
    peeking: expect.stringMatching(/^The index 8 is outside a length of 8, in \w+\[/),
    refused: expect.stringMatching(/has no Math.random.*\n {2}in Math.random\(\)/),
  });
  expect([got.stray, got.peeking, got.refused]).toEqual(
    [
      placeOf("main", "the kernel's access"),
      placeOf("helpers", "the helper's access"),
      placeOf("main", "the refusal"),
    ].map((place) => expect.stringMatching(place)),
  );
}

const tsc = join(root, "node_modules/typescript/bin/tsc");

describeWith(
  { name: "TypeScript", required: Boolean(process.env.CI), present: existsSync(tsc) },
  "tsc",
  () => {
    test.for([
      ["module", "es2020", []],
      ["commonjs", "es2022", []],
      ["commonjs", "es2022", ["--enable-source-maps"]],
    ])("to a %s for %s %j", SLOW, async ([type, target, flags]) => {
      const here = project(type);
      const options = [
        "--noCheck",
        "--sourceMap",
        "--rewriteRelativeImportExtensions",
        "--module",
        "nodenext",
        "--target",
        target,
      ];
      await here.node(tsc, ...options, "main.ts");
      expectRight(here, await here.node(...flags, "main.js"), flags.length > 0 ? ".ts" : ".js");
    });
  },
);

test.for(["module", "commonjs"])("tsx, in a %s", SLOW, async (type) => {
  const here = project(type);
  expectRight(here, await here.node(join(root, "node_modules/tsx/dist/cli.mjs"), "main.ts"), ".ts");
});

test.for([false, true])("esbuild --minify, with keepNames: %s", SLOW, async (keepNames) => {
  const here = project();
  here.bundle({ minify: true, keepNames });
  expectRight(here, await here.node("out.js"));
});

describeWith(program("micromamba"), "Node 24", () => {
  test("with its type stripping", SLOW, async () => {
    const here = project();
    expectRight(
      here,
      await here.run(join(fetchedConda("kernel-node-24", ["nodejs=24"]), "bin/node"), "main.ts"),
      ".ts",
    );
  });
});

describeWith(program("npm"), "tools from npm:", () => {
  test("Bun", SLOW, async () => {
    const here = project();
    expectRight(here, await here.run(fromNpm(".bin/bun"), "main.ts"), ".ts");
  });

  test.for(["passes=1", "passes=3,keep_fargs=false,pure_getters=true"])(
    "terser, with %s",
    SLOW,
    async (options) => {
      const here = project();
      here.bundle({ outfile: "whole.js" });
      await here.node(
        fromNpm("terser/bin/terser"),
        "whole.js",
        "--module",
        "--compress",
        options,
        "--mangle",
        "--output",
        "out.js",
      );
      expectRight(here, await here.node("out.js"));
    },
  );

  test.for(["v8", "istanbul"])("vitest, with %s's coverage", SLOW, async (provider) => {
    const here = project();
    for (const name of ["vitest", "@vitest"])
      symlinkSync(fromNpm(name), join(here.folder, "node_modules", name), "junction");
    writeFileSync(join(here.folder, "main.test.ts"), `import "./main.ts"; test("runs", () => {});`);
    writeFileSync(
      join(here.folder, "vitest.config.js"),
      `export default { test: { globals: true, server: { deps: { external: [/dist/] } }, coverage: { enabled: true, provider: "${provider}", reporter: "text" } } };`,
    );
    const stdout = await here.node(
      fromNpm("vitest/vitest.mjs"),
      "run",
      "--reporter",
      "verbose",
      "--no-color",
    );
    expect(stdout).toMatch(/helpers\.ts +\|/);
    expectRight(here, stdout, ".ts");
  });
});
