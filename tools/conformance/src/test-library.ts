// The stand-in that plays every case.
import type { PlannedFunction } from "@cuda-node/generator/src/plan/functions.ts";
import type { LibraryPlan } from "@cuda-node/generator/src/plan/index.ts";
import type { Case } from "./cases.ts";
import { expand, type Prototype, prototypes } from "./declarations.ts";
import type { Headers } from "./headers.ts";
import { buildStandIn, DRIVER_BASICS, type StandIn } from "./stand-in.ts";

/** The statement that makes a function fail with `status`. */
function failure({ status, declared }: PlannedFunction): string {
  if (status === "none" || declared.returns === "void") return "";
  const result = status === "count" ? "-status" : "(__typeof__(returned)){status}";
  return `int status = setting("STAND_IN_STATUS", 0); if (status) return ${result};`;
}

function branch({ id, fn, script }: Case): string {
  const statements = [...Object.values(script.code).flat(), failure(fn)];
  return `case ${id}: {\nnote("called %s", on_main_thread() ? "here" : "elsewhere");\n${statements.join("\n")}\nbreak; }`;
}

/** The types are gcc's reading of the header, and the compiler compares the definition with it again. */
function definition(
  { symbol, returns, parameters }: Prototype,
  fn: PlannedFunction,
  branches: readonly string[],
): string {
  const names = fn.declared.parameters.map(({ name }) => name);
  const otherwise = DRIVER_BASICS.includes(symbol)
    ? `default: { int default_${symbol}(); return default_${symbol}(${names}); }`
    : "";
  return [
    `${returns} ${symbol}(${parameters.map((type, index) => `__typeof__(${type}) ${names[index]}`).join(", ") || "void"}) {`,
    returns === "void" ? "" : `${returns} returned = {0};`,
    'switch (setting("STAND_IN_CASE", 0)) {',
    ...branches,
    otherwise,
    returns === "void" ? "}}" : "}\nreturn returned;\n}",
  ].join("\n");
}

export function buildTestLibrary(
  headers: Headers,
  { functions }: LibraryPlan,
  cases: readonly Case[],
): StandIn {
  const declared = prototypes(headers);
  const symbols = expand(
    headers,
    functions.map(({ cName }) => cName),
  );
  const bodies = new Map(functions.map((fn) => [symbols.get(fn.cName), { fn, branches: [] as string[] }]));
  for (const played of cases) {
    bodies.get(symbols.get(played.fn.cName))?.branches.push(branch(played));
    if (!played.sizeQuery) continue;
    const query = bodies.get(symbols.get(headers.library.prefix + played.sizeQuery.from));
    const size = query?.fn.arguments.find(({ output }) => output !== undefined);
    query?.branches.push(`case ${played.id}: *${size?.name} = ${played.sizeQuery.size}; break;`);
  }
  const definitions = [...bodies].map(([symbol, { fn, branches }]) => {
    const prototype = declared.get(symbol as string);
    if (!prototype) throw new Error(`The headers do not declare ${fn.cName}.`);
    return definition(prototype, fn, branches);
  });
  return buildStandIn(headers.major, headers.library.name, ['#include "probe.h"', ...definitions].join("\n"));
}
