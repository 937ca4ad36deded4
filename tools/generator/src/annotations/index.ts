import { nvfatbin, nvjitlink, nvrtc, nvvm } from "./compilers.ts";
import { cublas, cublaslt } from "./cublas.ts";
import { cudla } from "./cudla.ts";
import { cufft } from "./cufft.ts";
import { cufile } from "./cufile.ts";
import { curand } from "./curand.ts";
import { cusolver } from "./cusolver.ts";
import { cusparse } from "./cusparse.ts";
import { driver } from "./driver.ts";
import { nccl } from "./nccl.ts";
import type { Annotations } from "./notes.ts";
import { nvml } from "./nvml.ts";
import { cupti, nvtx } from "./profiling.ts";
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
  cublas,
  cublaslt,
  cufft,
  curand,
  cusolver,
  cusparse,
  cupti,
  nvtx,
};
