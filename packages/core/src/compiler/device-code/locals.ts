// What a launch uses of the host function that it is in: aliases, constants, and the types of variables.
import { addTo } from "../../platform/groups.ts";
import { isIdentifier, tokensOf } from "../../signature/source-scan.ts";
import { type Declaration, declaratorIn } from "./declarations.ts";
import type { Sides } from "./sides.ts";
import { isWord, type Span, type Tokens } from "./tokens.ts";

const NO_TYPE = /^(return|else|case|delete|goto|new|throw|do|if|for|while|switch|sizeof)$/;
const STORAGE = /\b(static|extern|register|thread_local|mutable|inline)\b/g;

/** A local declaration, and where it is. */
interface Local {
  readonly at: number;
  readonly text: string;
  readonly name?: string;
}

/** An expression with the type of a parameter such as `const float* x`. */
export function valueLike(tokens: Tokens, parameter: Span): string {
  const name = declaratorIn(tokens, parameter);
  const isNamed =
    name === parameter.end - 1 &&
    tokens.words[name - 1] !== "::" &&
    tokens.slice({ start: parameter.start, end: name }).some((word) => word !== "const");
  return valueOfType(tokens.spell(isNamed ? { start: parameter.start, end: name } : parameter));
}

function valueOfType(type: string): string {
  return `cuda_node_value<${type} >()`;
}

export class Locals {
  readonly #tokens: Tokens;
  readonly #sides: Sides;
  readonly #function: Declaration;
  #places: Map<string, number[]> | undefined;
  readonly #declarations = new Map<number, string | undefined>();

  constructor(tokens: Tokens, sides: Sides, declaration: Declaration) {
    this.#tokens = tokens;
    this.#sides = sides;
    this.#function = declaration;
  }

  /** `statement`, in the declarations that it needs of those around `site`, and under the same `if constexpr`. */
  around(site: number, statement: string): string {
    const parts = new Map<number, string>();
    const add = ({ at, text, name }: Local): void => {
      if (parts.has(at)) return;
      parts.set(at, text);
      const words = tokensOf(text);
      for (const [index, word] of words.entries()) {
        const local =
          isIdentifier(word) && word !== name && !/^(\.|::)$/.test(words[index - 1]) && this.#find(word, at);
        if (local) add(local);
      }
    };
    for (const guard of this.#guardsOf(site)) add(guard);
    add({ at: site, text: statement });
    const texts = [...parts].sort(([a], [b]) => a - b).map(([, text]) => text);
    return `${texts.map((text) => `{ ${text}`).join(" ")}${" }".repeat(texts.length)}`;
  }

  /** An expression of an argument's type that device code can hold. `undefined` where only a library knows the type. */
  typed({ start, end }: Span): string | undefined {
    const tokens = this.#tokens;
    const { words } = tokens;
    const text = tokens.spell({ start, end });
    const pointee =
      /(?:\.|->) ?(?:template )?(const_|mutable_)?data(?:_ptr)? ?<([^()]*)> ?\( ?\)( ?\+.*)?$/.exec(text);
    const isCast = words[start] === "(" && words[tokens.partners[start] - 1] === "*";
    if (isCast) return valueOfType(tokens.spell(tokens.inside(start)));
    if (/^(static|reinterpret|const)_cast$/.test(words[start]))
      return valueOfType(tokens.spell({ start: start + 2, end: tokens.step(start + 1) - 1 }));
    if (pointee) return valueOfType(`${pointee[1] === "const_" ? "const " : ""}${pointee[2]}*`);
    const call = words
      .slice(start, end)
      .findIndex((word, at) => /^[({]$/.test(word) && isWord(words[start + at - 1]?.replace(">", "a")));
    if (call < 0) return text;
    const callee = tokens.slice({ start, end: start + call });
    const name = callee.find((word, at) => isWord(word) && callee[at + 1] !== "::");
    const isType = !isIdentifier(name) || words[start + call] === "{" || this.#sides.isClass(name);
    return isType && tokens.after(start + call) === end
      ? valueOfType(tokens.spell({ start, end: start + call }))
      : undefined;
  }

  /** The declaration that a name refers to at `use`, if it is in this function or its class. */
  #find(name: string, use: number): Local | undefined {
    const { words, parents, partners } = this.#tokens;
    if (this.#places === undefined) {
      this.#places = new Map();
      const { start, end } = this.#function.owner ?? this.#function;
      for (let at = start; at < end; at++) addTo(this.#places, words[at], at);
    }
    const places = this.#places.get(name) ?? [];
    const { parameters } = this.#function;
    const isVisible = (at: number): boolean =>
      parents[at] === parameters ||
      (words[parents[at]] === "{" && parents[at] < use && partners[parents[at]] > use);
    for (const at of places.filter((each) => each < use).reverse()) {
      if (!isVisible(at)) continue;
      if (!this.#declarations.has(at)) this.#declarations.set(at, this.#declarationAt(at));
      const text = this.#declarations.get(at);
      if (text !== undefined) return { at, text, name };
    }
    return undefined;
  }

  /** The statement that declares the name at `at`, as device code. */
  #declarationAt(at: number): string | undefined {
    const tokens = this.#tokens;
    const { words, parents } = tokens;
    if (!/^[=;,[({)]$/.test(words[at + 1]) || !(isWord(words[at - 1]) || /^[*&>,]$/.test(words[at - 1])))
      return undefined;
    const isParameter = words[parents[at]] === "(";
    const items = tokens.items(isParameter ? tokens.inside(parents[at]) : this.#statementAt(at));
    const item = items.find(({ start, end }) => start <= at && at < end);
    const first = isParameter ? item : items[0];
    const named = first && declaratorIn(tokens, first);
    if (
      !item ||
      !first ||
      !named ||
      declaratorIn(tokens, item) !== at ||
      !this.#isType({ start: first.start, end: named })
    )
      return undefined;

    let stars = named;
    while (/^([*&]|const|__restrict(__)?)$/.test(words[stars - 1]) && first !== item) stars--;
    const own = first === item ? "" : tokens.spell({ start: item.start, end: at });
    const type = `${tokens.spell({ start: first.start, end: stars })} ${own}`.replace(STORAGE, "");
    const rest = { start: at + 1, end: item.end };
    const isConstant =
      /\bconst\b[^*&]*$/.test(type) &&
      /\b(int|unsigned|long|short|bool|char|auto|\w*int\w*|size_t)\b/.test(type) &&
      !isParameter &&
      /^[={]$/.test(words[at + 1]) &&
      !/[.[]|->/.test(tokens.spell(rest));
    if (isConstant || /\b(using|typedef|constexpr)\b/.test(type))
      return `${type} ${words[at]} ${tokens.spell(rest)};`;
    if (!/\bauto\b/.test(type))
      return `auto& ${words[at]} = ${valueOfType(type + (words[at + 1] === "[" ? "*" : ""))};`;
    return `${type} ${words[at]} = ${this.typed({ start: at + 2, end: item.end }) ?? "cuda_node_unknown"};`;
  }

  #statementAt(at: number): Span {
    const { words, partners, parents } = this.#tokens;
    let [start, end] = [at, at];
    const ends = (before: number): boolean =>
      /^[;{]$/.test(words[before]) || (words[before] === "}" && words[before + 1] !== ",");
    while (start - 1 > parents[at] && !ends(start - 1)) start = Math.min(start - 1, partners[start - 1]);
    while (end < partners[parents[at]] && words[end] !== ";") end = this.#tokens.after(end);
    return { start: /^(public|private|protected)$/.test(words[start]) ? start + 2 : start, end };
  }

  #isType({ start, end }: Span): boolean {
    const { words } = this.#tokens;
    for (let at = start; at < end; at = this.#tokens.step(at)) {
      const isPart =
        words[at] === "<"
          ? this.#tokens.step(at) > at + 1
          : isWord(words[at]) || /^(::|[*&])$/.test(words[at]);
      if (!isPart || NO_TYPE.test(words[at])) return false;
    }
    return start < end && words[end - 1] !== "::" && (isWord(words[start]) || words[start] === "::");
  }

  /** The conditions of the `if constexpr` statements that a token is in. */
  #guardsOf(site: number): Local[] {
    const tokens = this.#tokens;
    const { words, parents, partners } = tokens;
    const guards: Local[] = [];
    /** The `if` whose condition closes at `close`. */
    const note = (close: number, not: string): number | undefined => {
      const open = partners[close];
      if (words[close] !== ")" || !/^(if|constexpr)$/.test(words[open - 1])) return undefined;
      if (words[open - 1] === "if") return open - 1;
      guards.push({ at: open, text: `if constexpr (${not}(${tokens.spell(tokens.inside(open))}))` });
      return open - 2;
    };
    /** Goes back over the `if` and `else` that a statement follows. */
    const climb = (statement: number): void => {
      for (let at: number | undefined = statement; at !== undefined; ) {
        if (words[at - 1] !== "else") at = note(at - 1, "");
        else at = note((words[at - 2] === "}" ? partners[at - 2] : this.#simpleStatementAt(at - 2)) - 1, "!");
      }
    };
    climb(this.#simpleStatementAt(site));
    for (let at = parents[site]; at > this.#function.start; at = parents[at])
      if (words[at] === "{") climb(at);
    return guards;
  }

  /** Where the statement around a token begins, past any `if (...)` and `else`. */
  #simpleStatementAt(inner: number): number {
    const tokens = this.#tokens;
    let { start } = this.#statementAt(inner);
    while (/^(if|else|constexpr)$/.test(tokens.words[start]))
      start = tokens.words[start + 1] === "(" ? tokens.after(start + 1) : start + 1;
    return start;
  }
}
