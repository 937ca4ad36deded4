// The exported functions, their promise forms and the table that tells the marshalling layer about them.
import { baseName } from "../model.ts";
import type { PlannedArgument, PlannedFunction } from "../plan/functions.ts";
import type { LibraryPlan } from "../plan/index.ts";
import { functionName, identifier } from "../plan/names.ts";

/** How far above its slot a direct call's output lies, as in the marshalling layer's frame. */
const DIRECT_OUTPUTS = 256;
const DIRECT_INPUT = /^\$\.(i32|u32|i64|u64|size|address|f32|f64)$/;
const DIRECT_OUTPUT = /^\$\.output\((\$\.(?:i32|u32|i64|u64|size|address|f32|f64))\)$/;
const ATTRIBUTE = /^\$\.tagged\(\$\.sibling\((-?\d+), [$.\w]+\), \$\.output\(\$\.attribute\((\w+\(\))\)\)\)$/;
const PACKED = "$.kernelArguments(true)";

const bySlot = (fn: PlannedFunction): PlannedArgument[] => fn.arguments.toSorted((a, b) => a.slot - b.slot);
const inputsOf = (fn: PlannedFunction): PlannedArgument[] =>
  bySlot(fn).filter(({ input }) => input !== undefined);
const outputsOf = (fn: PlannedFunction): PlannedArgument[] =>
  bySlot(fn).filter(({ output, explains }) => output !== undefined && explains !== "only");
const parameterName = ({ name, codec }: PlannedArgument): string =>
  codec.startsWith("$.kernelArguments") ? "args" : identifier(name);

/** The name that a function has here, from its C name without the prefix. */
const exportedName = (stem: string): string => functionName(stem, "");

function resultType(fn: PlannedFunction): string {
  const outputs = outputsOf(fn);
  if (outputs.length === 0) return fn.notReady === undefined ? "void" : "boolean";
  if (outputs.length === 1) return outputs[0].output as string;
  return `{ ${outputs.map(({ outputName, output }) => `${outputName}: ${output}`).join("; ")} }`;
}

function head(fn: PlannedFunction): string {
  const generics = fn.arguments.flatMap(({ generic }) => generic ?? []);
  const parameters = inputsOf(fn).map((argument) => `${parameterName(argument)}: ${argument.input}`);
  return `${fn.name}${generics.length > 0 ? `<${generics.join(", ")}>` : ""}(${parameters.join(", ")})`;
}

export const signatureOf = (fn: PlannedFunction): string => `${head(fn)}: ${resultType(fn)}`;

function releasedSlot(plan: LibraryPlan, fn: PlannedFunction): number | undefined {
  return plan.releasing.has(fn.name) ? fn.declared.parameters.length - 1 : undefined;
}

/** Whether the function can fill the frame itself: nothing in it needs scratch memory or runs the caller's code. */
function isDirect(plan: LibraryPlan, fn: PlannedFunction): boolean {
  const packs = fn.arguments.some(({ codec }) => codec === PACKED);
  const simple = ({ name, codec, input, output, explains }: PlannedArgument): boolean => {
    if (packs && (codec === PACKED || name === "extra")) return true;
    if (input !== undefined) return output === undefined && DIRECT_INPUT.test(codec);
    return output !== undefined && !explains && (DIRECT_OUTPUT.test(codec) || ATTRIBUTE.test(codec));
  };
  return !fn.status && releasedSlot(plan, fn) === undefined && fn.arguments.every(simple);
}

function inputList(fn: PlannedFunction): string {
  const all = inputsOf(fn).map(parameterName).join(", ");
  const given = fn.arguments.filter(({ input, from }) => input !== undefined || from);
  return `[${given.map((argument) => (argument.from ? `${exportedName(argument.from)}(${all})` : parameterName(argument))).join(", ")}]`;
}

/** The lines that send a direct function's less usual inputs through its plan. */
function guards(fn: PlannedFunction): string[] {
  const planned = `return routine.run(${inputList(fn)}) as ${resultType(fn)};`;
  return fn.arguments.flatMap(({ codec, slot }) => {
    if (codec === PACKED) return `if (!ArrayBuffer.isView(args)) ${planned}`;
    const [, distance, table] = ATTRIBUTE.exec(codec) ?? [];
    if (!table) return [];
    const tag = parameterName(bySlot(fn)[slot + Number(distance) / 8]);
    return [`const scalar = $.scalarAttribute(${table}, ${tag});`, `if (!scalar) ${planned}`];
  });
}

function directBody(fn: PlannedFunction): string[] {
  const label = (argument: PlannedArgument): string => `"${fn.name}: ${parameterName(argument)}"`;
  const packed = fn.arguments.find(({ codec }) => codec === PACKED);
  const lines = guards(fn);
  if (packed) lines.push(`$.putPacked(${8 * packed.slot}, args, ${label(packed)});`);
  for (const argument of bySlot(fn)) {
    const { codec, input, output, slot } = argument;
    if (output !== undefined) lines.push(`$.putOutput(${8 * slot});`);
    else if (input !== undefined && argument !== packed) {
      lines.push(`${codec}.write(${8 * slot}, ${parameterName(argument)}, ${label(argument)});`);
    }
  }
  lines.push("const status = routine.call();", "if (status !== 0) routine.check(status);");
  const outputs = outputsOf(fn);
  const read = ({ codec, slot, output }: PlannedArgument): string =>
    `${DIRECT_OUTPUT.exec(codec)?.[1] ?? "scalar"}.read(${DIRECT_OUTPUTS + 8 * slot}) as ${output}`;
  if (outputs.length === 1) lines.push(`return ${read(outputs[0])};`);
  else if (outputs.length > 1)
    lines.push(`return { ${outputs.map((o) => `${o.outputName}: ${read(o)}`).join(", ")} };`);
  else if (fn.notReady !== undefined) lines.push("return status === 0;");
  return lines;
}

const versionText = (version: number): string => `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;

function comment(plan: LibraryPlan, { cName, declared }: PlannedFunction): string {
  const symbol = declared.symbol ? ` (\`${declared.symbol}\`)` : "";
  const since = declared.since ? `, since CUDA ${versionText(declared.since)}` : "";
  const lines = [`\`${cName}\`${symbol}${since}.`, `@see ${plan.types.annotations.page(declared.group)}`];
  if (declared.deprecated) lines.push("@deprecated");
  return `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */`;
}

export function emitFunction(plan: LibraryPlan, fn: PlannedFunction): string {
  const body = isDirect(plan, fn)
    ? directBody(fn)
    : [`return routine.run(${inputList(fn)}) as ${resultType(fn)};`];
  const lines = [`const routine = ($${fn.name} ??= library.routine("${fn.name}"));`, ...body];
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

function argumentTuple(argument: PlannedArgument): string {
  const { slot, codec, input, from, output, outputName } = argument;
  const inputName = input !== undefined || from ? `"${parameterName(argument)}"` : "null";
  return `[${slot}, ${codec}, ${inputName}${output === undefined ? "" : `, "${outputName}"`}]`;
}

export function emitPlan(plan: LibraryPlan, fn: PlannedFunction): string {
  const { cName, declared } = fn;
  const symbol = declared.symbol ?? cName;
  const older = plan.types.annotations.olderSymbol?.(symbol, plan.major);
  const symbols = declared.since ? [baseName(symbol)] : [symbol, ...(older ? [older] : [])];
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
    status: fn.status,
    notReady: fn.notReady,
    explains: explaining(["only", "also"]),
    onlyOnFailure: explaining(["only"]),
    keptUntil: until && [exportedName(until), outputsOf(fn)[0].slot],
    releases: releasedSlot(plan, fn),
  };
  const fields = Object.entries(data).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  if (fn.blocking || !isDirect(plan, fn) || guards(fn).length > 0) {
    fields.push(`arguments: () => [${fn.arguments.map(argumentTuple).join(", ")}]`);
  }
  return `    ${fn.name}: { ${fields.join(", ")} },`;
}
