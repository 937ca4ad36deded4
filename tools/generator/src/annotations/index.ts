import { nvfatbin, nvjitlink, nvrtc, nvvm } from "./compilers.ts";
import { cudla } from "./cudla.ts";
import { cufile } from "./cufile.ts";
import { driver } from "./driver.ts";
import { nccl } from "./nccl.ts";
import type { Annotations } from "./notes.ts";
import { nvml } from "./nvml.ts";
import { runtime } from "./runtime.ts";

export const ANNOTATIONS: Readonly<Record<string, Annotations>> = {
  driver,
  runtime,
  nvrtc,
  nvjitlink,
  nvvm,
  nvfatbin,
  nvml,
  cufile,
  cudla,
  nccl,
};
