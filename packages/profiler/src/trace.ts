import { writeFile } from "node:fs/promises";
import { misuse } from "@cuda-node/core/extend";
import { chromeTrace } from "./output/chrome.ts";
import { tableOf } from "./output/table.ts";
import type { Findings } from "./types.ts";

/** What `profile` found. Printing it gives the table. All times are in milliseconds. */
export interface Trace<Result = unknown> extends Findings {
  /** What the function returned. */
  readonly result: Result;
  /** Writes the timeline as a JSON file that Perfetto and Chrome's tools open. */
  save(path: string | URL): Promise<void>;
  /** The table. */
  toString(): string;
}

export function createTrace<Result>(findings: Findings, result: Result): Trace<Result> {
  const text = (): string => tableOf(findings);
  const trace = {
    ...findings,
    result,
    async save(path: string | URL): Promise<void> {
      if (typeof path !== "string" && !(path instanceof URL)) throw misuse("save", "a path or a URL", path);
      await writeFile(path, chromeTrace(findings));
    },
    toString: text,
    [Symbol.for("nodejs.util.inspect.custom")]: text,
  };
  return trace;
}
