import { readFileSync } from "node:fs";
import type { CFunction, Model } from "../../generator/src/model.ts";

export type Library = keyof typeof PREFIXES;

export interface Declared extends CFunction {
  readonly cName: string;
}

/** Names differ between C, TypeScript and Python only in their prefix, case and underscores. */
export const plainName = (name: string): string => name.replaceAll("_", "").toLowerCase();

const PREFIXES = {
  driver: /^cu/,
  runtime: /^cuda/,
  nvml: /^nvml/,
  cufile: /^cuFile/,
  cublas: /^cublas/,
  cublaslt: /^cublasLt/,
  cufft: /^cufft/,
  curand: /^curand/,
  cusolver: /^cusolver(Dn)?/,
  cusparse: /^cusparse/,
};

export function modelOf(major: number, library: Library): Model {
  const file = new URL(`../../generator/models/${major}/${library}.generated.json`, import.meta.url);
  return JSON.parse(readFileSync(file, "utf8"));
}

/** The functions of a library's headers, by the plain form of their TypeScript names. */
export function declaredFunctions(major: number, library: Library): Map<string, Declared> {
  const { functions } = modelOf(major, library);
  return new Map(
    Object.entries(functions).map(([cName, declared]) => [
      plainName(cName.replace(PREFIXES[library], "")),
      { ...declared, cName },
    ]),
  );
}
