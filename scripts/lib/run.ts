import { type ExecFileSyncOptions, execFileSync } from "node:child_process";
import { root } from "./workspace.ts";

/** Runs a program, by default in the root, showing its output. Throws when it fails. */
export function run(program: string, args: readonly string[], options: ExecFileSyncOptions = {}): void {
  execFileSync(program, args, { cwd: root, stdio: "inherit", ...options });
}

/** Like {@link run}, but returns the standard output. */
export function capture(program: string, args: readonly string[], options: ExecFileSyncOptions = {}): string {
  return execFileSync(program, args, { cwd: root, maxBuffer: 1 << 28, ...options, encoding: "utf8" });
}

/** The files that git tracks or would track, relative to the root. */
export function sourceFiles(...patterns: string[]): string[] {
  const list = (...flags: string[]) =>
    capture("git", ["ls-files", "-z", ...flags, "--", ...patterns]).split("\0");
  const deleted = new Set(["", ...list("--deleted")]);
  return list("--cached", "--others", "--exclude-standard").filter((file) => !deleted.has(file));
}
