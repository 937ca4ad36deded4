import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { describeMachine, type Machine } from "./report.ts";

/** What a benchmark writes for `npm run bench:figures`. */
export type Saved<T> = T & { readonly format: 1; readonly date: string; readonly machine: Machine };

export function save<T extends object>(path: string, figures: T): Saved<T> {
  const saved = {
    format: 1,
    date: new Date().toISOString(),
    machine: describeMachine(),
    ...figures,
  } as const;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify(saved)}\n`);
  return saved;
}

/** The machine and the peers of a run, as a sentence. */
export function describeRun({
  machine,
  versions,
}: Saved<{ versions: Record<string, string | undefined> }>): string {
  const peers = Object.entries(versions).flatMap(([name, version]) =>
    version ? [`${name} ${version}`] : [],
  );
  return `${[machine.gpu ?? "No GPU", `driver ${machine.driver}`, `Node ${machine.node.slice(1)}`, ...peers].join(", ")}.`;
}
