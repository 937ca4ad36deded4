import { spawnSync } from "node:child_process";

/** The C text that includes a library's headers, and the flags that compile it. */
export interface Unit {
  readonly source: string;
  readonly flags: readonly string[];
}

/** Feeds a unit, and more text after it, to clang or castxml. */
export function attempt(tool: string, unit: Unit, flags: readonly string[], more = "") {
  const result = spawnSync(tool, ["-x", "c", "-w", ...unit.flags, ...flags, "-"], {
    input: unit.source + more,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (result.error) throw new Error(`Reading headers needs ${tool}: ${result.error.message}`);
  return result;
}

export function run(tool: string, unit: Unit, flags: readonly string[], more = ""): string {
  const { status, stdout, stderr } = attempt(tool, unit, flags, more);
  if (status !== 0) throw new Error(`${tool} failed:\n${stderr}`);
  return stdout;
}
