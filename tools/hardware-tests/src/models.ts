import { readFileSync } from "node:fs";
import type { CFunction, Model } from "../../generator/src/model.ts";

export type Library = "driver" | "runtime" | "nvml" | "cufile";

export interface Declared extends CFunction {
  readonly cName: string;
}

/** Names differ between C, TypeScript and Python only in their prefix, case and underscores. */
export const plainName = (name: string): string => name.replaceAll("_", "").toLowerCase();

const PREFIXES = { driver: "cu", runtime: "cuda", nvml: "nvml", cufile: "cuFile" };

/** The functions of a library's headers, by the plain form of their TypeScript names. */
export function declaredFunctions(major: number, library: Library): Map<string, Declared> {
  const file = new URL(`../../generator/models/${major}/${library}.generated.json`, import.meta.url);
  const { functions } = JSON.parse(readFileSync(file, "utf8")) as Model;
  return new Map(
    Object.entries(functions).map(([cName, declared]) => [
      plainName(cName.slice(PREFIXES[library].length)),
      { ...declared, cName },
    ]),
  );
}
