export { fetched, fetchedConda, fetchedWheels } from "./fetched.ts";
export { describeWith, gpu, type Need, program } from "./needs.ts";
export { type Outcome, runNode } from "./run-node.ts";
export { scratchFolder } from "./scratch-folder.ts";
