import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { CConstant } from "../model.ts";
import { attempt, run, type Unit } from "./front-end.ts";

/** The full expansion of each object-like macro that the given headers define. */
export function expandMacros(unit: Unit, headers: ReadonlySet<string>): Map<string, string> {
  const names = new Set<string>();
  let file = "";
  for (const line of run("clang", unit, ["-E", "-dD"]).split("\n")) {
    file = /^# \d+ "(.*)"/.exec(line)?.[1] ?? file;
    const name = /^#define ([A-Za-z]\w*) \S/.exec(line)?.[1];
    if (name && headers.has(basename(file))) names.add(name);
  }
  const probes = [...names].map((name) => `@"${name}" ${name}\n`).join("");
  const output = run("clang", unit, ["-E", "-P"], probes);
  return new Map([...output.matchAll(/^@"(\w+)" (.*)$/gm)].map(([, name, text]) => [name, text.trim()]));
}

function printedBy(unit: Unit, statements: readonly string[]): string[] {
  const folder = mkdtempSync(join(tmpdir(), "cuda-node-constants-"));
  try {
    const program = join(folder, "print");
    run(
      "clang",
      unit,
      ["-o", program],
      `#include <stdio.h>\nint main(void) {\n${statements.join("\n")}\n}\n`,
    );
    return execFileSync(program, { encoding: "utf8" }).split("\n");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Those of `names` that the compiler accepts as the value of a static variable. */
function constantNames(unit: Unit, names: readonly string[]): string[] {
  const probes = names.map((name, index) => `static __auto_type probe${index} = (${name});\n`).join("");
  const { stderr } = attempt(
    "clang",
    unit,
    ["-fsyntax-only", "-ferror-limit=0"],
    `#line 1 "probe"\n${probes}`,
  );
  const refused = new Set([...stderr.matchAll(/^probe:(\d+):\d+: error/gm)].map((match) => Number(match[1])));
  return names.filter((_, index) => !refused.has(index + 1));
}

const PRINT = `
#define KIND(x) _Generic((x), char*: 1, const char*: 1, float: 2, double: 2, default: 0)
#define ONLY(kind, x, other) __builtin_choose_expr(KIND(x) == kind, (x), other)
#define PRINT(x) \\
  if (KIND(x) == 1) printf("string %s\\n", ONLY(1, x, "")); \\
  else if (KIND(x) == 2) printf("float %.17g\\n", (double)ONLY(2, x, 0)); \\
  else printf((x) > 0 ? "%s %llu\\n" : "%s %lld\\n", \\
    __builtin_classify_type(x) == 5 ? "pointer" : sizeof(x) == 8 ? "wide" : "integer", (long long)ONLY(0, x, 0));`;

/** Has the compiler work out the value of each macro that has one. */
export function evaluateConstants(
  unit: Unit,
  macros: ReadonlyMap<string, string>,
): Record<string, CConstant> {
  const expressions = [...macros].filter(([, text]) => !/[{;]|__attribute__/.test(text));
  const names = constantNames(
    unit,
    expressions.map(([name]) => name),
  );
  const lines = printedBy(unit, [PRINT, ...names.map((name) => `PRINT(${name})`)]);
  return Object.fromEntries(
    names.map((name, index) => {
      const [, kind, value] = /^(\w+) (.*)$/.exec(lines[index]) as string[];
      const cast = /^\(*\((\w+|void ?\*)\)/.exec(macros.get(name) as string)?.[1];
      return [name, { kind, value, ...(cast && /^\D/.test(cast) && { cast }) } as CConstant];
    }),
  );
}

/** The bytes of each struct that has an initializer macro, such as `NCCL_CONFIG_INITIALIZER`. */
export function evaluateInitializers(
  unit: Unit,
  macros: ReadonlyMap<string, string>,
  typeNames: readonly string[],
): Record<string, string> {
  const letters = (name: string): string => name.replace(/_t$|_INITIALIZER$|_/g, "").toLowerCase();
  const pairs = [...macros.keys()]
    .filter((macro) => macro.endsWith("_INITIALIZER"))
    .flatMap((macro) =>
      typeNames.filter((type) => letters(type) === letters(macro)).map((type) => [type, macro]),
    );
  const statements = pairs.map(
    ([type, macro]) => `{ static ${type} value = ${macro};
      for (size_t i = 0; i < sizeof value; i++) printf("%02x", ((unsigned char*)&value)[i]);
      puts(""); }`,
  );
  const lines = printedBy(unit, statements);
  return Object.fromEntries(pairs.map(([type], index) => [type, lines[index]]));
}
