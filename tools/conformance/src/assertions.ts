// Statements for a compiler to confirm: the layouts that the bindings use, and the values that they export.
import { type CType, isArray, isRecord, type Model } from "@cuda-node/generator/src/model.ts";
import { expand, macroNames } from "./declarations.ts";
import { compile, type Headers, owns, tryCompile } from "./headers.ts";

/** The conditions that the compiler finds false, or cannot read. */
export function refuted(headers: Headers, conditions: readonly string[], compiler?: string): string[] {
  // Unlike a static assertion, an initializer may compare strings, pointers and floats. It may not divide by zero.
  const lines = conditions.map(
    (condition, index) => `static const int check${index} = 1 / !!(${condition});`,
  );
  const source = ["#include <stddef.h>", '#line 1 "conditions"', ...lines].join("\n");
  const { status, stderr } = tryCompile(
    headers,
    ["-fsyntax-only", "-w", "-ftrack-macro-expansion=0", "-fno-diagnostics-show-caret"],
    source,
    compiler,
  );
  const failed = new Set(
    [...stderr.matchAll(/^conditions:(\d+):\d+: error/gm)].map(([, line]) => Number(line) - 1),
  );
  if (status !== 0 && failed.size === 0) throw new Error(stderr);
  if (failed.size === 0) return [];
  // After a syntax error gcc may keep quiet about the next line.
  const more = refuted(
    headers,
    conditions.filter((_, index) => !failed.has(index)),
    compiler,
  );
  return conditions.filter((condition, index) => failed.has(index) || more.includes(condition));
}

function fieldConditions(owner: string, path: string, start: number, type: CType): string[] {
  if (isArray(type)) {
    const field = `((${owner} *)0)->${path}`;
    return [
      `sizeof ${field} / sizeof ${field}[0] == ${type.length}`,
      ...fieldConditions(owner, `${path}[0]`, start, type.array),
    ];
  }
  if (!isRecord(type)) return [];
  return type.fields.flatMap(({ name, type: inner, offset, bits }) => {
    if (bits) return [];
    const at = [path, name].filter(Boolean).join(".");
    const own = name ? [`offsetof(${owner}, ${at}) == ${start + offset}`] : [];
    if (name && isRecord(inner)) own.push(`sizeof ((${owner} *)0)->${at} == ${inner.size}`);
    return [...own, ...fieldConditions(owner, at, start + offset, inner)];
  });
}

export function layoutConditions({ types }: Model): string[] {
  return Object.entries(types).flatMap(([name, type]) =>
    isRecord(type)
      ? [
          `sizeof(${name}) == ${type.size}`,
          `_Alignof(${name}) == ${type.align}`,
          ...fieldConditions(name, "", 0, type),
        ]
      : [],
  );
}

/** The library's own declarations, after the preprocessor. */
export function ownText(headers: Headers): string {
  const parts = compile(headers, ["-E"]).split(/^# \d+ "(.*)".*$/m);
  return parts.filter((_, index) => index % 2 === 0 && index > 0 && owns(headers, parts[index - 1])).join("");
}

const withoutAttributes = (text: string): string =>
  text.replace(/__attribute__ *\(\((?:[^()]|\([^()]*\))*\)\)/g, "");

/** The names of each struct's fields, those of nested ones among them, by its tag or else its typedef. */
export function declaredFields(text: string): Map<string, string[]> {
  const plain = withoutAttributes(text).replace(/\[[^\]]*\]|: *\d+(?=;)/g, "");
  const records = new Map<string, string[]>();
  for (const { 1: kind, 2: tag, index } of plain.matchAll(/\b(struct|union)\s*(\w*)\s*\{/g)) {
    let end = plain.indexOf("{", index) + 1;
    for (let depth = 1; depth > 0; end++) depth += Number(plain[end] === "{") - Number(plain[end] === "}");
    const isTypedef = /typedef\s*$/.test(plain.slice(Math.max(0, index - 40), index));
    if (!tag && !isTypedef) continue;
    // A pointer to a function leaves only its name.
    const body = plain.slice(index, end).replace(/\(\s*\*\s*(\w+)\)\s*\([^()]*\)/g, " $1");
    const name = tag ? `${kind} ${tag}` : (/\w+/.exec(plain.slice(end, end + 200))?.[0] as string);
    records.set(
      name,
      [...body.matchAll(/(\w+)\s*[,;]/g)].map(([, field]) => field),
    );
  }
  return records;
}

export interface DeclaredEnum {
  /** Its tag and its typedef, of those that it has. */
  readonly names: readonly string[];
  readonly members: readonly string[];
}

export function declaredEnums(text: string): DeclaredEnum[] {
  const enums = withoutAttributes(text).matchAll(/\benum\s+(\w*)\s*\{([^}]*)\}\s*(\w*)/g);
  return [...enums].map(([, tag, body, typedef]) => ({
    names: [typedef, tag].filter(Boolean),
    members: body.split(",").flatMap((member) => /\w+/.exec(member)?.[0] ?? []),
  }));
}

/** The library's macros that stand for a number, a string or a pointer. */
export function constantMacros(headers: Headers, functions: ReadonlySet<string>): string[] {
  const candidates = [...expand(headers, macroNames(headers))]
    .filter(
      ([name, text]) => !name.startsWith("_") && !/[{;]|__attribute__|^$/.test(text) && !functions.has(text),
    )
    .map(([name]) => name);
  const isConstant = (name: string): string => `__builtin_constant_p((${name}))`;
  const others = new Set(refuted(headers, candidates.map(isConstant)));
  return candidates.filter((name) => !others.has(isConstant(name)));
}

export function valueCondition(name: string, value: unknown): string {
  if (typeof value === "string") return `__builtin_strcmp(${name}, ${JSON.stringify(value)}) == 0`;
  if (typeof value === "bigint" && value >= 0n)
    return `(unsigned long long)(${name}) == ${value}ULL && (${name}) >= 0`;
  return `(long double)(${name}) == ${typeof value === "number" && !Number.isInteger(value) ? value : `${value}.0L`}`;
}
