// node scripts/set-up.js [--toolkits] [script.ts [arguments]]
// Takes a fresh clone to a built one, then runs the script. --toolkits also installs NVIDIA's
// compilers of both majors in .cache/home. This file runs before any dependency is installed.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const env = {
  ...process.env,
  CUDA_NODE_HOME: join(root, ".cache/home"),
  TURBO_TELEMETRY_DISABLED: "1",
  TURBO_NO_UPDATE_NOTIFIER: "1",
};

/** @param {import("node:child_process").SpawnSyncReturns<unknown>} outcome */
function stopOnFailure({ status, error }) {
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** @param {string} folder */
function manifestOf(folder) {
  return JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
}

/** @param {string} command Fixed text. It goes through a shell because npx is a batch file on Windows. */
function pnpm(command) {
  const line = `npx --yes ${manifestOf(".").packageManager} ${command}`;
  stopOnFailure(spawnSync(line, { cwd: root, env, stdio: "inherit", shell: true }));
}

/** @param {string[]} args */
function node(...args) {
  stopOnFailure(spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" }));
}

const args = process.argv.slice(2);
const wantsToolkits = args[0] === "--toolkits";
const script = args.slice(wantsToolkits ? 1 : 0);

pnpm("install --frozen-lockfile --config.confirm-modules-purge=false --config.update-notifier=false");
pnpm("exec turbo run build build:addon --output-logs=errors-only");
if (wantsToolkits) {
  const command = join("packages/python-meta", manifestOf("packages/python-meta").bin["cuda-node"]);
  for (const major of ["13", "12"]) node(command, "install", "--major", major);
}
if (script.length > 0) node("--import", "tsx", ...script);
