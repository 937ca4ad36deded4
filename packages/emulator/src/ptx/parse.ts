import { atDeclaration, declare, parseDeclarations, parseParameter } from "./declarations.ts";
import { PtxError } from "./error.ts";
import { parseCount, parseName, parseOperand } from "./operands.ts";
import type { Instruction, Program, Routine, Scope, SourceLine, Variable } from "./syntax.ts";
import { Tokens } from "./tokens.ts";

const LINKAGES = new Set([".visible", ".extern", ".weak", ".common"]);

interface Body {
  readonly instructions: Instruction[];
  readonly variables: Variable[];
  readonly positions: Map<string, SourceLine>;
  labels: number;
  source?: SourceLine;
}

/** Parses a module, or throws a `PtxError`. As in C, the text ends at a zero byte. */
export function parse(text: string): Program {
  const tokens = new Tokens(text.split("\0", 1)[0]);
  tokens.expect(".version");
  if (!/^\d+\.\d+$/.test(tokens.text)) throw tokens.unexpected("a version such as 8.0");
  const [major, minor] = tokens.next().split(".").map(Number);
  tokens.expect(".target");
  if (!/^(sm|compute)_\d+[af]?$/.test(tokens.text)) throw tokens.unexpected("an architecture");
  const target = tokens.next();
  while (tokens.accept(",")) tokens.take("word");
  tokens.expect(".address_size");
  tokens.expect("64");

  const scope: Scope = { names: new Map() };
  const files = new Map<number, string>();
  while (!tokens.at("end")) {
    if (tokens.accept(".file")) parseFile(tokens, files);
    else if (tokens.accept(".section")) skipPast(tokens, "}");
    else if (tokens.accept(".pragma")) skipPast(tokens, ";");
    else if (tokens.accept(".alias")) parseAlias(tokens, scope);
    else parseDefinition(tokens, scope);
  }
  return {
    version: [major, minor],
    target,
    architecture: Number.parseInt(target.split("_")[1], 10),
    scope,
    files,
  };
}

function parseFile(tokens: Tokens, files: Map<number, string>): void {
  const index = parseCount(tokens);
  files.set(index, unquote(tokens.take("string")));
  while (tokens.accept(",")) tokens.take("number");
}

/** The compiler spells each byte outside ASCII in octal. */
function unquote(text: string): string {
  const decode = (run: string) =>
    Buffer.from(
      run
        .split("\\")
        .slice(1)
        .map((byte) => Number.parseInt(byte, 8)),
    ).toString();
  return text.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(["\\])/g, (run, mark) => mark ?? decode(run));
}

function parseAlias(tokens: Tokens, scope: Scope): void {
  const line = tokens.line;
  const [alias, name] = tokens.list(";", () => tokens.take("word"));
  const routine = scope.names.get(name);
  if (routine?.kind !== "routine") throw new PtxError(line, "an alias must name a function");
  declare(scope, alias, routine, line);
}

function skipPast(tokens: Tokens, mark: string): void {
  while (!tokens.is(mark) && !tokens.at("end")) tokens.next();
  tokens.expect(mark);
}

function parseDefinition(tokens: Tokens, scope: Scope): void {
  const external = tokens.is(".extern");
  if (LINKAGES.has(tokens.text)) tokens.next();
  if (tokens.is(".entry") || tokens.is(".func")) {
    const routine = parseRoutine(tokens, scope);
    declare(scope, routine.name, routine, routine.line);
  } else if ([".global", ".const", ".shared"].includes(tokens.text)) {
    parseDeclarations(tokens, scope, external);
  } else {
    throw tokens.unexpected("a kernel, function or variable");
  }
}

function parseRoutine(tokens: Tokens, parent: Scope): Routine {
  const line = tokens.line;
  const isKernel = tokens.next() === ".entry";
  const scope: Scope = { parent, names: new Map() };
  const parameterList = () =>
    tokens.accept("(") ? tokens.list(")", () => parseParameter(tokens, scope)) : [];
  const results = isKernel ? [] : parameterList();
  const name = tokens.take("word", "a name");
  const parameters = parameterList();
  const head = {
    kind: "routine",
    name,
    line,
    isKernel,
    parameters,
    results,
    tuning: parseTuning(tokens),
  } as const;
  if (tokens.accept(";")) return { ...head, variables: [], labels: 0 };
  const body: Body = { instructions: [], variables: [], positions: new Map(), labels: 0 };
  parseBlock(tokens, scope, body);
  return { ...head, variables: body.variables, labels: body.labels, body: body.instructions };
}

function parseTuning(tokens: Tokens): Map<string, number[]> {
  const tuning = new Map<string, number[]>();
  while (tokens.at("directive")) {
    const numbers: number[] = [];
    if (tokens.is(".pragma")) skipPast(tokens, ";");
    else tuning.set(tokens.next().slice(1), numbers);
    while (tokens.at("number")) {
      numbers.push(parseCount(tokens));
      tokens.accept(",");
    }
  }
  return tuning;
}

function parseBlock(tokens: Tokens, parent: Scope, body: Body): void {
  const scope: Scope = { parent, names: new Map() };
  tokens.expect("{");
  while (!tokens.accept("}")) {
    if (tokens.is("{")) tokens.nested(() => parseBlock(tokens, scope, body));
    else if (tokens.accept(".loc")) parseLocation(tokens, body);
    else if (tokens.accept(".pragma")) skipPast(tokens, ";");
    else if (atDeclaration(tokens)) {
      for (const declared of parseDeclarations(tokens, scope)) {
        if (declared.kind === "variable") body.variables.push(declared);
      }
    } else parseStatement(tokens, scope, body);
  }
}

function parseLocation(tokens: Tokens, body: Body): void {
  const position = () => [parseCount(tokens), parseCount(tokens), parseCount(tokens)];
  const here = position();
  const [file, line] = here;
  let outer: SourceLine | undefined;
  while (tokens.accept(",")) {
    if (tokens.accept("function_name")) parseName(tokens);
    else {
      tokens.expect("inlined_at");
      outer = body.positions.get(position().join());
    }
  }
  // Line 0 marks code that the compiler made up, which is best reported with the line before it.
  if (line === 0) return;
  let caller = outer;
  for (let at = outer; at; at = at.caller) if (at.file === file) caller = at.caller;
  body.source = { file, line, caller };
  body.positions.set(here.join(), body.source);
}

function parseStatement(tokens: Tokens, scope: Scope, body: Body): void {
  const line = tokens.line;
  const guard = tokens.accept("@") ? parseName(tokens) : undefined;
  const word = tokens.take("word", "an instruction");
  if (guard || !tokens.accept(":")) {
    let opcode = word;
    while (tokens.at("directive")) opcode += tokens.next();
    const operands = tokens.list(";", () => parseOperand(tokens, word.startsWith("call")));
    body.instructions.push({ opcode, operands, guard, scope, line, source: body.source });
  } else if (tokens.accept(".branchtargets")) {
    declare(scope, word, { kind: "targets", labels: tokens.list(";", () => tokens.take("word")) }, line);
  } else if (tokens.accept(".callprototype") || tokens.accept(".calltargets")) {
    skipPast(tokens, ";");
  } else {
    body.labels++;
    declare(scope, word, { kind: "label", index: body.instructions.length }, line);
  }
}
