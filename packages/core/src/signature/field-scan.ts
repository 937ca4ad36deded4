// Guesses which words may name the fields of which struct. The compiler confirms each guess, so a word too
// many costs only time: about 0.15 ms, and 0.03 ms for each struct that it is tried on.
import { addTo } from "../platform/groups.ts";
import { CLASS_KEY, isIdentifier, type Scanned, statementsOf } from "./source-scan.ts";

/** The body of a struct, an enum or a macro, or an alias. */
interface Entry {
  readonly fields: Set<string>;
  /** Words that may bring it more fields: its bases, or what it is an alias of. */
  readonly bases: Set<string>;
  readonly macros: Set<string>;
  /** Words that may name its fields' types. */
  readonly uses: Set<string>;
}

export class FieldNames {
  /** Up to this many are tried on every struct of a kernel at once. The longer the parse, the dearer a second run. */
  readonly cheapCount: number;
  readonly #entries = new Map<string, Entry[]>();
  /** What is declared outside any struct that can be seen, as between two macros or in a file of fields. */
  readonly #loose = newEntry();
  readonly #all = new Set<string>();
  readonly #scopedEnums = new Set<string>();
  readonly #macros: Scanned["macros"];

  constructor({ files, macros }: Scanned) {
    this.#macros = macros;
    this.cheapCount = Math.max(256, files.reduce((sum, tokens) => sum + tokens.length, 0) / 100);
    for (const tokens of files) this.#read(tokens, this.#loose);
    for (const [name, bodies] of macros) {
      const entry = this.#enter([name], newEntry());
      // A macro may hold a struct, or only some of its fields.
      for (const body of bodies) this.#read(body, entry);
    }
  }

  /** The names that are most likely to be needed for a declaration with these words, as far as they are cheap. */
  near(words: Iterable<string>): ReadonlySet<string> {
    if (this.#all.size <= this.cheapCount) return this.#all;
    const names = new Set<string>();
    for (const { fields } of this.#reach([...this.#named(words), this.#loose], true)) {
      if (names.size + fields.size > this.cheapCount) break;
      for (const name of fields) names.add(name);
    }
    return names;
  }

  /** Every name that the type spelt with these words may have, given whether the likely ones fill it. */
  of(words: readonly string[], isFilled = true): ReadonlySet<string> {
    const own = this.#named(words);
    if (!isFilled && own.some(({ bases }) => bases.size > 0)) return this.#all;
    const entries = this.#reach(isFilled && own.length > 0 ? own : [...own, this.#loose], false);
    return new Set([...entries].flatMap(({ fields }) => [...fields]));
  }

  /** The names in the bodies of this name, such as an enum's. */
  ownOf(word: string): string[] {
    return this.#named([word]).flatMap(({ fields }) => [...fields]);
  }

  isScopedEnum(word: string): boolean {
    return this.#scopedEnums.has(word);
  }

  #named(words: Iterable<string>): Entry[] {
    return [...words].flatMap((word) => this.#entries.get(word) ?? []);
  }

  /** The nearest come first. */
  *#reach(start: readonly Entry[], followsFields: boolean): Generator<Entry> {
    const entries = new Set(start);
    const followed = new Set<string>();
    for (const entry of entries) {
      yield entry;
      const uses = followsFields && entry !== this.#loose ? entry.uses : [];
      for (const word of [...entry.bases, ...entry.macros, ...uses]) {
        if (!followed.has(word)) for (const next of this.#entries.get(word) ?? []) entries.add(next);
        followed.add(word);
      }
    }
  }

  #enter(names: readonly string[], entry: Entry): Entry {
    for (const name of names) addTo(this.#entries, name, entry);
    return entry;
  }

  #read(tokens: readonly string[], outer: Entry): void {
    // A function's body has no entry.
    const open: { readonly entry: Entry | undefined; readonly isTypedef: boolean }[] = [];
    let typedef: Entry | undefined;
    for (const [statement, end] of statementsOf(tokens)) {
      const around = open.length === 0 ? outer : open.at(-1)?.entry;
      const isAlias = statement.includes("typedef") || statement.includes("using");
      if (typedef) this.#enter(statement.filter(isIdentifier), typedef);
      else if (isAlias && end !== "{") this.#addAlias(statement);
      else if (around && !(around === this.#loose && NOT_A_FIELD.test(statement[0])))
        this.#addFields(around, statement);
      typedef = undefined;
      if (end === "{") {
        const isScope = statement.includes("namespace") || statement.at(-1) === '"C"';
        const entry = isScope ? around : this.#bodyOpenedBy(statement, around, outer);
        open.push({ entry, isTypedef: statement.includes("typedef") });
      } else if (end === "}") {
        const closed = open.pop();
        typedef = closed?.isTypedef ? closed.entry : undefined;
      }
    }
  }

  #bodyOpenedBy(head: readonly string[], around: Entry | undefined, outer: Entry): Entry | undefined {
    // In a template's parameters or a function's, these words open nothing.
    const at = head.findIndex(
      (token, at) => CLASS_KEY.test(token) && !/^[<,(]$/.test(head[at - 1]) && !/^[>,=.]$/.test(head[at + 2]),
    );
    if (at < 0) return undefined;
    const colon = head.includes(":", at) ? head.indexOf(":", at) : head.length;
    const names = head.slice(at, colon).filter((token) => isIdentifier(token) && !token.startsWith("__a"));
    if (head[at] === "enum" && /^(class|struct)$/.test(head[at + 1])) this.#scopedEnums.add(names[0]);
    const isNameSure = names.some((name) => !this.#macros.has(name)) || head.includes("typedef");
    // Its fields count as those of the struct or macro around it.
    if (outer !== this.#loose || !isNameSure) {
      const entry = this.#enter(names, around ?? outer);
      for (const word of head.slice(colon).filter(isIdentifier)) entry.bases.add(word);
      return entry;
    }
    return this.#enter(names, newEntry(head.slice(colon).filter(isIdentifier)));
  }

  #addAlias(statement: readonly string[]): void {
    const words = statement.filter(isIdentifier);
    const name = statement.includes("using") ? statement[statement.indexOf("using") + 1] : words.at(-1);
    if (isIdentifier(name)) this.#enter([name], newEntry(words.filter((word) => word !== name)));
  }

  #addFields(entry: Entry, statement: readonly string[]): void {
    const isMacro = (token: string | undefined): boolean =>
      token !== undefined && (this.#macros.has(token) || /^(__a|alignas$|[A-Z][A-Z\d_]+$)/.test(token));
    // For each open parenthesis, whether a field can be named inside it.
    const open: boolean[] = [];
    let declaresField = false;
    for (const [at, token] of statement.entries()) {
      const next = statement[at + 1] ?? ";";
      if (token === "(")
        open.push(open.at(-1) !== false && (isMacro(statement[at - 1]) || next === "*" || next === "&"));
      else if (token === ")") open.pop();
      if (open.at(-1) === false || !isIdentifier(token)) continue;
      if (this.#macros.has(token)) entry.macros.add(token);
      else if ((";,=[:)#".includes(next) || isMacro(next)) && !CLASS_KEY.test(statement[at - 1])) {
        entry.fields.add(token);
        this.#all.add(token);
        declaresField = true;
      }
    }
    if (declaresField) for (const token of statement) if (isIdentifier(token)) entry.uses.add(token);
  }
}

const NOT_A_FIELD =
  /^(template|static|constexpr|extern|inline|namespace|enum|__device__|__constant__|__global__)$/;

function newEntry(bases: readonly string[] = []): Entry {
  return { fields: new Set(), bases: new Set(bases), macros: new Set(), uses: new Set() };
}
