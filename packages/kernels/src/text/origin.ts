// Finds a function's lines in the user's file. Its own text may have lost its types, its spaces and its line breaks,
// and few runtimes give a source map, so its names are matched in order against those of the file.
import type { AnyNode } from "acorn";
import { childrenOf, isCounter, keepsName, type Parsed } from "./parse.ts";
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
const MOST_RIVALS = 64;
const MARKS =
  /\b(?:if|for|while|switch|break|continue|try|throw|new|typeof|async)\b|\b[1-9][\w.]*|[-+*/%<&|^?!~[]/g;
const KERNEL_CALL =
  /(?:(?:const|let|var|using) (\w+)[^=\n]*=\s*(?:await )?(?:\(0, )?(?:\w+\.)?)?\bkernel\)?\(/g;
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

  /** The runs of words that have the stems in order. */
  #runsOf(stems: readonly string[]): number[][] {
    const lists = stems.map((stem) => this.places.get(stem) as number[]);
    let steps = 2_000_000;
    const runs = (lists[0] ?? []).map((start) => {
      const run = [start];
      while (run.length < lists.length && steps-- > 0) {
        const last = run[run.length - 1];
        const next = lists[run.length][countUpTo(lists[run.length], last)];
        if (!(next - last <= MOST_GAP)) break;
        run.push(next);
      }
      return run;
    });
    return steps > 0 ? runs.filter((run) => run.length === lists.length) : [];
  }

  /**
   * The line of each of a function's names. Of the tight runs it takes one that starts in the call, or else the one
   * whose lines lack the least of the rest of its text.
   */
  match(stems: readonly string[], text: string, call: number): number[] | undefined {
    const all = this.#runsOf(stems).map((run) => ({
      lines: run.map((place) => this.lineOf[place]),
      width: run[run.length - 1] - run[0],
    }));
    all.sort((a, b) => a.width - b.width || Math.abs(a.lines[0] - call) - Math.abs(b.lines[0] - call));
    const tight = all.filter(({ width }) => width <= 2 * all[0].width + 8);
    const squeezed = (code: string): string => code.replace(/[\s()]/g, "");
    const [wanted, whole] = [marksIn(text), squeezed(text)];
    const lacks = ({ lines }: (typeof all)[number]): number => {
      const code = this.lines.slice(lines[0] - 1, lines.at(-1)).join("\n");
      const own = new Set(marksIn(code));
      const isInCall = lines[0] >= call && lines[0] <= call + 2;
      const count = squeezed(code).includes(whole) ? -1 : wanted.filter((mark) => !own.has(mark)).length;
      return (
        count + (lines.at(-1) as number) - lines[0] - (isInCall ? 0.5 : 0) - (lines[0] === call ? 0.25 : 0)
      );
    };
    const near = tight.filter(({ lines }) => Math.abs(lines[0] - call) <= 2).slice(0, MOST_RIVALS);
    const rivals = [...near, ...tight.slice(0, MOST_RIVALS)].map((run) => ({ ...run, lacks: lacks(run) }));
    return rivals.sort((a, b) => a.lacks - b.lacks)[0]?.lines;
  }
}

/** The keywords, numbers and signs in some code, but for those that tools add. */
function marksIn(text: string): string[] {
  const found = text.replace(/cov_\w+\(\)[\w.[\]]*\+\+/g, "").match(MARKS) ?? [];
  return [...new Set(found.map((mark) => (/^\d/.test(mark) ? `${Number(mark.replaceAll("_", ""))}` : mark)))];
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

/** The names in order, but for the fields of objects that are not the user's own. */
function namesIn(root: AnyNode, isOwn: (name: string) => boolean): { start: number; stem: string }[] {
  const names: { start: number; stem: string }[] = [];
  for (const pending = [root]; pending.length > 0; ) {
    const node = pending.pop() as AnyNode;
    if (node.type === "Identifier") names.push({ start: node.start, stem: stemOf(node.name) });
    // A tool may have written `{ x }` out as `{ x: x2 }`.
    const isRepeated = node.type === "Property" && !node.computed && node.value.type !== "ObjectPattern";
    const isImport =
      node.type === "MemberExpression" && node.object.type === "Identifier" && !isOwn(node.object.name);
    const isRenaming =
      node.type === "CallExpression" && keepsName(node) && node.arguments[0].type === "Identifier";
    if (!isCounter(node) && !isImport && !isRenaming)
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

  constructor({ node, text }: Parsed, { trace }: Declaration) {
    const call = callOf(trace);
    this.call = call;
    const file = call && readSource(call.file);
    if (call === undefined || file === undefined) return;
    this.#file = file;
    const isInFile = (name: string): boolean => file.places.has(stemOf(name));
    // An import may have become a field of a tool's own object, under a name that the file has only where it imports it.
    for (const isOwn of [() => true, isInFile]) {
      // Tools add names of their own, which the file lacks.
      const all = namesIn(node as AnyNode, isOwn);
      const names = all.filter(({ stem }) => isInFile(stem));
      if (names.length < 0.6 * all.length) continue;
      const stems = names.map(({ stem }) => stem);
      this.#starts = names.map(({ start }) => start);
      this.#lines = file.match(stems, text, call.line);
      if (this.#lines !== undefined) return;
    }
  }

  /** The name of the constant that the call's result is given to. */
  get variable(): string | undefined {
    const line = Math.min(this.#lines?.[0] ?? 0, this.#file?.lines.length ?? 0);
    const before = this.#file?.lines.slice(Math.max(line - 12, 0), line).join("\n") ?? "";
    return [...before.matchAll(KERNEL_CALL)].at(-1)?.[1];
  }

  locate({ start, end }: AnyNode): Location | undefined {
    if (this.#lines === undefined || this.call === undefined) return undefined;
    const first = countUpTo(this.#starts, start - 1);
    const line = this.#lines[this.#starts[first] < end ? first : Math.max(first - 1, 0)];
    return { file: this.call.file, line, text: this.#file?.lines[line - 1] };
  }
}
