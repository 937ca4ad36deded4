// For the `cuda-node` command. Nothing here is public, and any release may change it.
export { explainMajor, type MajorChoice } from "./backend/backend.ts";
