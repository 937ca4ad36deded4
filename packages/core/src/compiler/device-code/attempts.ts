// Preprocesses a file that was written for nvcc, and compiles its device code until only real errors are left.

import { builtin } from "../../platform/builtin.ts";
import { readFile } from "../../platform/files.ts";
import type { Work } from "../../platform/work.ts";
import { tokensOf } from "../../signature/source-scan.ts";
import type { Unit } from "../includes.ts";
import { type ByteText, fromByteText, sourceText, toByteText } from "../text.ts";
import { Conditions, type Doubt } from "./conditions.ts";
import { Extract } from "./extract.ts";
import { HostUnit, type LeftOut, UNASKED } from "./host-unit.ts";
import { type Cause, errorsIn, type Failure, Recovery, UNDECLARED } from "./recovery.ts";
import { Tokens } from "./tokens.ts";

/** The compiler, and what was asked of it. */
export interface Request<Result> {
  readonly unit: Unit;
  readonly instantiate: readonly string[];
  /** The macros that the options define or undefine. */
  readonly settled: ReadonlySet<string>;
  readonly relocatable: boolean;
  readonly defaultDevice: boolean;
  preprocess(unit: Unit): Work<{ readonly text: ByteText; readonly log: string }>;
  /** `result` is absent after a failure. `ptx` is absent too, or else the result's. */
  compile(unit: Unit, instantiate: readonly string[]): Work<{ result?: Result; ptx?: string; log: string }>;
  /** Hears of paths whose contents decide the result. */
  depends(paths: readonly string[]): void;
}

export interface Success<Result> {
  readonly result: Result;
  /** What `instantiate`'s expressions became, in their order. */
  readonly instantiate: readonly string[];
  /** Of what was left out. */
  readonly warnings: string;
}

const EXPRESSION = "cuda_node_expression";
const IS_NVRTC = "__CUDACC_RTC__";

/** `undefined` when the source is not of that kind, and NVRTC's first answer stands. */
export function* compileDeviceCode<Result>(
  request: Request<Result>,
): Work<Success<Result> | Failure | undefined> {
  const outcome = yield* attempt(request);
  const { unit } = request;
  if (outcome === undefined || "result" in outcome || !unit.codes.some((code) => code.includes(IS_NVRTC)))
    return outcome;
  // What a header does for NVRTC, such as declaring its own int64_t, may clash with what nvcc would have given it.
  const hide = (text: ByteText): ByteText => text.replaceAll(IS_NVRTC, "__CUDACC_RTC_NOT__");
  const headers = new Map(unit.headers);
  for (const file of unit.files) headers.set(file, hide(headers.get(file) as ByteText));
  const other = yield* attempt({ ...request, unit: { ...unit, text: hide(unit.text), headers } });
  return other && "result" in other ? other : outcome;
}

function* attempt<Result>(request: Request<Result>): Work<Success<Result> | Failure | undefined> {
  const host = new HostUnit(request.unit, request.settled);
  request.depends(host.searched());
  const appendix = request.instantiate.map((each) => `${EXPRESSION} (${toByteText(each)});\n`).join("");
  let includes: readonly string[] = [];
  for (;;) {
    const { text, log } = yield* request.preprocess(host.unit(includes, appendix));
    const asked = Array.from(log.matchAll(/cannot open source file "(.*)"/g), (found) => found[1]);
    if (request.unit.hasComputedInclude && asked.filter((header) => host.supply(header)).length > 0) continue;
    const mark = text.indexOf(EXPRESSION);
    const tokens = new Tokens(mark < 0 ? text : text.slice(0, mark), host.isNvidias);
    const leftOut = host.leftOut.filter(({ stub }) => tokens.entered.has(stub));
    const missing = leftOut.filter(({ library }) => !library).map(({ header }) => header);
    const errors = errorsIn(log);
    if (errors.length > 0)
      return { log: errors.map(({ text }) => text).join(""), missing, advice: aboutLibraries(leftOut) };
    if (text === "") return undefined;
    if (!tokens.isBalanced) return leftOut.length > 0 ? unbalanced(tokens, missing) : undefined;

    const expanded = mark < 0 ? [] : fromByteText(text.slice(mark)).split(EXPRESSION).slice(1);
    const instantiate = expanded.map((each) => /\((.*)\);/.exec(each)?.[1] ?? "");
    const extract = new Extract(tokens, request, instantiate.flatMap(tokensOf), leftOut.length > 0);
    const isForNvcc = extract.sides.hasHostCode || leftOut.length > missing.length;
    // With no sign of a host, a header that is missing is a mistake, and a function with no mark has lost it.
    if (missing.length > 0 && !(isForNvcc && extract.sides.hasDeviceCode)) return notFound(missing);
    if (extract.sides.hasHostCode && !extract.sides.hasDeviceCode && leftOut.length === 0) return undefined;

    const needed = [...extract.library().includes, ...extract.likelyIncludes()];
    if (needed.some((header) => !includes.includes(header))) {
      includes = [...new Set([...includes, ...needed])];
      continue;
    }
    const doubts = yield* doubtsOf(request, host, extract, [UNASKED, ...leftOut], tokens.entered);
    if (doubts.length > 0) return inDoubt(doubts);

    const outcome = yield* recovering(request, new Recovery(tokens, extract), extract, instantiate);
    return "result" in outcome
      ? { ...outcome, warnings: outcome.warnings + warningsOf(request.unit, missing) }
      : { ...outcome, missing, advice: outcome.advice + aboutLibraries(leftOut, outcome.log) };
  }
}

/** Compiles until it succeeds, or nothing more can be taken out. */
function* recovering<Result>(
  request: Request<Result>,
  recovery: Recovery,
  extract: Extract,
  instantiate: readonly string[],
): Work<Success<Result> | Cause> {
  for (;;) {
    const { result, ptx, log } = yield* request.compile(
      extract.unit(request.unit, request.settled),
      instantiate,
    );
    const cause = result === undefined ? recovery.after(log) : recovery.check(ptx as string);
    if (cause) return cause;
    if (result !== undefined) return { result, instantiate, warnings: recovery.warnings() };
  }
}

function* doubtsOf(
  request: Request<unknown>,
  host: HostUnit,
  extract: Extract,
  leftOut: readonly LeftOut[],
  entered: ReadonlySet<string>,
): Work<Doubt[]> {
  const all = new Map(host.texts);
  // A header that a macro names is read by the compiler itself, so no test can be put in it.
  for (const file of request.unit.hasComputedInclude ? entered : []) {
    if (!all.has(file) && builtin("node:fs").existsSync(file))
      all.set(file, sourceText(file, yield* readFile(file)));
  }
  const conditions = new Conditions(all);
  const suspects = conditions.suspects(extract.lines(), extract.types(), leftOut, request.settled);
  if (suspects.length === 0) return [];
  const { texts, appendix } = conditions.testing(suspects);
  const { text } = yield* request.preprocess(host.unit([], appendix, texts));
  return [
    ...Array.from(text.matchAll(/^cuda_node_doubt (\d+)/gm), (found) => suspects[Number(found[1])]),
    ...suspects.filter(({ file, macro }) => !host.texts.has(file) && !conditions.defines(macro)),
  ];
}

function inDoubt(doubts: readonly Doubt[]): Failure {
  const firsts = doubts.filter((doubt, at) => doubts.findIndex(({ macro }) => macro === doubt.macro) === at);
  const log = firsts.map(
    ({ file, line, macro, header: { header, library } }) =>
      `${file}(${line}): error: device code depends on whether ${macro} is defined, and ${header}, which may define it, ` +
      `${library ? "is for the host and is left out" : "was not found"}\n`,
  );
  const missing = firsts.flatMap(({ header }) => (header.library ? [] : header.header));
  const advice = `Say what is meant with \`defines\`, or with { undefines: ${JSON.stringify(firsts.map(({ macro }) => macro))} }. `;
  return { log: log.join(""), advice, missing: [...new Set(missing)] };
}

function notFound(missing: readonly string[]): Failure {
  return {
    log: missing.map((header) => `nvrtc: error: cannot open source file "${header}"\n`).join(""),
    advice: "",
    missing,
  };
}

function unbalanced({ words, partners, files, lines }: Tokens, missing: readonly string[]): Failure {
  const at = words.findLastIndex(
    (word, index) =>
      /^[()[\]{}]$/.test(word) && (partners[index] === index || partners[partners[index]] !== index),
  );
  return {
    log: `${files[at]}(${lines[at]}): error: nothing matches this "${words[at]}"\n`,
    advice: "",
    missing,
  };
}

/** Where the log names something that is not declared. */
function aboutLibraries(leftOut: readonly LeftOut[], log = "is undefined"): string {
  const headers = leftOut.filter(({ library }) => library).map(({ header }) => header);
  if (headers.length === 0 || !UNDECLARED.test(log)) return "";
  return `These headers are for the host and are left out, so device code cannot use what they declare: ${headers.join(", ")}. `;
}

function warningsOf({ name }: Unit, missing: readonly string[]): string {
  return missing
    .map(
      (header) => `${name}(1): warning: ${header} was not found, and the device code compiles without it\n`,
    )
    .join("");
}
