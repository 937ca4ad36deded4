import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Major } from "./libraries.ts";
import { MODEL_FORMAT, type Model } from "./model.ts";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

const modelPath = (major: Major, library: string): string =>
  join(ROOT, "tools/generator/models", String(major), `${library}.generated.json`);

export function writeText(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function readModel(major: Major, library: string): Model {
  const model: Model = JSON.parse(readFileSync(modelPath(major, library), "utf8"));
  if (model.format !== MODEL_FORMAT) {
    throw new Error(`The ${library} model has format ${model.format}; this generator reads ${MODEL_FORMAT}.`);
  }
  return model;
}

/** Writes one declaration a line, so that a new toolkit makes a readable diff. */
export function writeModel(major: Major, library: string, model: Model): void {
  const pairs = (object: object, format: (value: unknown) => string): string =>
    `{\n${Object.entries(object)
      .map(([key, value]) => `${JSON.stringify(key)}: ${format(value)}`)
      .join(",\n")}\n}`;
  const section = (value: unknown): string =>
    value instanceof Object && !Array.isArray(value) ? pairs(value, JSON.stringify) : JSON.stringify(value);
  const rebuild = `npm run generate -- --toolkit ${major}.<minor>`;
  writeText(modelPath(major, library), `${pairs({ rebuild, ...model }, section)}\n`);
}
