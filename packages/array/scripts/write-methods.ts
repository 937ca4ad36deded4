// tsx packages/array/scripts/write-methods.ts [--check]
// Writes NDArray's methods from the package's functions, since no mapped type can keep a function generic.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const inPackage = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const OUTPUT = inPackage("src/generated/methods.ts");
/** JavaScript and NumPy both read `x.sort()` as in place, and `x.where` means something else in pandas and PyTorch. */
const NOT_METHODS = ["sort", "where"];

const config = ts.getParsedCommandLineOfConfigFile(
  inPackage("tsconfig.json"),
  {},
  { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} },
);
const program = ts.createProgram(
  ["functions", "members", "types"].map((name) => inPackage(`src/${name}.ts`)),
  config?.options ?? {},
);
const checker = program.getTypeChecker();

function exportsOf(path: string): ts.Symbol[] {
  const module = checker.getSymbolAtLocation(
    program.getSourceFile(inPackage(path)) as ts.SourceFile,
  ) as ts.Symbol;
  return checker.getExportsOfModule(module);
}

const resolved = (symbol: ts.Symbol): ts.Symbol =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

function methodsFor(symbol: ts.Symbol): string[] {
  if (!(resolved(symbol).flags & ts.SymbolFlags.Value) || NOT_METHODS.includes(symbol.name)) return [];
  return checker
    .getTypeOfSymbol(symbol)
    .getCallSignatures()
    .flatMap((signature) => {
      const { typeParameters = [], parameters, type } = signature.declaration as ts.SignatureDeclaration;
      const [first, ...rest] = parameters;
      const given = first?.type?.getText() ?? "";
      const receiver = typeParameters.find(({ name }) => name.text === given)?.constraint?.getText() ?? given;
      if (first?.dotDotDotToken || !/^(NDArray|Operand)(<[^>]*>)?$/.test(receiver)) return [];
      const generics =
        typeParameters.length > 0 ? `<${typeParameters.map((each) => each.getText()).join(", ")}>` : "";
      const comment =
        ts.displayPartsToString(signature.getDocumentationComment(checker)) ||
        ts.displayPartsToString(resolved(symbol).getDocumentationComment(checker));
      const list = [`this: ${given}`, ...rest.map((each) => each.getText())].join(", ");
      return `    /** ${comment} */\n    ${symbol.name}${generics}(${list}): ${type?.getText()};`.replace(
        /\s*\n\s*(?! {4}\w+[<(])/g,
        (gap, at, text) => (text.slice(at - 2, at) === "*/" ? gap : " "),
      );
    });
}

/** A rest parameter costs a list at each call, until V8 has optimised the caller. */
function parametersFor(symbol: ts.Symbol): string[] {
  const lists = checker
    .getTypeOfSymbol(symbol)
    .getCallSignatures()
    .map(({ declaration }) => (declaration as ts.SignatureDeclaration).parameters);
  if (lists.some((list) => list.some((each) => each.dotDotDotToken))) return ["...args"];
  // A function that has no options to check gets one more, which it refuses.
  const hasOptions = lists.some((list) => list.at(-1)?.name.getText() === "options");
  return [..."abcdefgh"].slice(0, Math.max(...lists.map((list) => list.length)) - Number(hasOptions));
}

const declarations: string[] = [];
const table: string[] = [];
for (const module of ["functions", "members"]) {
  for (const symbol of exportsOf(`src/${module}.ts`).sort((a, b) => a.name.localeCompare(b.name, "en"))) {
    const methods = methodsFor(symbol);
    declarations.push(...methods);
    if (methods.length === 0) continue;
    // A function of its own for each, so that V8 sees one callee at each call.
    const names = parametersFor(symbol);
    const parameters = names
      .map((name) => `${name}: unknown${name.startsWith("...") ? "[]" : ""}`)
      .join(", ");
    const call = `(${module}.${symbol.name} as Method)(${["this", ...names].join(", ")})`;
    table.push(`  ${symbol.name}(${parameters}) { return ${call}; },`);
  }
}

const words = new Set(
  declarations
    .join()
    .replace(/\/\*\*.*?\*\//gs, "")
    .match(/\w+/g),
);
const typesIn = (symbols: readonly ts.Symbol[]): string =>
  symbols
    .filter((each) => words.has(each.name) && resolved(each).flags & ts.SymbolFlags.Type)
    .map(({ name }) => name)
    .sort()
    .join(", ");
const core = program
  .getSourceFiles()
  .find(({ fileName }) => fileName.endsWith("core/dist/index.d.ts")) as ts.SourceFile;

const text = `// Written by scripts/write-methods.ts. Run \`npm run generate:methods\` after changing a function that takes an array first.
import type { ${typesIn(checker.getExportsOfModule(checker.getSymbolAtLocation(core) as ts.Symbol))} } from "@cuda-node/core";
import { NDArray } from "../array/ndarray.ts";
import type { ${typesIn(exportsOf("src/functions.ts"))} } from "../functions.ts";
import * as functions from "../functions.ts";
import * as members from "../members.ts";
import type { ${typesIn(exportsOf("src/types.ts"))} } from "../types.ts";

declare module "../array/ndarray.ts" {
  interface ArrayMethods {
${declarations.join("\n")}
  }
}

type Method = (...args: unknown[]) => unknown;

const methods = {
${table.join("\n")}
};

for (const [name, value] of Object.entries(methods))
  Object.defineProperty(NDArray.prototype, name, { value, writable: true, configurable: true });
`;

if (!process.argv.includes("--check")) writeFileSync(OUTPUT, text);
else if (readFileSync(OUTPUT, "utf8") !== text)
  throw new Error("NDArray's methods are out of date. Run `npm run generate:methods`.");
