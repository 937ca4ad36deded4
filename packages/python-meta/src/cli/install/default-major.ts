import { spawnSync } from "node:child_process";

/** CUDA 13 needs this driver branch and this compute capability. */
const CUDA_13 = { driver: 580, capability: 7.5 };

/** The newest major that the driver and every GPU can run. nvidia-smi answers without starting CUDA. */
export function defaultMajor(): number {
  const query = ["--query-gpu=driver_version,compute_cap", "--format=csv,noheader"];
  const { stdout } = spawnSync("nvidia-smi", query, { encoding: "utf8", timeout: 20_000 });
  const gpus = [...(stdout ?? "").matchAll(/^(\d+)[\d.]*, (\d+\.\d+)/gm)];
  const tooOld = gpus.some(
    ([, driver, capability]) => Number(driver) < CUDA_13.driver || Number(capability) < CUDA_13.capability,
  );
  return tooOld ? 12 : 13;
}
