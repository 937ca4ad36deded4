// The exported functions, their promise forms and the table that tells the marshalling layer about them.
import { createHash } from "node:crypto";
import { baseName } from "../model.ts";
import type { PlannedArgument, PlannedFunction } from "../plan/functions.ts";
import type { LibraryPlan } from "../plan/index.ts";
import { bodyOf } from "./bodies.ts";
import {
  exportedName,
  head,
  inputList,
  inputsOf,
  outputsOf,
  parameterName,
  releasedSlot,
  resultType,
  signatureOf,
} from "./signatures.ts";

const versionText = (version: number): string => `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;

function comment(plan: LibraryPlan, { cName, declared }: PlannedFunction): string {
  const symbol = declared.symbol ? ` (\`${declared.symbol}\`)` : "";
  const since = declared.since ? `, since CUDA ${versionText(declared.since)}` : "";
  const lines = [`\`${cName}\`${symbol}${since}.`, `@see ${plan.types.annotations.page(declared.group)}`];
  if (declared.deprecated) lines.push("@deprecated");
  if (plan.types.annotations.hot !== undefined) return `/** ${lines.join(" ")} */`;
  return `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */`;
}

export function emitFunction(plan: LibraryPlan, fn: PlannedFunction): string {
  if (!fn.hot) {
    const call = `library.routine("${fn.name}").run(${inputList(fn)})`;
    const statement = resultType(fn) === "void" ? call : `return ${call} as never`;
    return `${comment(plan, fn)}\nexport function ${signatureOf(fn)} { ${statement}; }`;
  }
  const lines = [`const routine = ($${fn.name} ??= library.routine("${fn.name}"));`, ...bodyOf(plan, fn)];
  return [
    `let $${fn.name}: $.Routine | undefined;`,
    comment(plan, fn),
    `export function ${signatureOf(fn)} {\n${lines.map((line) => `  ${line}\n`).join("")}}`,
  ].join("\n");
}

export function emitPromise(plan: LibraryPlan, fn: PlannedFunction): string {
  const lines = [
    `return (await library.routine("${fn.name}").start(${inputList(fn)})) as ${resultType(fn)};`,
  ];
  if (fn.name === "streamSynchronize") {
    const stream = parameterName(inputsOf(fn)[0]);
    const create = plan.functions.some(({ name }) => name === "eventCreateWithFlags")
      ? "eventCreateWithFlags"
      : "eventCreate";
    const steps = `${create}, (event) => eventRecord(event, ${stream}), promises.eventSynchronize, eventDestroy`;
    lines.unshift(`if ($.isPerThread(${stream}, library.perThread)) return $.waitThroughEvent(${steps});`);
  }
  const method = `async ${head(fn)}: Promise<${resultType(fn)}> {\n${lines.map((line) => `  ${line}\n`).join("")}},`;
  return `${comment(plan, fn)}\n${method}`.replace(/^/gm, "  ");
}

/** Gives `code` a name among the `shared` definitions. The name is a digest, so a new function changes no other. */
function share(shared: Map<string, string>, code: string): string {
  const name = `shared_${createHash("sha256").update(code).digest("hex").slice(0, 7)}`;
  if ((shared.get(name) ?? code) !== code) throw new Error(`Two definitions would be called ${name}.`);
  shared.set(name, code);
  return name;
}

function argumentTuple(argument: PlannedArgument): string {
  const { slot, codec, input, from, output, outputName } = argument;
  const inputName = input !== undefined || from ? `"${parameterName(argument)}"` : "null";
  return `[${slot}, ${codec}, ${inputName}${output === undefined ? "" : `, "${outputName}"`}]`;
}

/** The families of a maths library differ in little but their names, so their plans are mostly `shared`. */
export function emitPlan(plan: LibraryPlan, fn: PlannedFunction, shared: Map<string, string>): string {
  const { cName, declared } = fn;
  const symbol = declared.symbol ?? cName;
  const older = plan.types.annotations.olderSymbol?.(symbol, plan.major);
  const symbols = declared.since
    ? [...new Set([baseName(symbol), symbol])]
    : [symbol, ...(older ? [older] : [])];
  const explaining = (kinds: string[]): string[] | undefined => {
    const names = fn.arguments
      .filter(({ explains }) => kinds.includes(explains ?? ""))
      .map(({ outputName }) => outputName);
    return names.length > 0 ? names : undefined;
  };
  const until = fn.arguments.find((argument) => argument.until)?.until;
  const data = {
    c: cName,
    shape: fn.shape,
    symbols: symbols.join() === cName ? undefined : symbols,
    perThreadSymbol: declared.since ? undefined : declared.perThreadSymbol,
    since: declared.since,
    perThreadSince: declared.perThreadSince,
    borrows: fn.borrows || undefined,
    recursive: fn.recursive || undefined,
    oneThread: fn.oneThread || undefined,
    status: fn.status,
    notReady: fn.notReady,
    explains: explaining(["only", "also"]),
    onlyOnFailure: explaining(["only"]),
    keptUntil: until && [exportedName(until), outputsOf(fn)[0]?.slot ?? 0],
    releases: releasedSlot(plan, fn),
  };
  const fields = Object.entries(data).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  if (!fn.hot) {
    const short = fn.arguments.map((argument) =>
      argument.codec.length > 40 ? { ...argument, codec: `${share(shared, argument.codec)}()` } : argument,
    );
    fields.push(`arguments: ${share(shared, `[${short.map(argumentTuple).join(", ")}]`)}`);
  } else if (fn.blocking || bodyOf(plan, fn).some((line) => line.includes("routine.run("))) {
    fields.push(`arguments: () => [${fn.arguments.map(argumentTuple).join(", ")}]`);
  }
  return `    ${fn.name}: { ${fields.join(", ")} },`;
}
