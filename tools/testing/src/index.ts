export { fetched, fetchedConda, fetchedWheels } from "./fetched.ts";
export { describeWith, gpu, type Need, nccl, program, torch, unsanitized } from "./needs.ts";
export { nvidiaSmi } from "./nvidia-smi.ts";
export { type Outcome, runNode } from "./run-node.ts";
export { scratchFolder } from "./scratch-folder.ts";
export { useStandIn } from "./stand-in.ts";
