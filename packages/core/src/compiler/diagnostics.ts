import { CompileError, CudaError, type Diagnostic } from "../checks/errors.ts";
import { builtin } from "../platform/builtin.ts";
import { demangleAll } from "../signature/demangle.ts";

const PATTERNS = [
  // NVRTC: k.cu(3): warning #177-D: text
  /^(?<file>\S.*?)\((?<line>\d+)\): (?:catastrophic |internal )?(?<severity>[Ee]rror|warning|remark)(?: #(?<number>\d+)(?:-D)?)?: (?<message>.*)/,
  // The assembler and linker: ptxas application ptx input, line 31; error   : text
  /^(?:ptxas|nvlink|ERROR\b.*?:)?\s*(?:(?<file>.*?), line (?<line>\d+); )?(?<severity>error|warning|fatal)\s*: (?<message>.*)/,
  // libNVVM: k.ll (3, 12): parse text
  /^(?<file>\S.*?) \((?<line>\d+), (?<column>\d+)\): (?<message>.*)/,
  /^(?:nvrtc: |At end of source: |.*\b(?=Error:)|Command-line )(?<severity>[Ee]rror|warning)(?: #\d+)?: (?<message>.*)/,
];

export function parseDiagnostics(log: string): Diagnostic[] {
  const lines = log.split(/\r?\n/);
  return lines.flatMap((text, index): Diagnostic[] => {
    const found = PATTERNS.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
    if (found === undefined) return [];
    const { severity, message, file, line, number } = found;
    // NVRTC repeats the line two places in, with a caret beneath it.
    const caret = /^ {2,}\^$/.exec(lines[index + 2] ?? "")?.[0];
    const column = found.column ?? (caret && caret.length - 2);
    return [
      {
        severity: severity === "warning" || severity === "remark" ? severity : "error",
        message: inOurWords(message.trim()),
        ...(file && { file: originalName(file), line: Number(line) }),
        ...(column && { column: Number(column) }),
        ...(number && { number: Number(number) }),
      },
    ];
  });
}

/** The tools' advice names the flags of nvcc. Each becomes our option, or goes if NVRTC itself lacks it. */
const REWORDED: readonly (readonly [RegExp, string])[] = [
  [/-default-device(?: flag)?(?: and\/or -default-tile)?(?: flag)?/g, "the option { defaultDevice: true }"],
  [/"-diag-suppress <warning-number>"/g, "the option { suppressWarnings: [number] }"],
  [/the "--device-(int128|float128)" flag in NVRTC/g, "the option { $1: true }"],
  [/-Xptxas (--[\w-]+)/g, 'the option { ptxasOptions: ["$1"] }'],
  [/ The experimental flag '--expt-relaxed-constexpr' can be used to allow this.*/g, ""],
  [
    /requires --extended-lambda nvcc flag/g,
    "is not supported here. Remove it: a lambda in device code needs none",
  ],
  [/, or the (?:flag '-extended-lambda' is specified|lambda is an 'extended lambda').*/g, ""],
  [/Please add -enable-tile to the compiler invocation/g, 'Pass { flags: ["-enable-tile"] }'],
  [/\("?-rdc=false"?\)/g, "(without the option { relocatable: true })"],
  [/as the required runtime APIs are not declared/g, "without the option { relocatable: true }"],
  [/requires separate compilation mode/g, "requires the option { relocatable: true }"],
];

/** `log` keeps the tool's own text. */
function inOurWords(text: string): string {
  return REWORDED.reduce((reworded, [theirs, ours]) => reworded.replace(theirs, ours), demangleAll(text));
}

/** Undoes `includableName` where it changes ordinary names. */
function originalName(file: string): string {
  return process.platform === "win32" ? builtin("node:querystring").unescape(file) : file;
}

const LINES_SHOWN = 40;

/** What to throw when a tool failed with `cause` and printed `log`. */
export function compileError(what: string, log: string, cause: unknown, advice = ""): unknown {
  if (!(cause instanceof CudaError) || cause.status === undefined) return cause;
  const lines = inOurWords(log.trim() || cause.message).split("\n");
  const more =
    lines.length > LINES_SHOWN ? `\n(${lines.length - LINES_SHOWN} more lines are in \`log\`.)` : "";
  const message = `${what}:\n${lines.slice(0, LINES_SHOWN).join("\n")}${more}${advice && `\n${advice}`}`;
  return new CompileError(message, log, parseDiagnostics(log), { status: cause.status, call: cause.call });
}
