// Finds where a kernel that was compiled from a string is written in the program's own files.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { SourcePlace } from "../machine/index.ts";

/** How many lines on each side of a line are compared, to tell equal lines apart. */
const CONTEXT = 40;
/** So many characters round a line must match, or half of a shorter source. */
const LEAST_MATCH = 60;
const FRAME = /^\s*at (?:async )?(?:.*? \()?((?:file:|\/|[A-Za-z]:\\).*?):(\d+):\d+\)?$/gm;
const RELATIVE_IMPORT = /(?:from|require\()\s*["'](\.\.?\/[^"']+)["']/g;

interface Script {
  readonly file: string;
  readonly lines: readonly string[];
  /** The line of its call, which the source is likely to be near. */
  readonly call: number;
}

/**
 * Gives the place of each line of `source` in the files on `stack`, or in those that they import. The files are
 * read only when a fault asks for a line.
 */
export function placesOf(source: string, stack: string): (line: number) => SourcePlace | undefined {
  let scripts: Script[] | undefined;
  return (line) => {
    scripts ??= scriptsOn(stack);
    const wanted = source.split("\n").map((each) => each.trim());
    const least = Math.min(LEAST_MATCH, wanted.join("").length / 2);
    let best: (SourcePlace & { score: number }) | undefined;
    for (const { file, lines, call } of scripts) {
      for (let at = 0; at < lines.length; at++) {
        if (charactersSpelt(wanted[line - 1], lines[at]) === 0) continue;
        let score = 1 / (2 + Math.abs(at - call));
        for (let step = -CONTEXT; step <= CONTEXT; step++)
          score += charactersSpelt(wanted[line - 1 + step], lines[at + step]);
        if (score > (best?.score ?? least)) best = { file, line: at + 1, score };
      }
    }
    return best;
  };
}

/** How much of a line of the source a line of a script spells, if a template fills in all the rest. */
function charactersSpelt(wanted: string | undefined, written: string | undefined): number {
  if (!wanted || !written) return 0;
  if (written.includes(wanted) || written.replaceAll("\\\\", "\\").includes(wanted)) return wanted.length;
  if (!written.includes("${")) return 0;
  const counts = written.split("`").map((quoted) => {
    const parts = quoted.split(/\$\{.*?\}/).map((part) => part.trim());
    const fits =
      parts.length > 1 && wanted.startsWith(parts[0]) && parts.every((part) => wanted.includes(part));
    return fits ? parts.join("").length : 0;
  });
  return counts.reduce((a, b) => Math.max(a, b));
}

function scriptsOn(stack: string): Script[] {
  const scripts = new Map<string, Script>();
  const add = (file: string, call: number) => {
    if (!scripts.has(file)) scripts.set(file, { file, call, lines: linesOf(file) });
  };
  for (const [, place, line] of stack.matchAll(FRAME))
    add(place.startsWith("file:") ? fileURLToPath(place) : place, Number(line) - 1);
  for (const { file, lines } of [...scripts.values()]) {
    for (const [, name] of lines.join("\n").matchAll(RELATIVE_IMPORT)) {
      const path = resolve(dirname(file), name);
      for (const each of [path, `${path.replace(/\.js$/, "")}.ts`, `${path}.js`])
        add(each, Number.POSITIVE_INFINITY);
    }
  }
  return [...scripts.values()];
}

/** A bundle's or an evaluated script's name may be no file. */
function linesOf(file: string): string[] {
  try {
    return readFileSync(file, "utf8").split("\n");
  } catch {
    return [];
  }
}
