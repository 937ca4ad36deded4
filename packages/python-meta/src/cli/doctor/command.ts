import { fork } from "node:child_process";
import { render } from "./render.ts";
import type { CheckName, Outcome, Report } from "./report.ts";

export interface DoctorOptions {
  readonly json?: boolean;
  readonly timeout: number;
  /** Set in the child process that runs one check. */
  readonly check?: CheckName;
}

const REINSTALL = "Reinstall cuda-node.";

/** The fix for a failure that brings none of its own. */
const USUAL_FIXES: Readonly<Record<CheckName, string>> = {
  addon: `Use Linux (x64, arm64) or Windows (x64). ${REINSTALL}`,
  driver: "Reinstall the NVIDIA driver and restart the machine. `nvidia-smi` should then list the GPU.",
  installations: `Check that the folders in CUDA_PATH and PATH can be read. ${REINSTALL}`,
  choice: "Unset CUDA_NODE_MAJOR and CUDA_NODE_EMULATE or correct them, or update the NVIDIA driver.",
  compile: "Run `npx cuda-node install`, and unset CUDA_PATH if it names a damaged toolkit.",
  link: "Run `npx cuda-node install`, and take any older nvJitLink out of CUDA_PATH and the library path.",
  run: "See in `nvidia-smi` that the GPU is healthy and has free memory, and update the NVIDIA driver.",
  libraries: "Run `npx cuda-node install all`, and set CUDA_PATH to the folder that it names.",
  product:
    "Update the NVIDIA driver. Or run `npx cuda-node install cublas`, and set CUDA_PATH to the folder that it names.",
};

const VARIABLES = /^(CUDA_(NODE_\w+|PATH|HOME|VISIBLE_DEVICES)|VIRTUAL_ENV|CONDA_PREFIX|LD_LIBRARY_PATH)$/i;

export async function doctor(version: string, options: DoctorOptions): Promise<void> {
  if (options.check) return (await import("./checks.ts")).answer(options.check, USUAL_FIXES[options.check]);
  const report = await examine(version, options.timeout);
  console.log(options.json ? JSON.stringify(report, undefined, 2) : render(report));
  process.exitCode = report.ok ? 0 : 1;
}

async function examine(version: string, seconds: number): Promise<Report> {
  const problems: Report["problems"][number][] = [];
  const check = async <Name extends CheckName>(name: Name, env: NodeJS.ProcessEnv = {}) => {
    const outcome = await inChild(name, env, seconds);
    problems.push(...outcome.problems.map((problem) => ({ check: name, ...problem })));
    return outcome.result;
  };
  const emulated = Number(process.env.CUDA_NODE_EMULATE) > 0;

  const addon = await check("addon");
  const driver = addon && (await check("driver", { CUDA_NODE_EMULATE: "", CUDA_NODE_MAJOR: "" }));
  // The emulator does without the driver.
  if (addon && emulated)
    problems.splice(0, Infinity, ...problems.map((each) => ({ ...each, severity: "warning" as const })));
  const installations = await check("installations");
  const choice = await check("choice");
  const compile = addon && choice && (await check("compile"));
  const link = compile && (await check("link"));
  const run = compile && (driver || emulated ? await check("run") : null);
  const libraries = addon && choice && (await check("libraries"));
  const hasCublas = libraries?.some(({ name, found }) => name === "cublas" && found);
  const product = driver && hasCublas && !emulated ? await check("product") : null;
  return {
    formatVersion: 1,
    ok: problems.every((problem) => problem.severity !== "error"),
    system: { cudaNode: version, node: process.versions.node, target: `${process.platform}-${process.arch}` },
    variables: Object.fromEntries(
      Object.entries(process.env).flatMap(([name, value]) =>
        value && VARIABLES.test(name) ? [[name, value]] : [],
      ),
    ),
    ...{ addon, driver, installations, choice, compile, link, run, libraries, product },
    problems,
  };
}

function inChild<Name extends CheckName>(
  name: Name,
  env: NodeJS.ProcessEnv,
  seconds: number,
): Promise<Outcome<Name>> {
  const child = fork(process.argv[1], ["doctor", "--check", name], {
    // A cached compile would say nothing of the compiler.
    env: { ...process.env, CUDA_NODE_CACHE: "off", ...env },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let output = "";
  child.stderr?.on("data", (text) => {
    output = (output + text).slice(-2000);
  });
  return new Promise((resolve) => {
    const finish = (outcome: Outcome<Name>) => {
      clearTimeout(timer);
      // A process stuck in the driver may outlive even this, so nothing waits for it.
      child.kill("SIGKILL");
      child.stderr?.destroy();
      child.channel?.unref();
      child.unref();
      resolve(outcome);
    };
    const fail = (what: string) => {
      const message = `The ${name} check ${what}.\n${output}`.trim();
      finish({ result: null, problems: [{ severity: "error", message, fix: USUAL_FIXES[name] }] });
    };
    const timer = setTimeout(() => fail(`gave no answer in ${seconds} s`), seconds * 1000);
    child.on("message", (outcome) => finish(outcome as Outcome<Name>));
    child.on("error", (error) => fail(`could not start: ${error.message}`));
    child.on("close", (code, signal) => fail(`crashed (${signal ?? `exit code ${code}`})`));
  });
}
