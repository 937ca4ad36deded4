// Finds a function's lines in the user's file. Its own text may have lost its types, its spaces and its line breaks,
// and few runtimes give a source map, so its names are matched in order against those of the file.
import type { AnyNode } from "acorn";
import { childrenOf, isCounter, type Parsed } from "./parse.ts";
import type { Declaration } from "./uses.ts";

export interface Location {
  readonly file: string;
  readonly line: number;
  /** That line of the file, if the code is known to be on it. */
  readonly text?: string;
}

const MOST_FILE_BYTES = 8 << 20;
/** How many words of types and the like may lie between two of the function's names. */
const MOST_GAP = 200;
const TOKENS =
  /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\r\n?|\n|[\p{ID_Continue}$]+/gu;

/** esbuild numbers a name that hides another. */
function stemOf(word: string): string {
  return word.replace(/\d+$/, "");
}

/** The place of the call that a trace was taken in. An array's method is passed over, and a file under the working directory is named from there. */
export function callOf({ stack }: Declaration["trace"]): Location | undefined {
  const found = /^\s+at (?!_?NDArray\.)(?:async )?(?:.*? \()?(.+?):(\d+)(?::\d+)?\)?$/m.exec(stack ?? "");
  if (found === null) return undefined;
  const file = found[1].startsWith("file:")
    ? process.getBuiltinModule("node:url").fileURLToPath(found[1])
    : found[1];
  const { isAbsolute, relative } = process.getBuiltinModule("node:path");
  const near = relative(process.cwd(), file);
  return { file: isAbsolute(file) && !near.startsWith("..") ? near : file, line: Number(found[2]) };
}

class SourceFile {
  readonly lines: string[];
  /** The line of each word, and the places of each stem among the words. */
  readonly lineOf: number[] = [];
  readonly places = new Map<string, number[]>();

  constructor(text: string) {
    this.lines = text.split(/\r\n?|\n/);
    let line = 1;
    for (const [token] of text.matchAll(TOKENS)) {
      if (/^["'/\r\n]/.test(token)) line += token.match(/\r\n?|\n/g)?.length ?? 0;
      else {
        const list = this.places.get(stemOf(token)) ?? [];
        this.places.set(stemOf(token), list);
        list.push(this.lineOf.push(line) - 1);
      }
    }
  }

  /** The lines of the tightest run of words that has the stems in order, and of equals the nearest to a line. */
  match(stems: readonly string[], near: number): number[] | undefined {
    const lists = stems.map((stem) => this.places.get(stem) as number[]);
    let best: { run: number[]; score: number } | undefined;
    let steps = 2_000_000;
    for (const start of lists[0] ?? []) {
      const run = [start];
      for (; run.length < lists.length && steps-- > 0; ) {
        const last = run[run.length - 1];
        const next = lists[run.length][countUpTo(lists[run.length], last)];
        if (!(next - last <= MOST_GAP)) break;
        run.push(next);
      }
      const score = (run[run.length - 1] - start) * 1e7 + Math.abs(this.lineOf[start] - near);
      if (run.length === lists.length && !(best && best.score <= score)) best = { run, score };
    }
    return steps > 0 ? best?.run.map((place) => this.lineOf[place]) : undefined;
  }
}

/** How many of the sorted numbers are at most `value`. */
function countUpTo(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

let latest: { readonly text: string; readonly file: SourceFile } | undefined;

function readSource(path: string): SourceFile | undefined {
  const { readFileSync, statSync } = process.getBuiltinModule("node:fs");
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MOST_FILE_BYTES) return undefined;
    const text = readFileSync(path, "utf8");
    if (latest?.text !== text) latest = { text, file: new SourceFile(text) };
    return latest.file;
  } catch {
    return undefined;
  }
}

function namesIn(root: AnyNode): { start: number; stem: string }[] {
  const names: { start: number; stem: string }[] = [];
  for (const pending = [root]; pending.length > 0; ) {
    const node = pending.pop() as AnyNode;
    if (node.type === "Identifier") names.push({ start: node.start, stem: stemOf(node.name) });
    // A tool may have written `{ x }` out as `{ x: x2 }`.
    const isRepeated = node.type === "Property" && !node.computed && node.value.type !== "ObjectPattern";
    if (!isCounter(node))
      for (const child of isRepeated ? [node.value] : childrenOf(node)) pending.push(child);
  }
  return names.sort((a, b) => a.start - b.start);
}

export class Origin {
  /** The call that was given the function. */
  readonly call: Location | undefined;
  #starts: number[] = [];
  #lines: number[] | undefined;
  #file: SourceFile | undefined;

  constructor({ node }: Parsed, { trace }: Declaration) {
    const call = callOf(trace);
    this.call = call;
    const file = call && readSource(call.file);
    if (call === undefined || file === undefined) return;
    // Tools add names of their own, which the file lacks.
    const all = namesIn(node as AnyNode);
    const names = all.filter(({ stem }) => file.places.has(stem));
    if (names.length < 0.6 * all.length) return;
    this.#file = file;
    this.#starts = names.map(({ start }) => start);
    this.#lines = file.match(
      names.map(({ stem }) => stem),
      call.line,
    );
  }

  /** The name of the constant that the call's result is given to. */
  get variable(): string | undefined {
    const line = Math.min(this.#lines?.[0] ?? 0, this.#file?.lines.length ?? 0);
    const before = this.#file?.lines.slice(Math.max(line - 12, 0), line).join("\n") ?? "";
    return [...before.matchAll(/(?:(?:const|let|var|using) (\w+)[^=\n]*=\s*(?:await )?)?\bkernel\(/g)].at(
      -1,
    )?.[1];
  }

  locate({ start, end }: AnyNode): Location | undefined {
    if (this.#lines === undefined || this.call === undefined) return undefined;
    const first = countUpTo(this.#starts, start - 1);
    const line = this.#lines[this.#starts[first] < end ? first : Math.max(first - 1, 0)];
    return { file: this.call.file, line, text: this.#file?.lines[line - 1] };
  }
}
