// A header that is left out defines no macros, and `#if` takes an unknown name for zero. So a condition is in doubt
// when it asks for a name that is undefined there, that such a header may define, and when device code hangs on it.
import { DIRECTIVE, withoutComments } from "../../signature/source-scan.ts";
import type { ByteText } from "../text.ts";
import type { LeftOut } from "./host-unit.ts";
import { SYSTEM_MACROS } from "./libraries.ts";

/** Lines of one of the user's files, the last included. */
export interface Lines {
  readonly file: string;
  readonly first: number;
  readonly last: number;
}

/** From `#if` to `#endif`. */
interface Group {
  readonly file: string;
  readonly first: number;
  last: number;
  readonly conditions: string[];
  /** What it defines or undefines, in any branch. */
  readonly macros: Set<string>;
}

export interface Doubt {
  readonly file: string;
  readonly line: number;
  readonly macro: string;
  readonly header: LeftOut;
}

const NAME = /\b[A-Za-z_]\w*/g;
const DEVICE_MARK = /^(__(global|device|constant|managed)__|pack)$/;

export class Conditions {
  readonly #texts: ReadonlyMap<string, ByteText>;
  readonly #lines = new Map<string, string[]>();
  readonly #groups: Group[] = [];
  /** The names in every definition of each macro. */
  readonly #bodies = new Map<string, Set<string>>();

  /** After `#line`, the compiler does not tell where code is. */
  #isRenumbered = false;

  constructor(texts: ReadonlyMap<string, ByteText>) {
    this.#texts = texts;
    for (const [file, text] of texts) this.#read(file, withoutComments(text));
  }

  #read(file: string, code: string): void {
    this.#lines.set(file, code.split("\n"));
    const open: (Group | undefined)[] = [];
    let [line, offset] = [1, 0];
    for (const { 0: whole, 1: word, 2: rest, index } of code.matchAll(DIRECTIVE)) {
      line += code.slice(offset, index).split("\n").length - 1;
      offset = index;
      const condition = /def$/.test(word) ? `defined ${rest}` : rest;
      if (/^if(n?def)?$/.test(word)) {
        const group = { file, first: line, last: line, conditions: [condition], macros: new Set<string>() };
        open.push(isGuard(condition, code.slice(index + whole.length)) ? undefined : group);
      } else if (word.startsWith("elif")) open.at(-1)?.conditions.push(condition);
      else if (/^(line|\d+)$/.test(word)) this.#isRenumbered = true;
      else if (word === "endif") {
        const group = open.pop();
        if (group) this.#groups.push({ ...group, last: line });
      } else if (word === "define" || word === "undef") {
        const [, name = "", parameters = "", body = ""] = /^\s*(\w+)(\([^)]*\))?(.*)/s.exec(rest) ?? [];
        const own = namesIn(parameters);
        const known = this.#bodies.get(name) ?? new Set();
        for (const each of namesIn(body)) if (!own.includes(each)) known.add(each);
        this.#bodies.set(name, known);
        for (const group of open) group?.macros.add(name);
      }
    }
  }

  defines(macro: string): boolean {
    return this.#bodies.has(macro);
  }

  /** The doubts that there may be. Only the preprocessor knows which of the names are undefined where they are asked for. */
  suspects(
    kept: readonly Lines[],
    keptTypes: ReadonlySet<string>,
    leftOut: readonly LeftOut[],
    settled: ReadonlySet<string>,
  ): Doubt[] {
    return this.#mattering(kept, keptTypes).flatMap(({ file, first, conditions }) =>
      [...this.#askedBy(conditions)]
        .filter((macro) => !settled.has(macro))
        .flatMap((macro) =>
          leftOut
            .filter(({ library }) => (library ? library.macros.test(macro) : !SYSTEM_MACROS.test(macro)))
            .map((header) => ({ file, line: first, macro, header })),
        ),
    );
  }

  /** The user's files with a test before each suspect, and an appendix that prints the number of each that holds. */
  testing(suspects: readonly Doubt[]): { texts: Map<string, ByteText>; appendix: string } {
    const files = new Map(Array.from(this.#texts, ([file, text]) => [file, text.split("\n")]));
    let appendix = "";
    for (const [index, { file, line, macro, header }] of suspects.entries()) {
      const lines = files.get(file) as string[];
      const mark = `cuda_node_doubt_${index}`;
      const [before, after] = splitAtDirective(lines[line - 1], this.#lines.get(file)?.[line - 1] as string);
      lines[line - 1] =
        `${before}#if !defined(${macro}) && defined(${header.flag})\n#define ${mark}\n#endif\n${after}`;
      appendix += `#ifdef ${mark}\ncuda_node_doubt ${index}\n#endif\n`;
    }
    return { texts: new Map(Array.from(files, ([file, lines]) => [file, lines.join("\n")])), appendix };
  }

  #askedBy(conditions: readonly string[]): Set<string> {
    const text = conditions.join(" ");
    const evaluated = namesIn(text.replace(/\b(defined[\s(]*\w+|__has_\w+\s*\([^)]*\))/g, ""));
    return new Set([...this.#expanded(evaluated), ...namesIn(text.replace(/\b__has_\w+\s*\([^)]*\)/g, ""))]);
  }

  #expanded(names: Iterable<string>): Set<string> {
    const all = new Set(names);
    for (const name of all) for (const each of this.#bodies.get(name) ?? []) all.add(each);
    return all;
  }

  #mattering(kept: readonly Lines[], keptTypes: ReadonlySet<string>): Group[] {
    const isElsewhere = ({ file }: Lines): boolean =>
      !this.#lines.has(file) && !file.startsWith("cuda-node/");
    if (this.#isRenumbered || kept.some(isElsewhere)) return this.#groups;
    const isKept = new Map(
      Array.from(this.#lines, ([file, lines]) => [file, new Uint8Array(lines.length + 2)]),
    );
    let used = new Set<string>();
    for (const { file, first, last } of kept.map((lines) => this.#asWritten(lines))) {
      isKept.get(file)?.fill(1, first, last + 1);
      for (const name of namesIn(this.#text(file, first, last))) used.add(name);
    }
    const mattering = new Set(
      this.#groups.filter(
        ({ file, first, last }) =>
          isKept
            .get(file)
            ?.subarray(first, last + 1)
            .includes(1) || this.#mayHoldDeviceCode(this.#text(file, first, last), keptTypes),
      ),
    );
    for (let known = -1; known < mattering.size; ) {
      known = mattering.size;
      used = this.#expanded([
        ...used,
        ...[...mattering].flatMap(({ conditions }) => conditions.flatMap(namesIn)),
      ]);
      for (const group of this.#groups)
        if ([...group.macros].some((name) => used.has(name))) mattering.add(group);
    }
    return [...mattering];
  }

  /** The preprocessor puts all of a macro's invocation on one of its lines, and so too for lines that are spliced. */
  #asWritten({ file, first, last }: Lines): Lines {
    const lines = this.#lines.get(file) ?? [];
    const parentheses = (text: string): string[] =>
      text.replace(/"(?:[^"\\\n]|\\.)*"|'[()]'/g, "").match(/[()]/g) ?? [];
    let [opened, closed] = [0, 0];
    for (const each of parentheses(this.#text(file, first, last))) {
      if (each === "(") opened++;
      else if (opened > 0) opened--;
      else closed++;
    }
    const balance = (line: number): number =>
      parentheses(lines[line - 1]).reduce((sum, each) => sum + (each === "(" ? 1 : -1), 0);
    let [start, end] = [first, last];
    while (start > 1 && start <= lines.length && (closed > 0 || /^\s*(\(|$)/.test(lines[start - 1])))
      closed -= balance(--start);
    while (end < lines.length && (opened > 0 || lines[end - 1].endsWith("\\"))) opened += balance(++end);
    return { file, first: start, last: end };
  }

  /** A branch that was skipped has no tokens to judge it by. */
  #mayHoldDeviceCode(text: string, keptTypes: ReadonlySet<string>): boolean {
    if (/^[ \t]*#[ \t]*include[ \t]*"(?!cuda-node\/)/m.test(text)) return true;
    const code = text.replace(DIRECTIVE, (whole, word) => (word === "pragma" ? whole : ""));
    const types = Array.from(code.matchAll(/\b(?:struct|class)\s+(\w+)\s*</g), (found) => found[1]);
    return (
      types.some((name) => keptTypes.has(name)) ||
      [...this.#expanded(namesIn(code))].some((name) => DEVICE_MARK.test(name))
    );
  }

  #text(file: string, first: number, last: number): string {
    return (
      this.#lines
        .get(file)
        ?.slice(first - 1, last)
        .join("\n") ?? ""
    );
  }
}

function namesIn(text: string): string[] {
  return text.replace(/"(?:[^"\\\n]|\\.)*"/g, "").match(NAME) ?? [];
}

/** `#ifndef X` and then `#define X`, with no value that could differ, and with more than that in it. */
function isGuard(condition: string, following: string): boolean {
  const name = /^\W*defined[\s(]*(\w+)[\s)]*$/.exec(condition)?.[1];
  const [, defined, value, next] =
    /^\s*#\s*define\s+(\w+)[ \t]*(1?)[ \t]*\n\s*(#\s*(?:endif|else))?/.exec(following) ?? [];
  return name !== undefined && name === defined && (value === "" || next === undefined);
}

/** A comment may end on the line of a directive. */
function splitAtDirective(line: string, code: string): [string, string] {
  const at = code.indexOf("#");
  return [line.slice(0, at), line.slice(at)];
}
