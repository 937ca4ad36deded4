// Finds a kernel or a variable by its C++ name, which can be written in many ways.
import { tokensOf } from "./source-scan.ts";

/** What compiled code knows of names besides those in its symbols. */
export interface Aliases {
  /** The symbol of each `instantiate` expression, and of other names that only the source tells. */
  readonly symbols: Readonly<Record<string, string>>;
  /** The values of enumerators, where template arguments have them: `"(Mode)1"` for `"Mode::fast"`. */
  readonly enumerators?: Readonly<Record<string, string>>;
}

export class NameTable {
  /** Symbols, by the canonical form of each of their names. */
  readonly #symbols = new Map<string, Set<string>>();
  readonly #enumerators: Map<string, string>;
  readonly #takesBareNames: boolean;

  /** `takesBareNames` lets a name leave out its outer namespaces. */
  constructor(
    names: Iterable<readonly [name: string, symbol: string]>,
    aliases: Aliases,
    takesBareNames: boolean,
  ) {
    const own = [...names];
    const symbols = new Set(own.map(([, symbol]) => symbol));
    this.#enumerators = new Map(Object.entries(aliases.enumerators ?? {}));
    this.#takesBareNames = takesBareNames;
    for (const [name, symbol] of [...own, ...Object.entries(aliases.symbols)]) {
      const key = canonical(name);
      if (symbols.has(symbol)) this.#symbols.set(key, (this.#symbols.get(key) ?? new Set()).add(symbol));
    }
  }

  /** The symbols that a name may mean. */
  find(name: string): string[] {
    const written = canonical(name);
    const valued = written.replace(/(?<=[<,])[\w:]+(?=[>,])/g, (word) => this.#enumerators.get(word) ?? word);
    const exact = this.#symbols.get(written) ?? this.#symbols.get(valued);
    if (exact) return [...exact];
    // A symbol does not tell which of its namespaces are inline, and those may be left out.
    const start = this.#takesBareNames && !/^[\s&]*::/.test(name) ? "(?:\\w+::)*" : "";
    const scopes = valued.replace(/[^\w:]/g, "\\$&").replaceAll("::", "::(?:\\w+::)*");
    const pattern = new RegExp(`^${start}${scopes}${this.#takesBareNames ? "(?:<[^]*>)?" : ""}$`);
    return [
      ...new Set([...this.#symbols].flatMap(([key, symbols]) => (pattern.test(key) ? [...symbols] : []))),
    ];
  }
}

/** A name without its namespaces and template arguments. */
export function bareName(name: string): string {
  return name.replace(/<.*/, "").replace(/.*::/, "");
}

const BASIC_WORDS = /\b(?:(?:const|volatile|signed|unsigned|short|long|int|char|double|__int128)\b ?)+/g;
const QUALIFIER_AFTER_NAME = /(?<=[<,(])([\w:]+) (const volatile|const|volatile)\b/g;

/** One spelling for all that differ only in spaces, the order of a type's words, or the form of a number. */
export function canonical(name: string): string {
  return tokensOf(name.replace(/\(anonymous namespace\)::|<unnamed>::/g, ""))
    .filter((token) => !/^(struct|class|enum|union|typename)$/.test(token))
    .map(canonicalNumber)
    .join(" ")
    .replace(/ (?!\w)|(?<!\w) /g, "")
    .replace(/^&|(?<=^&?|[<,(&])::|(?<=\w)\([^()]*\)(?=::)/g, "")
    .replace(
      BASIC_WORDS,
      (words) => canonicalWords(words.trim().split(" ")) + (words.endsWith(" ") ? " " : ""),
    )
    .replace(QUALIFIER_AFTER_NAME, "$2 $1")
    .replace(/(?<=[<,])\((?:unsigned |signed )?(?:char|short|int|long|long long)\)(?=[-\d])/g, "");
}

function canonicalNumber(token: string): string {
  if (/^'[^\\]'$/.test(token)) return String(token.codePointAt(1));
  const digits = /^(0x[\da-f]+|0b[01]+|[1-9]\d*|0)[ul]*$/i.exec(token)?.[1];
  return digits === undefined ? token : String(BigInt(digits));
}

const WORD_ORDER = ["const", "volatile", "signed", "unsigned", "short", "long"];

/** `unsigned long` for `long unsigned int`. */
function canonicalWords(words: readonly string[]): string {
  const modifiers = WORD_ORDER.flatMap((modifier) => words.filter((word) => word === modifier));
  const base = words.find((word) => !WORD_ORDER.includes(word) && word !== "int");
  const isInt =
    words.some((word) => /^(int|signed|unsigned)$/.test(word)) &&
    !words.some((word) => /^(short|long)$/.test(word));
  return [...modifiers.filter((word) => word !== "signed" || base === "char"), base ?? (isInt ? "int" : [])]
    .flat()
    .join(" ");
}
