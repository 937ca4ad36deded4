/** A C++ type, name or template argument. */
export type Term =
  | { readonly kind: "word"; readonly text: string }
  | { readonly kind: "name"; readonly scope: Term | undefined; readonly name: string }
  | { readonly kind: "template"; readonly base: Term; readonly args: readonly Term[] }
  | { readonly kind: "qualified"; readonly of: Term; readonly qualifiers: readonly string[] }
  | { readonly kind: "pointer"; readonly of: Term }
  // A reference or a pointer to a member, whose mark is `&`, `&&` or ` Class::*`.
  | { readonly kind: "indirect"; readonly of: Term; readonly mark: string }
  | { readonly kind: "array"; readonly of: Term; readonly length: number | undefined }
  | {
      readonly kind: "function";
      readonly of: Term;
      readonly parameters: readonly Term[];
      readonly suffix: string;
    }
  | { readonly kind: "value"; readonly type: Term; readonly value: string }
  | { readonly kind: "pack"; readonly items: readonly Term[] };

/** The term as C++ source. */
export function spell(term: Term, declarator = ""): string {
  switch (term.kind) {
    case "word":
      return term.text + declarator;
    case "name":
      // What an unnamed namespace holds is reached through the one around it.
      return [term.scope && spell(term.scope), term.name].filter(Boolean).join("::") + declarator;
    case "template":
      return `${spell(term.base)}<${spellAll(term.args)}>${declarator}`;
    case "qualified": {
      const words = term.qualifiers.join(" ");
      if (term.of.kind === "function") return `${spell(term.of, declarator)} ${words}`;
      return term.of.kind === "pointer" || term.of.kind === "indirect"
        ? spell(term.of, ` ${words}${declarator}`)
        : `${words} ${spell(term.of, declarator)}`;
    }
    case "pointer":
      return spell(term.of, `*${declarator}`);
    case "indirect":
      return spell(term.of, term.mark + declarator);
    case "array":
      return spell(term.of, `${grouped(declarator)}[${term.length ?? ""}]`);
    case "function":
      return spell(term.of, `${grouped(declarator)}(${spellAll(term.parameters)})${term.suffix}`);
    case "value":
      return spellValue(term.type, term.value);
    case "pack":
      return spellAll(term.items);
  }
}

function spellValue(type: Term, value: string): string {
  if (type.kind !== "word") return `(${spell(type)})${value}`;
  if (type.text === "bool") return String(value !== "0");
  return type.text === "decltype(nullptr)" ? "nullptr" : value;
}

/** A kernel takes a reference as it would a pointer. */
export function isAddress(term: Term): term is Extract<Term, { kind: "pointer" | "indirect" }> {
  return term.kind === "pointer" || (term.kind === "indirect" && term.mark[0] === "&");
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
  return /^[^([]*[*&]/.test(declarator) ? `(${declarator.trimStart()})` : declarator;
}
