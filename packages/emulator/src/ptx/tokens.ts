import { PtxError } from "./error.ts";

export type TokenKind = "word" | "directive" | "number" | "string" | "mark" | "end";

const PATTERNS = {
  word: /[%$_a-zA-Z][\w$]*(?:\.\w+(?:::\w+){0,4}){0,16}/y,
  mark: /<<|>>|[-+*/,;:{}[\]()<>=@!|&^~]/y,
  number:
    /0[fF][\da-fA-F]{8}|0[dD][\da-fA-F]{16}|0[xX][\da-fA-F]{1,32}U?|0[bB][01]{1,64}U?|\d{1,40}(?:\.\d{0,400})?(?:[eE][-+]?\d{1,4})?U?/y,
  directive: /\.[a-zA-Z_]\w*(?:::\w+){0,4}/y,
  string: /"[^"\\\n]*(?:\\.[^"\\\n]*){0,16384}"/y,
};

/** The kind of token that each character of ASCII starts, if it starts any. */
const KINDS = Array.from({ length: 128 }, (_, code): keyof typeof PATTERNS => {
  const first = String.fromCharCode(code);
  if (/[%$_a-zA-Z]/.test(first)) return "word";
  if (/\d/.test(first)) return "number";
  return first === "." ? "directive" : first === '"' ? "string" : "mark";
});

const MAX_DEPTH = 100;

/** A cursor over PTX text that holds one token at a time. */
export class Tokens {
  kind: TokenKind = "end";
  text = "";
  line = 1;
  readonly source: string;
  /** The end of the current token. */
  position = 0;
  #depth = 0;

  constructor(source: string) {
    this.source = source;
    this.next();
  }

  /** Moves on, and returns the token that was current. */
  next(): string {
    const passed = this.text;
    this.#skipBlanks();
    if (this.position === this.source.length) {
      this.kind = "end";
      this.text = "";
      return passed;
    }
    const kind = KINDS[this.source.charCodeAt(this.position)] ?? "mark";
    const pattern = PATTERNS[kind];
    pattern.lastIndex = this.position;
    if (!pattern.test(this.source))
      throw new PtxError(this.line, `unexpected character ${JSON.stringify(this.source[this.position])}`);
    this.kind = kind;
    this.text = this.source.slice(this.position, pattern.lastIndex);
    this.position = pattern.lastIndex;
    return passed;
  }

  is(text: string): boolean {
    return this.text === text;
  }

  at(kind: TokenKind): boolean {
    return this.kind === kind;
  }

  accept(text: string): boolean {
    const found = this.is(text);
    if (found) this.next();
    return found;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(`"${text}"`);
  }

  take(kind: TokenKind, wanted = `a ${kind}`): string {
    if (!this.at(kind)) throw this.unexpected(wanted);
    return this.next();
  }

  /** Reads items separated by commas, and the mark that closes them. */
  list<Item>(close: string, item: () => Item): Item[] {
    const items: Item[] = [];
    if (this.accept(close)) return items;
    do items.push(this.nested(item));
    while (this.accept(","));
    this.expect(close);
    return items;
  }

  /** Bounds the parser's recursion. */
  nested<Result>(read: () => Result): Result {
    if (++this.#depth > MAX_DEPTH) throw new PtxError(this.line, `nested more than ${MAX_DEPTH} deep`);
    const result = read();
    this.#depth--;
    return result;
  }

  unexpected(wanted: string): PtxError {
    const found = this.at("end") ? "the end of the text" : JSON.stringify(this.text.slice(0, 60));
    return new PtxError(this.line, `expected ${wanted}, found ${found}`);
  }

  #skipBlanks(): void {
    const { source } = this;
    for (; this.position < source.length; this.position++) {
      const next = source[this.position];
      if (next === "\n") this.line++;
      else if (next === "/" && /[/*]/.test(source[this.position + 1] ?? "")) this.#reachEndOfComment();
      else if (next !== " " && next !== "\t" && ((next > " " && next <= "~") || !/\s/.test(next))) return;
    }
  }

  #reachEndOfComment(): void {
    const { source, position } = this;
    if (source[position + 1] === "/") {
      const end = source.indexOf("\n", position);
      this.position = (end < 0 ? source.length : end) - 1;
      return;
    }
    const close = source.indexOf("*/", position + 2);
    if (close < 0) throw new PtxError(this.line, "a comment is never closed");
    while (this.position <= close) if (source[this.position++] === "\n") this.line++;
  }
}
