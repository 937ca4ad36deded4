// The preprocessor's output, as tokens. No comment, macro or conditional is left in it.
import { BUILT_IN } from "../listing.ts";
import { type ByteText, fromByteText } from "../text.ts";

const PIECE = new RegExp(
  [
    /(?<space>\n|[^\S\n]+|_Pragma\s*\(\s*"(?:[^"\\]|\\.)*"\s*\))/,
    /(?<directive>#.*\n?)/,
    // NVRTC's own macros are spelt as they were written, which is how the rest of core knows them.
    /__attribute__\(\((?<word>global|device|host|shared|constant|managed|noinline|grid_constant)\)\)/,
    /(?<inline>__inline__ __attribute__\(\(always_inline\)\))/,
    /(?:u8|[uUL])?(?:R"(?<fence>[^\s(]{0,16})\([\s\S]*?\)\k<fence>"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+')/,
    /\.?\d(?:[eEpP][+-]|'\w|[\w.])*|[\w$\x80-\xff]+|<<<|<<|[<>=!]=|::|->|\.\.\.|\S/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "y",
);

const LINE_MARK = /^#line (\d+)(?: "(.*)")?/;
const NEXT_FILE = /^#line \d+ "(.*)"/gm;
const CLOSERS: Readonly<Record<string, string>> = { ")": "(", "]": "[", "}": "{" };

/** The tokens from `start` up to, and not including, `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export class Tokens {
  readonly words: string[] = [];
  /** What comes before each token, and last what follows them all: spaces, line marks and pragmas. */
  readonly gaps: ByteText[] = [];
  readonly files: string[] = [];
  readonly lines: number[] = [];
  /** For a bracket, the other of its pair. */
  readonly partners: number[] = [];
  /** The bracket that each token is in, or -1. */
  readonly parents: number[] = [];
  /** The toolkit's code, which is not read here. A gap includes each run of it by its name. */
  readonly toolkit = new Map<string, ByteText>();
  /** Every file that the preprocessor's marks name. */
  readonly entered = new Set<string>();
  isBalanced = true;

  constructor(text: ByteText, isToolkit: (file: string) => boolean) {
    let [file, line, gap] = ["", 1, ""];
    const open: number[] = [];
    for (let at = 0; at < text.length; ) {
      PIECE.lastIndex = at;
      const found = PIECE.exec(text) as RegExpExecArray;
      const { space, directive, word, inline } = found.groups as Record<string, string | undefined>;
      const [, number, named] = (directive && LINE_MARK.exec(directive)) || [];
      const next = named === undefined ? file : fileOf(named);
      if (named !== undefined && (BUILT_IN.test(next) || isToolkit(next))) {
        const isBuiltIn = BUILT_IN.test(next);
        const end = endOfRun(text, at, isBuiltIn ? (name) => BUILT_IN.test(name) : isToolkit);
        if (!isBuiltIn) gap += this.#keepWhole(text.slice(at, end));
        at = end;
        continue;
      }
      at += found[0].length;
      if (space ?? directive) gap += /^#pragma (once|nv_hdrstop)\b/.test(found[0]) ? "\n" : found[0];
      else {
        this.#add(word ? `__${word}__` : inline ? "__forceinline__" : found[0], open);
        this.gaps.push(gap);
        this.files.push(file);
        this.lines.push(line);
        gap = "";
      }
      if (number === undefined) line += found[0].includes("\n") ? found[0].split("\n").length - 1 : 0;
      else [file, line] = [next, Number(number)];
      if (named !== undefined) this.entered.add(file);
    }
    this.gaps.push(gap);
    this.isBalanced &&= open.length === 0;
  }

  #keepWhole(run: ByteText): string {
    const name = `cuda-node/toolkit/${this.toolkit.size}`;
    this.toolkit.set(name, run);
    return `#include "${name}"\n`;
  }

  #add(word: string, open: number[]): void {
    const at = this.words.push(word) - 1;
    const opener = Object.hasOwn(CLOSERS, word) ? (open.pop() ?? -1) : undefined;
    this.partners.push(opener ?? at);
    this.parents.push(open.at(-1) ?? -1);
    if (word === "(" || word === "[" || word === "{") open.push(at);
    else if (opener === undefined) return;
    else if (this.words[opener] === CLOSERS[word]) this.partners[opener] = at;
    else this.isBalanced = false;
  }

  /** The next token that is not inside this one's brackets. */
  after(at: number): number {
    return Math.max(this.partners[at] ?? at, at) + 1;
  }

  /** The token after the template arguments that open at `at`. `undefined` if that `<` compares. */
  afterArguments(at: number): number | undefined {
    const { words } = this;
    let depth = 0;
    for (
      let next = at;
      next < words.length && !/^([;)\]}]|<<<)$/.test(words[next]);
      next = this.after(next)
    ) {
      if (words[next] === "<" && (next === at || isWord(words[next - 1]))) depth++;
      else if (words[next] === ">" && --depth === 0) return next + 1;
    }
    return undefined;
  }

  /** As `after`, stepping over template arguments too. */
  step(at: number): number {
    const mayOpen = this.words[at] === "<" && isWord(this.words[at - 1]);
    return (mayOpen && this.afterArguments(at)) || this.after(at);
  }

  /** What the commas of a list separate. */
  items({ start, end }: Span): Span[] {
    const items: Span[] = [];
    let from = start;
    for (let at = start; at < end; at = this.step(at)) {
      if (this.words[at] !== ",") continue;
      items.push({ start: from, end: at });
      from = at + 1;
    }
    return from < end ? [...items, { start: from, end }] : items;
  }

  /** What is between a bracket and its partner. */
  inside(opener: number): Span {
    return { start: opener + 1, end: this.partners[opener] };
  }

  slice({ start, end }: Span): string[] {
    return this.words.slice(start, end);
  }

  /** As one line of code. */
  spell({ start, end }: Span): string {
    return this.slice({ start, end })
      .map((word, index) => (index > 0 && this.gaps[start + index] ? ` ${word}` : word))
      .join("");
  }
}

export function isWord(token: string | undefined): token is string {
  return token !== undefined && /^[A-Za-z_$\x80-\xff][^"']*$/.test(token);
}

function fileOf(quoted: ByteText): string {
  return fromByteText(quoted.replace(/\\(.)/g, "$1"));
}

function endOfRun(text: ByteText, start: number, belongs: (file: string) => boolean): number {
  NEXT_FILE.lastIndex = start;
  for (let found = NEXT_FILE.exec(text); found; found = NEXT_FILE.exec(text)) {
    if (!belongs(fileOf(found[1]))) return found.index;
  }
  return text.length;
}
