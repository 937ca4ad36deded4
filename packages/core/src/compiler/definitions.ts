import { CompileError } from "../base/errors.ts";
import { readCubin } from "./cubin.ts";
import { asBuffer, type Image } from "./image.ts";
import type { LinkInput } from "./target.ts";

/** nvJitLink prints a second definition to stderr and then reports success, so it is not given one. */
export function refuseDuplicates(inputs: readonly LinkInput[]): void {
  const owners = new Map<string, number>();
  for (const [index, { name, image }] of inputs.entries()) {
    for (const symbol of strongDefinitions(image)) {
      const first = owners.get(symbol) ?? index;
      owners.set(symbol, first);
      if (first === index) continue;
      const message = `Multiple definitions of ${symbol}: in object ${first + 1} (${inputs[first].name}) and object ${index + 1} (${name}).`;
      throw new CompileError(message, message, [{ severity: "error", message }]);
    }
  }
}

function strongDefinitions({ kind, bytes }: Image): string[] {
  if (kind === "cubin") {
    const cubin = readCubin(asBuffer(bytes));
    return typeof cubin === "string" ? [] : cubin.exported;
  }
  if (kind !== "ptx") return [];
  const definition =
    /^\s*\.visible\s+(?:\.(?:entry|func)\s*(?:\([^)]*\)\s*)?([\w$]+)[^;{]*\{|\.(?:global|const)\s[^;=[]*\s([\w$]+)\s*[;=[])/gm;
  return [...asBuffer(bytes).toString().matchAll(definition)].map((found) => found[1] ?? found[2]);
}
