// Follows docs/tutorial.md. It saves each `ts` block, applies each `diff`, and runs each `console` block.
// The `sh` blocks install the tarballs, as the tests in scripts/test/installs do.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const COMMANDS = {
  tsx: "node_modules/tsx/dist/cli.mjs",
  "cuda-node": "node_modules/cuda-node/dist/cli/main.js",
};

/** Matches the shown lines in order, with anything between them and in place of `...`. */
function patternOf(lines) {
  const escaped = lines.map((line) =>
    line
      .trim()
      .replace(/[^\w ]/g, "\\$&")
      .replace(/(\\\.){3}/g, ".*")
      .replace(/ +/g, " +"),
  );
  return new RegExp(escaped.join("$[^]*?"), "m");
}

test("each step of the tutorial prints what the page shows", { timeout: 400_000 }, () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(
    realpathSync(here("../node_modules/cuda-node")),
    join(folder, "node_modules/cuda-node"),
    "junction",
  );
  symlinkSync(realpathSync(here("../../node_modules/tsx")), join(folder, "node_modules/tsx"), "junction");
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');

  const files = new Map();
  const save = (name, text) => {
    files.set(name, text);
    writeFileSync(join(folder, name), text);
  };
  const page = readFileSync(here("../../docs/tutorial.md"), "utf8");
  const commands = [];
  for (const [, kind, text] of page.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    const [first, ...rest] = text.trimEnd().split("\n");
    if (kind === "ts") save(/^\/\/ (\S+)$/.exec(first)[1], text);
    if (kind === "diff") {
      const [name, old] = [...files].find(([, source]) => source.includes(first.slice(1)));
      save(name, old.replace(first.slice(1), rest[0].slice(1)));
    }
    if (kind === "console") {
      const [program, ...args] = first.replace("$ npx ", "").split(" ");
      const { stdout, stderr, status } = spawnSync(process.execPath, [COMMANDS[program], ...args], {
        cwd: folder,
        env: { ...process.env, NO_COLOR: "1", FORCE_COLOR: undefined },
        encoding: "utf8",
        timeout: 120_000,
      });
      expect.soft(stdout + stderr, first).toMatch(patternOf(rest));
      expect.soft(status, first).toBe(/^\w*Error/.test(rest[0]) ? 1 : 0);
      commands.push(first);
    }
  }
  const used = [...commands, ...[...files.values()].flatMap((source) => source.match(/from "\..*"/g))].join();
  expect([...files.keys()].filter((name) => !used.includes(name))).toEqual([]);
  expect(commands.length).toBeGreaterThan(5);
});
