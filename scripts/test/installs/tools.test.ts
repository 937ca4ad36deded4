import { cpSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { describeWith, scratchFolder } from "@cuda-node/testing";
import { buildSync } from "esbuild";
import { describe, expect, test, vi } from "vitest";
import { allTarballs, fromNpm, opening, projectWith, RIGHT, SLOW, TOUR_RIGHT, tarballs } from "./project.ts";

vi.setConfig({ testTimeout: SLOW });

const SUBPATHS = ["", "/emulator", "/bindings-13/nvrtc", "/array", "/kernels", "/profiler"];
const MODULES = SUBPATHS.map((subpath) => `cuda-node${subpath}`);

const JEST_FILES = {
  cjs: `require("./jest-suite.cjs")(${MODULES.map((name) => `require("${name}")`)});`,
  mjs: `import suite from "./jest-suite.cjs"; suite(${MODULES.map((name) => `await import("${name}")`)});`,
};

/** The opening program with no top-level await, which CommonJS lacks. */
const wrapped = opening.replace(/(import .*?"cuda-node";)(.*)/s, "$1 (async () => {$2})();");

describeWith(tarballs, "cuda-node, installed from its tarballs", () => {
  const project = projectWith(() => ["--ignore-scripts", ...allTarballs()]);

  function write(name: string, text: string): string {
    writeFileSync(join(project.folder, name), text);
    return join(project.folder, name);
  }

  function esbuild(entry: string, output: string, format: "cjs" | "esm"): string {
    const outfile = join(project.folder, "out", output);
    buildSync({ entryPoints: [entry], outfile, format, bundle: true, minify: true, platform: "node" });
    return outfile;
  }

  describe.each(["29", "30"])("under Jest %s, with two test files in one process", (version) => {
    test.each(["cjs", "mjs"] as const)("works in .%s files", async (kind) => {
      cpSync(new URL("jest-suite.cjs", import.meta.url), join(project.folder, "jest-suite.cjs"));
      for (const name of ["first", "second"]) write(`${name}.test.${kind}`, JEST_FILES[kind]);
      const { stdout } = await project.run(
        process.execPath,
        ...(kind === "mjs" ? ["--experimental-vm-modules"] : []),
        join(fromNpm("jest", version), "jest/bin/jest.js"),
        ...["--runInBand", "--json", "--no-cache", `--testMatch=**/*.test.${kind}`],
      );
      expect(JSON.parse(stdout)).toMatchObject({ success: true, numPassedTestSuites: 2, numPendingTests: 0 });
    });
  });

  async function webpack(entry: string, filename: string, minimize: boolean): Promise<string> {
    const module = filename.endsWith(".mjs");
    const stats = await promisify(createRequire(import.meta.url)(join(fromNpm("webpack", "5"), "webpack")))({
      mode: "production",
      optimization: { minimize },
      context: project.folder,
      target: "node20",
      entry,
      experiments: { outputModule: module },
      output: { path: join(project.folder, "out"), filename, module },
    });
    expect(stats.toString("errors-warnings")).not.toMatch(/warning|error/i);
    return join(project.folder, "out", filename);
  }

  test.each(["cjs", "mjs"])(
    "runs arrays, kernels and the profiler from a webpack build (.%s)",
    async (kind) => {
      const bundle = await webpack("./tour.js", `tour.${kind}`, kind === "mjs");
      expect(await project.run(process.execPath, bundle)).toEqual(TOUR_RIGHT);
    },
  );

  test.each(["esm", "cjs"] as const)("runs them from a minified esbuild bundle (%s)", async (format) => {
    const bundle = esbuild(
      join(project.folder, "tour.js"),
      format === "cjs" ? "small.cjs" : "small.js",
      format,
    );
    expect(await project.run(process.execPath, bundle)).toEqual(TOUR_RIGHT);
  });

  test.each(["cjs", "mjs"])("runs from a webpack build (.%s) that was moved", async (kind) => {
    const elsewhere = scratchFolder();
    const built = await webpack(write("wrapped.js", wrapped), `webpack.${kind}`, false);
    const bundle = join(elsewhere, `webpack.${kind}`);
    renameSync(built, bundle);
    expect(readFileSync(bundle, "utf8")).not.toContain(basename(project.folder).split(" ").at(-1));

    await expect(project.run(process.execPath, bundle)).rejects.toThrow("bindings-13 is not installed");
    // As pnpm lays it out: only the package that the application depends on is within its reach.
    mkdirSync(join(elsewhere, "node_modules"));
    symlinkSync(join(project.folder, "node_modules/cuda-node"), join(elsewhere, "node_modules/cuda-node"));
    expect(await project.run(process.execPath, bundle)).toEqual(RIGHT);
  });

  test.each(["esm", "cjs"] as const)("runs from a minified esbuild bundle (%s)", async (format) => {
    const bundle = esbuild(write("wrapped.js", wrapped), format === "cjs" ? "app.cjs" : "app.js", format);
    expect(await project.run(process.execPath, bundle)).toEqual(RIGHT);
  });

  test("a bundle loads a module of `cuda-node compile` that is outside it", async () => {
    write("answer.cu", "__global__ void answer(int* out) { *out = 42; }");
    await project.run("node_modules/.bin/cuda-node", "compile", "answer.cu", "--arch", "compute_75");
    buildSync({ entryPoints: [join(project.folder, "answer.ts")], outdir: join(project.folder, "out") });
    const app = `
      import { Device } from "cuda-node";
      const gpu = Device.get();
      const module = await gpu.load((await import(process.argv[2])).default);
      const out = gpu.zeros("i32", 1);
      module.kernels.answer.launch({ threads: 1 }, out);
      console.log(String(await out.read()));`;
    const bundle = esbuild(write("loads.js", app), "loads.js", "esm");
    expect(await project.run(process.execPath, bundle, "./answer.js")).toEqual({
      stdout: "42\n",
      stderr: "",
    });
  });
});
