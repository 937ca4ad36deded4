// What to do about a failed compile, where the compiler's message does not say.
import { activeMajor } from "../backend/backend.ts";
import { pathfinder } from "../backend/packages.ts";
import { parseDiagnostics } from "./diagnostics.ts";
import type { Unit } from "./includes.ts";
import { fromByteText, hexOf } from "./text.ts";
import { headerSetOf } from "./toolkit-headers.ts";

export function adviceFor(log: string, unit: Unit): string {
  if (/^[^\n;{]+\.(cu|cuh|ptx)$/.test(unit.text))
    return `To compile a file, pass { file: ${JSON.stringify(fromByteText(unit.text))} }.`;
  const missing = /(?:cannot|could not) open source file "(.*?)"/.exec(log)?.[1];
  if (missing !== undefined) return aboutHeader(missing);
  return log.includes("__nv_name_map") ? "The lines of __nv_name_map are the names in `instantiate`." : "";
}

/** For headers that were left out of a source which then failed. */
export function aboutMissing(headers: readonly string[]): string {
  return headers.length === 0 ? "" : aboutHeader(headers.find((each) => headerSetOf(each)) ?? headers[0]);
}

function aboutHeader(name: string): string {
  const set = headerSetOf(name);
  const search =
    set === undefined ? undefined : pathfinder().explainSearch("headers", set, { major: activeMajor() });
  if (search && search.found === undefined) return search.message;
  return "Your own headers are found through `includePaths` or `headers`, or beside a source file.";
}

const STRAYS: Readonly<Record<string, string>> = {
  "\uFEFF": "a byte-order mark, which belongs only at the start of a file",
  "\u00A0": "a no-break space",
  "\u001A": "an end-of-file mark (Ctrl-Z)",
  "\uFFFD": "a byte that is not ASCII",
};

/** Outside comments and literals, code must be ASCII. The compiler says only "unrecognized token", of what editors hide. */
export function strayCharacterIn(log: string, { name, files, codes }: Unit): string | undefined {
  for (const { file, line = 0, severity } of parseDiagnostics(log)) {
    if (severity !== "error") continue;
    const code = codes[[name, ...files].indexOf(file as string)]?.split("\n", line)[line - 1] ?? "";
    const bytes = /[^ -~\t\f\v]+/.exec(code.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, ""))?.[0];
    if (bytes === undefined) continue;
    const [stray] = bytes[0] === "\xa0" ? bytes : fromByteText(bytes);
    return `line ${line} of ${file} has ${STRAYS[stray] ?? `the character U+${hexOf(stray, 4)}`}`;
  }
  return undefined;
}
