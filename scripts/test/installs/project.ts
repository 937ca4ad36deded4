import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { fetched, type Need } from "@cuda-node/testing";
import { transformSync } from "esbuild";
import { afterAll, beforeAll, expect } from "vitest";
import { packageFolders, root } from "../../lib/workspace.ts";
import { release, tarballName } from "../../release/tarballs.ts";

export const SLOW = 600_000;

export const tarballs: Need = {
  name: "the tarballs of `npm run pack`",
  required: Boolean(process.env.CI),
  present: existsSync(release),
};

export const tarballOf = (folder: string) => join(release, tarballName(join(root, "packages", folder)));
export const allTarballs = () => packageFolders().map((folder) => join(release, tarballName(folder)));

export const openingSource = readFileSync(join(root, "examples/saxpy-cpp.ts"), "utf8");

/** The opening program as JavaScript that Node 20 can parse. */
export const opening = transformSync(openingSource, { loader: "ts", target: "es2022" }).code;

/** What the opening program prints when it has run on the emulator. */
export const RIGHT = { stdout: expect.stringContaining("all 1,000,000 results are right"), stderr: "" };

/** What tour.js prints. */
export const TOUR_RIGHT = {
  stdout: `${JSON.stringify({
    shifted: [1, 12, 23, 34],
    mapped: [-1, -12, 23, 34],
    spectrum: [70, -22, -22],
    solved: [3, 5],
    dot: 436,
    shuffled: [7, 8, 9],
    profiled: true,
    kept: ["k"],
  })}\n`,
  stderr: "",
};

/** The `node_modules` folder that holds a tool from npm. */
export function fromNpm(name: string, version: string): string {
  const request = `${name}@${version}`;
  const folder = fetched(`${name}-${version}`, [request], (prefix) =>
    execFileSync("npm", ["install", "--no-audit", "--prefix", prefix, request]),
  );
  return join(folder, "node_modules");
}

export interface Project {
  folder: string;
  /** Runs a program in the project, on the emulator. Rejects, with its output, when it fails. */
  run(program: string, ...args: string[]): Promise<{ stdout: string; stderr: string }>;
  /** Writes a file and runs it with Node. */
  node(name: string, source: string): Promise<{ stdout: string; stderr: string }>;
  /** Writes a file, and gives what tsc says of it and of the declarations that it reaches. */
  typeCheck(name: string, source: string): Promise<string>;
}

/** A project outside the checkout, in which `npm install <args>` runs before the current suite. */
export function projectWith(args: () => string[]): Project {
  return projectAfter((project) => project.run("npm", "install", "--no-audit", "--no-fund", ...args()));
}

/** A project outside the checkout, which `install` sets up before the current suite. */
export function projectAfter(install: (project: Project) => Promise<unknown>): Project {
  // What `npm test` and pnpm's shims put in the environment would lead back into the checkout.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(NODE_PATH|npm_config_local_prefix)$/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), CUDA_NODE_EMULATE: "1" };
  const project: Project = {
    folder: "",
    run: (program, ...rest) => promisify(execFile)(program, rest, { cwd: project.folder, env }),
    node(name, source) {
      writeFileSync(join(project.folder, name), source);
      return project.run(process.execPath, name);
    },
    async typeCheck(name, source) {
      writeFileSync(join(project.folder, name), source);
      const tsc = join(root, "node_modules/typescript/bin/tsc");
      const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
      const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", ...types];
      const { stdout, stderr } = await project
        .run(process.execPath, tsc, ...flags, name)
        .catch((error) => error);
      return stdout + stderr;
    },
  };
  beforeAll(async () => {
    project.folder = mkdtempSync(join(tmpdir(), "cuda-node café "));
    writeFileSync(join(project.folder, "package.json"), '{ "private": true, "type": "module" }');
    writeFileSync(join(project.folder, "saxpy.js"), opening);
    writeFileSync(join(project.folder, "saxpy.ts"), openingSource);
    cpSync(new URL("tour.js", import.meta.url), join(project.folder, "tour.js"));
    await install(project);
  }, SLOW);
  afterAll(() => rmSync(project.folder, { recursive: true, force: true }));
  return project;
}
