// What a launch uses of the host function that it is in: aliases, constants, and the types of variables.
import { addTo } from "../../platform/groups.ts";
import { isIdentifier, tokensOf } from "../../signature/source-scan.ts";
import { type Declaration, declaratorIn } from "./declarations.ts";
import { typeFromContainer, typeFromTensor } from "./library-calls.ts";
import type { Sides } from "./sides.ts";
import { isWord, type Span, type Tokens } from "./tokens.ts";

const NO_TYPE = /^(return|else|case|delete|goto|new|throw|do|if|for|while|switch|sizeof)$/;
const STORAGE = /\b(static|extern|register|thread_local|mutable|inline)\b/g;

/** The value of an `auto` variable whose type only a library knows. Nothing declares it. */
const UNKNOWN = "cuda_node_unknown";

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
    for (const each of [...this.#usingsAt(site), ...this.#guardsOf(site)]) add(each);
    add({ at: site, text: statement });
    const texts = [...parts].sort(([a], [b]) => a - b).map(([, text]) => text);
    return `${texts.map((text) => `{ ${text}`).join(" ")}${" }".repeat(texts.length)}`;
  }

  /** An expression of an argument's type that device code can hold. `undefined` where only a library knows the type. */
  typed({ start, end }: Span): string | undefined {
    const tokens = this.#tokens;
    const { words } = tokens;
    if (words[start] === "this" && words[start + 1] === "->") return this.typed({ start: start + 2, end });
    const text = tokens.spell({ start, end });
    const isCast = words[start] === "(" && words[tokens.partners[start] - 1] === "*";
    if (isCast) return valueOfType(tokens.spell(tokens.inside(start)));
    if (/^(static|reinterpret|const)_cast$/.test(words[start]))
      return valueOfType(tokens.spell({ start: start + 2, end: tokens.step(start + 1) - 1 }));
    const known = typeFromTensor(text) ?? typeFromContainer(text, (name) => this.#find(name, start)?.text);
    if (known) return valueOfType(known);
    if (end === start + 1 && this.#find(text, start)?.text.includes(UNKNOWN)) return undefined;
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

  /** The declaration that a name refers to at `use`, unless device code sees it anyway. */
  #find(name: string, use: number): Local | undefined {
    for (const at of this.#visible(name, use).reverse()) {
      if (!this.#declarations.has(at)) this.#declarations.set(at, this.#declarationAt(at));
      const text = this.#declarations.get(at);
      if (text !== undefined) return { at, text, name };
    }
    return this.#findOutside(name);
  }

  /** Where the function has a word before `use`, in its parameters or in a block that is still open. */
  #visible(word: string, use: number): number[] {
    const { words, parents, partners } = this.#tokens;
    const { start, end, parameters } = this.#function;
    if (this.#places === undefined) {
      this.#places = new Map();
      for (let at = start; at < end; at++) addTo(this.#places, words[at], at);
    }
    return (this.#places.get(word) ?? []).filter(
      (at) =>
        at < use &&
        (parents[at] === parameters || (words[parents[at]] === "{" && partners[parents[at]] > use)),
    );
  }

  /** A member of the function's class, or a variable of the host's. Its place is before all of the function. */
  #findOutside(name: string): Local | undefined {
    const tokens = this.#tokens;
    const { owner, qualifier, templates } = this.#function;
    const parameters = [...(owner?.templates ?? []), ...templates].flatMap((head) => tokens.items(head));
    if (parameters.some((each) => tokens.words[declaratorIn(tokens, each) ?? -1] === name)) return undefined;
    const all = this.#sides.named(name).filter(({ kind }) => kind !== "function");
    const globals = all.filter((each) => !each.owner);
    const found =
      all.find((each) => each.owner && (owner ? each.owner === owner : each.owner.names[0] === qualifier)) ??
      (globals.every((each) => this.#sides.isHost(each)) ? globals.at(-1) : undefined);
    if (found === undefined) return undefined;
    const isEnum = found.specifiers[0] === "enum";
    const at = found.start + (isEnum ? 0 : tokens.slice(found).indexOf(name));
    const text = isEnum ? tokens.spell(found) : this.#declarationAt(at);
    return text === undefined ? undefined : { at: at - tokens.words.length, text, name };
  }

  /** The function's `using namespace a;` and `using a::b;` that hold at a token. */
  #usingsAt(site: number): Local[] {
    return this.#visible("using", site)
      .map((at) => ({ at, text: `${this.#tokens.spell(this.#statementAt(at))};` }))
      .filter(({ text }) => /^using [\w: ]+;$/.test(text) && this.#isKnown(tokensOf(text).slice(1, -1)));
  }

  /** One that names what is left out would take the launch with it. */
  #isKnown(words: readonly string[]): boolean {
    const last = words.at(-1) as string;
    return words[0] === "namespace"
      ? this.#sides.all.some(({ namespaces }) => namespaces.at(-1)?.endsWith(` ${last}`))
      : !words.includes("std") &&
          this.#sides.named(last).some((each) => !each.owner && !this.#sides.isHost(each));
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
    return `${type} ${words[at]} = ${this.typed({ start: at + 2, end: item.end }) ?? UNKNOWN};`;
  }

  #statementAt(at: number): Span {
    const { words, partners, parents } = this.#tokens;
    let [start, end] = [at, at];
    const ends = (before: number): boolean =>
      /^[;{]$/.test(words[before]) || (words[before] === "}" && words[before + 1] !== ",");
    while (start - 1 > parents[at] && !ends(start - 1)) start = Math.min(start - 1, partners[start - 1]);
    while (end < (partners[parents[at]] ?? words.length) && words[end] !== ";") end = this.#tokens.after(end);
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
