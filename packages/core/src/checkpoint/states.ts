/** Our names for the members of `CUprocessState`. */
export const STATES = {
  RUNNING: "running",
  LOCKED: "locked",
  CHECKPOINTING: "checkpointing",
  CHECKPOINTED: "checkpointed",
  RESTORING: "restoring",
  FAILED: "failed",
} as const;

/** Where a process is in the steps. `"failed"` is for good: a checkpoint or restore went wrong, and the process must restart. */
export type ProcessState =
  "running" | "locked" | "checkpointing" | "checkpointed" | "restoring" | "failed" | "unknown";

export function stateName(members: Readonly<Record<string, number>>, value: number): ProcessState {
  return Object.entries(STATES).find(([member]) => members[member] === value)?.[1] ?? "unknown";
}
