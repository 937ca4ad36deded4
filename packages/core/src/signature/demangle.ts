/** A C++ type or template argument, as an Itanium mangled name gives it. NVRTC uses those on Windows too. */
export type Term =
  | { readonly kind: "word"; readonly text: string }
  | { readonly kind: "name"; readonly scope: Term | undefined; readonly name: string }
  | { readonly kind: "template"; readonly base: Term; readonly args: readonly Term[] }
  | { readonly kind: "qualified"; readonly of: Term; readonly qualifiers: readonly string[] }
  | { readonly kind: "pointer"; readonly of: Term }
  | { readonly kind: "array"; readonly of: Term; readonly length: number }
  | { readonly kind: "function"; readonly of: Term; readonly parameters: readonly Term[] }
  | { readonly kind: "value"; readonly type: Term; readonly value: string }
  | { readonly kind: "pack"; readonly items: readonly Term[] };

export interface Demangled {
  readonly name: Term;
  /** Absent when the parameters use a part of the grammar that is not read here, such as expressions. */
  readonly parameters: readonly Term[] | undefined;
}

/** Reads a function's symbol. `undefined` for a plain C name, or one that it cannot follow. */
export function demangle(symbol: string): Demangled | undefined {
  if (!symbol.startsWith("_Z")) return undefined;
  const reader = new Reader(symbol);
  const name = attempt(() => reader.functionName());
  return name && { name, parameters: attempt(() => reader.parameters(name.kind === "template")) };
}

/** A tool's message with its mangled symbols as C++: `triple(int)` for `_Z6triplei`. */
export function demangleAll(text: string): string {
  return text.replace(/(?<![\w$])_Z\w+/g, (symbol) => {
    const { name, parameters } = demangle(symbol) ?? {};
    return name === undefined ? symbol : spell(name) + (parameters ? `(${spellAll(parameters)})` : "");
  });
}

/** The term as C++ source. */
export function spell(term: Term, declarator = ""): string {
  switch (term.kind) {
    case "word":
      return term.text + declarator;
    case "name": {
      const scope = term.scope && spell(term.scope);
      // What an unnamed namespace holds is reached through the one around it.
      const name = term.name.startsWith("_GLOBAL__N") ? "" : term.name;
      return [scope, name].filter(Boolean).join("::") + declarator;
    }
    case "template":
      return `${spell(term.base)}<${spellAll(term.args)}>${declarator}`;
    case "qualified": {
      const words = term.qualifiers.join(" ");
      return term.of.kind === "pointer"
        ? spell(term.of, ` ${words}${declarator}`)
        : `${words} ${spell(term.of, declarator)}`;
    }
    case "pointer":
      return spell(term.of, `*${declarator}`);
    case "array":
      return spell(term.of, `${grouped(declarator)}[${term.length}]`);
    case "function":
      return spell(term.of, `${grouped(declarator)}(${spellAll(term.parameters)})`);
    case "value":
      if (term.type.kind !== "word") return `(${spell(term.type)})${term.value}`;
      return term.type.text === "bool" ? String(term.value !== "0") : term.value;
    case "pack":
      return spellAll(term.items);
  }
}

export function spellAll(terms: readonly Term[]): string {
  return unpack(terms)
    .map((term) => spell(term))
    .join(", ");
}

export function unpack(terms: readonly Term[]): Term[] {
  return terms.flatMap((term) => (term.kind === "pack" ? unpack(term.items) : [term]));
}

function grouped(declarator: string): string {
  return declarator.includes("*") && declarator[0] !== "(" ? `(${declarator})` : declarator;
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
    Du: "char8_t",
    Ds: "char16_t",
    Di: "char32_t",
    Dn: "decltype(nullptr)",
  }),
);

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

  functionName(): Term {
    const name = this.#name();
    if (name.kind === "template") this.#templateArgs = name.args;
    return name;
  }

  parameters(hasReturnType: boolean): Term[] {
    if (hasReturnType) this.#type();
    const terms: Term[] = [];
    do terms.push(this.#type());
    while (this.#at < this.#text.length);
    return withoutVoid(unpack(terms));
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
  #name(): Term {
    const nested = this.#eat("N");
    let term = this.#eat("St") ? STD : (this.#substitution() ?? this.#templateParameter());
    let isNew = false;
    for (;;) {
      const isTemplate = term !== undefined && this.#text[this.#at] === "I";
      if (nested ? this.#eat("E") : term !== undefined && term !== STD && !isTemplate) break;
      if (term && isNew) this.#remember(term);
      term =
        term && this.#eat("I") ? this.#instance(term) : { kind: "name", scope: term, name: this.#word() };
      isNew = true;
      if (isTemplate && !nested) break;
    }
    return term ?? unreadable();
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
      const parameter = this.#lookUp(/T(\d*)_/y, 10, this.#templateArgs);
      return parameter && this.#eat("E") ? parameter : unreadable();
    }
    if (!this.#eat("L")) return this.#type();
    const type = this.#type();
    return { kind: "value", type, value: (this.#match(/(n?\d+)E/y) ?? unreadable()).replace("n", "-") };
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
    const builtin = this.#match(/D[usin]|[a-qs-z]/y);
    if (builtin !== undefined) return { kind: "word", text: BUILTINS.get(builtin) ?? unreadable() };
    const known = this.#substitution() ?? this.#templateParameter();
    if (known) return this.#eat("I") ? this.#remember(this.#instance(known)) : known;
    return this.#remember(this.#newType());
  }

  #newType(): Term {
    const letters = this.#match(/[rVK]+/y);
    if (letters !== undefined) {
      const qualifiers = [...letters].reverse().map((letter) => QUALIFIERS[letter]);
      return over(this.#type(), (of) => ({ kind: "qualified", of, qualifiers }));
    }
    if (this.#eat("P")) return over(this.#type(), (of) => ({ kind: "pointer", of }));
    if (this.#eat("Dp")) {
      const pattern = this.#type();
      return pattern.kind === "pack" ? pattern : unreadable();
    }
    const length = this.#match(/A(\d+)_/y);
    if (length !== undefined) return { kind: "array", of: this.#type(), length: Number(length) };
    if (this.#match(/FY?/y) === undefined) return this.#name();
    const of = this.#type();
    return { kind: "function", of, parameters: withoutVoid(this.#untilEnd(() => this.#type())) };
  }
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
