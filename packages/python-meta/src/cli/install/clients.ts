import { spawn, spawnSync } from "node:child_process";

/** A program that installs wheels, and the arguments that come before `install`. */
type Client = readonly [program: string, ...prefix: string[]];

const UV: Client = ["uv", "pip"];
const PIPS: readonly Client[] = [
  ["pip"],
  ["pip3"],
  ["python3", "-m", "pip"],
  ["python", "-m", "pip"],
  ["py", "-m", "pip"],
];

const GET_A_CLIENT =
  process.platform === "win32"
    ? "`winget install astral-sh.uv`"
    : "`sudo apt install python3-pip` on Debian and Ubuntu, or see https://docs.astral.sh/uv";

/** Unpacks wheels into `target`. The client prints its own progress. */
export async function fetchWheels(
  wheels: readonly string[],
  target: string,
  signal: AbortSignal,
): Promise<void> {
  let failure: string | undefined;
  // uv is faster, but does not read pip's settings, so behind a mirror only pip may get through.
  for (const choices of [[UV], PIPS]) {
    const client = choices.find((each) => isPresent(each, target));
    if (!client) continue;
    const status = await run(
      client,
      ["--target", target, "--no-deps", "--no-compile", "--only-binary=:all:", ...wheels],
      target,
      signal,
    );
    signal.throwIfAborted();
    if (status === 0) return;
    failure = `${client.join(" ")} failed (${status}), for the reason that it gave above.`;
  }
  throw new Error(
    failure ??
      `NVIDIA ships CUDA as Python wheels, and neither uv nor pip is on PATH to fetch them.\n` +
        `Install one (${GET_A_CLIENT}) and run this again, or set CUDA_PATH to a CUDA toolkit.`,
  );
}

// Clients run in the empty target, since `python -m` and Windows both run code from the working directory.
function isPresent([program, ...prefix]: Client, cwd: string): boolean {
  return (
    spawnSync(program, [...prefix, program === "uv" ? "--help" : "--version"], { cwd, stdio: "ignore" })
      .status === 0
  );
}

function run(
  [program, ...prefix]: Client,
  args: string[],
  cwd: string,
  signal: AbortSignal,
): Promise<number | string | null> {
  // Both settings guard a Python installation, and none is touched here.
  const env = { ...process.env, PIP_USER: "0", PIP_REQUIRE_VIRTUALENV: "0", PIP_ROOT_USER_ACTION: "ignore" };
  const child = spawn(program, [...prefix, "install", ...args], {
    cwd,
    env,
    signal,
    stdio: ["ignore", 2, 2],
  });
  return new Promise((resolve, reject) => {
    child.on("error", (error) => signal.aborted || reject(error));
    child.on("close", (code, killedBy) => resolve(code ?? killedBy));
  });
}
