// Reads Itanium mangled names, which NVRTC uses on Windows too.
import { spell, spellAll, type Term, unpack } from "./term.ts";

export interface Demangled {
  readonly name: Term;
  /** Absent for a variable, or when the parameters depend on an expression of a kind that is not read here. */
  readonly parameters: readonly Term[] | undefined;
}

/** Reads a function's or a variable's symbol. `undefined` for a plain C name, or one that it cannot follow. */
export function demangle(symbol: string): Demangled | undefined {
  const bare = withoutFilePrefix(symbol);
  if (!bare.startsWith("_Z")) return undefined;
  const reader = new Reader(bare);
  const name = attempt(() => reader.entityName());
  return name && { name, parameters: attempt(() => reader.parameters(name)) };
}

/** The C++ name of a symbol, with its namespaces and template arguments. */
export function nameOfSymbol(symbol: string): string {
  const name = demangle(symbol)?.name;
  return name ? spell(name) : withoutFilePrefix(symbol);
}

/** The names of a symbol's scopes and then its own, without template arguments. */
export function pathOfSymbol(symbol: string): string[] {
  const path: string[] = [];
  let term = demangle(symbol)?.name;
  while (term?.kind === "template" || term?.kind === "name") {
    if (term.kind === "name") path.unshift(term.name);
    term = term.kind === "name" ? term.scope : term.base;
  }
  return path.length === 0 ? [symbol] : path;
}

/** In relocatable code, what is private to a file may have that file's identity put before its symbol. */
function withoutFilePrefix(symbol: string): string {
  const found = /^__nv_static_(\d+)_/.exec(symbol);
  return found ? symbol.slice(found[0].length + Number(found[1]) + 1) : symbol;
}

/** A tool's message with its mangled symbols as C++: `triple(int)` for `_Z6triplei`. */
export function demangleAll(text: string): string {
  return text.replace(/(?<![\w$])_Z\w+/g, (symbol) => {
    const { name, parameters } = demangle(symbol) ?? {};
    return name === undefined ? symbol : spell(name) + (parameters ? `(${spellAll(parameters)})` : "");
  });
}

const BUILTINS = new Map(
  Object.entries({
    v: "void",
    b: "bool",
    c: "char",
    a: "signed char",
    h: "unsigned char",
    s: "short",
    t: "unsigned short",
    i: "int",
    j: "unsigned int",
    l: "long",
    m: "unsigned long",
    x: "long long",
    y: "unsigned long long",
    n: "__int128",
    o: "unsigned __int128",
    f: "float",
    d: "double",
    e: "long double",
    g: "__float128",
    w: "wchar_t",
    z: "...",
    DF16_: "_Float16",
    Du: "char8_t",
    Ds: "char16_t",
    Di: "char32_t",
    Dn: "decltype(nullptr)",
  }),
);

/** Each code is followed by its sign. */
function operators(table: string): Map<string, string> {
  return new Map(table.split(" ").map((each) => [each.slice(0, 2), each.slice(2)]));
}

const UNARY = operators("ng- ps+ nt! co~ de*");
const BINARY = operators("pl+ mi- ml* dv/ rm% an& or| eo^ ls<< rs>> eq== ne!= lt< gt> le<= ge>= aa&& oo||");

const QUALIFIERS: Readonly<Record<string, string>> = { r: "__restrict__", V: "volatile", K: "const" };
const STD: Term = { kind: "name", scope: undefined, name: "std" };

class Unreadable extends Error {}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

class Reader {
  readonly #text: string;
  #at = 2;
  /** What `S_`, `S0_` and so on refer back to. */
  readonly #seen: Term[] = [];
  /** What `T_`, `T0_` and so on refer to. */
  #templateArgs: readonly Term[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  entityName(): Term {
    const name = this.#name();
    if (name.kind === "template") this.#templateArgs = name.args;
    return name;
  }

  parameters(name: Term): Term[] {
    if (name.kind === "template") this.#type();
    const terms: Term[] = [];
    do terms.push(this.#type());
    while (this.#at < this.#text.length && this.#text[this.#at] !== "E");
    return withoutVoid(unpack(terms));
  }

  /** A function or variable that is named inside another symbol. */
  #innerEntity(): Term {
    const outer = this.#templateArgs;
    const name = this.entityName();
    if (this.#text[this.#at] !== "E") this.parameters(name);
    this.#templateArgs = outer;
    return this.#eat("E") ? name : unreadable();
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text);
    if (found === null) return undefined;
    this.#at = pattern.lastIndex;
    return found[1] ?? found[0];
  }

  #eat(prefix: string): boolean {
    if (!this.#text.startsWith(prefix, this.#at)) return false;
    this.#at += prefix.length;
    return true;
  }

  #untilEnd(read: () => Term): Term[] {
    const terms: Term[] = [];
    while (!this.#eat("E")) terms.push(read());
    return terms;
  }

  #remember(term: Term): Term {
    this.#seen.push(term);
    return term;
  }

  /** A name, whose prefixes are remembered. The whole is remembered only if it is a type's. */
  #name(local?: Term): Term {
    if (this.#eat("Z")) {
      const name = this.#name(this.#innerEntity());
      this.#match(/_\d|__\d+_/y);
      return name;
    }
    const nested = this.#match(/N[rVK]*[RO]?/y) !== undefined;
    let term = this.#eat("St") ? STD : (this.#substitution() ?? this.#templateParameter());
    let isNew = false;
    for (;;) {
      const isTemplate = term !== undefined && this.#text[this.#at] === "I";
      if (nested ? this.#eat("E") : term !== undefined && term !== STD && !isTemplate) break;
      if (term && isNew) this.#remember(term);
      term =
        term && this.#eat("I")
          ? this.#instance(term)
          : { kind: "name", scope: term ?? local, name: this.#component() };
      isNew = true;
      if (isTemplate && !nested) break;
    }
    return term ?? unreadable();
  }

  #component(): string {
    if (this.#eat("cl")) return "operator()";
    const sign = this.#operator(BINARY) ?? this.#operator(UNARY);
    if (sign) return `operator${sign}`;
    if (this.#eat("Ut")) return `{unnamed type#${this.#ordinal()}}`;
    if (this.#eat("Ul")) {
      const parameters = withoutVoid(this.#untilEnd(() => this.#type()));
      return `{lambda(${spellAll(parameters)})#${this.#ordinal()}}`;
    }
    const name = this.#word();
    // ABI tags are no part of the name in the source.
    while (this.#eat("B")) this.#word();
    return /^(_GLOBAL__N|_INTERNAL_[\da-f]{8}_)/.test(name) ? "" : name;
  }

  #operator(table: ReadonlyMap<string, string>): string | undefined {
    const sign = table.get(this.#text.slice(this.#at, this.#at + 2));
    if (sign) this.#at += 2;
    return sign;
  }

  #ordinal(): number {
    const digits = this.#match(/(\d*)_/y) ?? unreadable();
    return digits === "" ? 1 : Number(digits) + 2;
  }

  #word(): string {
    const length = Number(this.#match(/L?(\d+)/y) ?? unreadable());
    this.#at += length;
    return this.#at > this.#text.length ? unreadable() : this.#text.slice(this.#at - length, this.#at);
  }

  #instance(base: Term): Term {
    return { kind: "template", base, args: this.#untilEnd(() => this.#argument()) };
  }

  #argument(): Term {
    if (this.#eat("J")) return { kind: "pack", items: this.#untilEnd(() => this.#argument()) };
    if (this.#eat("X")) {
      const expression = this.#expression();
      return this.#eat("E") ? expression : unreadable();
    }
    return this.#text[this.#at] === "L" ? this.#expression() : this.#type();
  }

  /** A constant, or what a signature computes from the template's arguments. */
  #expression(): Term {
    const inner = (): string => spell(this.#expression());
    if (this.#eat("L_Z")) return this.#innerEntity();
    if (this.#eat("L")) return this.#literal(this.#type());
    if (this.#eat("ad")) return word(`&${inner()}`);
    if (this.#eat("ix")) return word(`${inner()}[${inner()}]`);
    if (this.#eat("dt")) return word(`${inner()}.${this.#word()}`);
    if (this.#eat("di")) return word(`.${this.#word()} = ${inner()}`);
    const binary = this.#operator(BINARY);
    if (binary) return word(`(${inner()} ${binary} ${inner()})`);
    const unary = this.#operator(UNARY);
    if (unary) return word(`${unary}(${inner()})`);
    if (this.#eat("qu")) return word(`(${inner()} ? ${inner()} : ${inner()})`);
    if (this.#eat("st")) return word(`sizeof(${spell(this.#type())})`);
    if (this.#eat("sr")) return this.#member();
    if (this.#eat("tl")) {
      const type = this.#type();
      const items = spellAll(this.#untilEnd(() => this.#expression()));
      return word(`${type.kind === "array" ? "" : spell(type)}{${items}}`);
    }
    return this.#lookUp(/T(\d*)_/y, 10, this.#templateArgs) ?? unreadable();
  }

  /** `is_same<T, int>::value`. Scopes that are written as plain names are not remembered. */
  #member(): Term {
    const simple = (scope?: Term): Term => {
      const name: Term = { kind: "name", scope, name: this.#word() };
      return this.#eat("I") ? this.#instance(name) : name;
    };
    if (this.#text[this.#at] === "T") return simple(this.#type());
    let scope = simple();
    while (!this.#eat("E")) scope = simple(scope);
    return simple(scope);
  }

  #literal(type: Term): Term {
    const digits = this.#match(/(n?[\da-f]*)E/y) ?? unreadable();
    const isFloat = type.kind === "word" && (type.text === "float" || type.text === "double");
    return { kind: "value", type, value: isFloat ? floatLiteral(digits) : digits.replace("n", "-") };
  }

  #lookUp(pattern: RegExp, radix: number, table: readonly Term[]): Term | undefined {
    const digits = this.#match(pattern);
    if (digits === undefined) return undefined;
    return table[digits === "" ? 0 : Number.parseInt(digits, radix) + 1] ?? unreadable();
  }

  #substitution(): Term | undefined {
    return this.#lookUp(/S([0-9A-Z]*)_/y, 36, this.#seen);
  }

  #templateParameter(): Term | undefined {
    const term = this.#lookUp(/T(\d*)_/y, 10, this.#templateArgs);
    return term && this.#remember(term);
  }

  #type(): Term {
    const builtin = this.#match(/D[usin]|DF16_|[a-qs-z]/y);
    if (builtin !== undefined) return word(BUILTINS.get(builtin) ?? unreadable());
    const known = this.#substitution() ?? this.#templateParameter();
    if (known) return this.#eat("I") ? this.#remember(this.#instance(known)) : known;
    return this.#remember(this.#newType());
  }

  #newType(): Term {
    const letters = this.#match(/[rVK]+/y);
    if (letters !== undefined) {
      const qualifiers = [...letters].reverse().map((letter) => QUALIFIERS[letter]);
      // A member function's type is remembered only with its qualifiers.
      const type = this.#function() ?? this.#type();
      return over(type, (of) => ({ kind: "qualified", of, qualifiers }));
    }
    if (this.#eat("P")) return over(this.#type(), (of) => ({ kind: "pointer", of }));
    const mark = this.#eat("R")
      ? "&"
      : this.#eat("O")
        ? "&&"
        : this.#eat("M") && ` ${spell(this.#type())}::*`;
    if (mark) return over(this.#type(), (of) => ({ kind: "indirect", of, mark }));
    if (this.#eat("Dp")) {
      const pattern = this.#type();
      return pattern.kind === "pack" ? pattern : unreadable();
    }
    const length = this.#match(/A(\d*)_/y);
    if (length !== undefined)
      return { kind: "array", of: this.#type(), length: length === "" ? undefined : Number(length) };
    if (this.#eat("A")) {
      const bound = Number(spell(this.#expression()));
      return Number.isInteger(bound) && this.#eat("_")
        ? { kind: "array", of: this.#type(), length: bound }
        : unreadable();
    }
    return this.#function() ?? this.#name();
  }

  #function(): Term | undefined {
    const exceptions = this.#match(/(Do|)FY?/y);
    if (exceptions === undefined) return undefined;
    const of = this.#type();
    const parameters = withoutVoid(this.#untilEnd(() => this.#type()));
    return { kind: "function", of, parameters, suffix: exceptions && " noexcept" };
  }
}

function word(text: string): Term {
  return { kind: "word", text };
}

/** The shortest literal for the bits of a `float` or a `double`. */
function floatLiteral(hex: string): string {
  const bits = Buffer.from(hex, "hex");
  if (bits.length !== 4 && bits.length !== 8) unreadable();
  const isSingle = bits.length === 4;
  const value = isSingle ? bits.readFloatBE() : bits.readDoubleBE();
  const shortest = Array.from({ length: isSingle ? 9 : 0 }, (_, digits) =>
    Number(value.toPrecision(digits + 1)),
  ).find((each) => Math.fround(each) === value);
  const text = Object.is(value, -0) ? "-0" : String(shortest ?? value);
  return text + (/^-?\d+$/.test(text) ? ".0" : "") + (isSingle ? "f" : "");
}

/** `T*` for a pack `T` is the pack of pointers. */
function over(term: Term, wrap: (of: Term) => Term): Term {
  return term.kind === "pack" ? { kind: "pack", items: term.items.map(wrap) } : wrap(term);
}

function withoutVoid(terms: Term[]): Term[] {
  return terms.length === 1 && spell(terms[0]) === "void" ? [] : terms;
}

function unreadable(): never {
  throw new Unreadable();
}
