// The names that C++ gives a kernel or a variable, and that its symbol does not show.
import type { Definitions } from "./definition-scan.ts";
import { demangle, nameOfSymbol } from "./demangle.ts";
import type { FieldNames } from "./field-scan.ts";
import { bareName, canonical } from "./names.ts";
import { valueExpression } from "./probe.ts";
import { spell, type Term, unpack } from "./term.ts";

/** Names without their inline namespaces, and `extern "C"` names with their namespaces. */
export function scopeAliases(symbols: readonly string[], definitions: Definitions): Record<string, string> {
  const owners = new Map<string, Set<string>>();
  const names = new Map(symbols.map((symbol) => [nameOfSymbol(symbol), symbol]));
  const add = (alias: string, symbol: string): void => {
    if (!names.has(alias)) owners.set(alias, (owners.get(alias) ?? new Set()).add(symbol));
  };
  const withoutInline = (name: string): string =>
    name.replace(/(?:\w+::)+/g, (scopes) => {
      const path = scopes.split("::");
      return path
        .filter((_, at) => !definitions.inlineNamespaces.has(path.slice(0, at + 1).join("::")))
        .join("::");
    });
  for (const symbol of symbols) add(withoutInline(nameOfSymbol(symbol)), symbol);
  for (const { path, isExternC } of [...definitions.kernels, ...definitions.variables]) {
    const bare = path.at(-1) as string;
    if (!isExternC || names.get(bare) !== bare) continue;
    add(path.join("::"), bare);
    add(withoutInline(path.join("::")), bare);
  }
  return Object.fromEntries(
    [...owners].flatMap(([alias, [symbol, other]]) => (other ? [] : [[alias, symbol]])),
  );
}

/** The explicit instantiations that are written with typedefs, constants or default arguments. */
export function unmatchedInstances(symbols: readonly string[], { instances }: Definitions): string[] {
  const written = new Set(instances.map(canonical));
  const names = new Set(symbols.map((symbol) => canonical(nameOfSymbol(symbol))));
  const templates = new Set(
    [...names].filter((name) => name.includes("<") && !written.has(name)).map(bareName),
  );
  return [...written].filter((name) => !names.has(name) && templates.has(bareName(name)));
}

/** For each name that may be an enumerator among the symbols' template arguments, the expression for its value. */
export function enumeratorExpressions(
  symbols: readonly string[],
  fieldNames: () => FieldNames,
): Map<string, string> {
  const enums = new Set(symbols.flatMap((symbol) => enumsIn(demangle(symbol)?.name)));
  const expressions = new Map<string, string>();
  for (const type of enums) {
    const bare = type.replace(/.*::/, "");
    // Those of an unscoped enum are in the scope around it too.
    const scopes = fieldNames().isScopedEnum(bare)
      ? [`${type}::`]
      : [`${type}::`, type.slice(0, -bare.length)];
    for (const enumerator of fieldNames().ownOf(bare)) {
      for (const scope of scopes)
        expressions.set(canonical(scope + enumerator), valueExpression(type, scope + enumerator));
    }
  }
  return expressions;
}

function enumsIn(term: Term | undefined): string[] {
  if (term?.kind === "template") return [term.base, ...unpack(term.args)].flatMap(enumsIn);
  if (term?.kind === "value") return term.type.kind === "name" ? [spell(term.type)] : [];
  return term?.kind === "name" ? enumsIn(term.scope) : [];
}
