import { spawnSync } from "node:child_process";
import { describe, test } from "vitest";

/** Something outside the repository that a test depends on. */
export interface Need {
  readonly name: string;
  /** Whether its absence fails the run instead of skipping the test. */
  readonly required: boolean;
  readonly present: boolean;
}

/** A real GPU. `CUDA_NODE_TEST_GPU=1` makes a run on a machine without one fail. */
export const gpu: Need = {
  name: "a GPU",
  required: process.env.CUDA_NODE_TEST_GPU === "1",
  present: spawnSync("nvidia-smi", ["-L"]).status === 0,
};

/**
 * For what compute-sanitizer would report or cannot run. docs/hardware-coverage.md gives the reason for each.
 */
export const unsanitized: Need = {
  name: "a run without compute-sanitizer",
  required: false,
  present: process.env.CUDA_NODE_TEST_SANITIZER !== "1",
};

/** A program on `PATH`. CI must have it. */
export function program(name: string): Need {
  const present = spawnSync(name, ["--version"], { stdio: "ignore" }).error === undefined;
  return { name, required: Boolean(process.env.CI), present };
}

/** A suite that is skipped, with the reason in its title, when something that it needs is absent. */
export function describeWith(needs: Need | readonly Need[], title: string, body: () => void): void {
  const missing = [needs].flat().filter((need) => !need.present);
  const reason = `needs ${missing.map((need) => need.name).join(" and ")}`;
  if (missing.length === 0) {
    describe(title, body);
  } else if (missing.every((need) => need.required)) {
    test(title, () => {
      throw new Error(`This run ${reason}.`);
    });
  } else {
    describe.skip(`${title} [${reason}]`, body);
  }
}

/** A package of the Python on `PATH`. Only a run that demands a GPU must have it. */
function pythonPackage(name: string, module: string): Need {
  const probe = `import importlib.util, sys; sys.exit(not importlib.util.find_spec("${module}"))`;
  return {
    name,
    required: gpu.required,
    get present() {
      return spawnSync("python3", ["-c", probe]).status === 0;
    },
  };
}

export const nccl = pythonPackage("NCCL's Python wheel", "nvidia.nccl");
export const torch = pythonPackage("PyTorch", "torch");
