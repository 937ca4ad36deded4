import { join } from "node:path";
import ts from "typescript";
import { root } from "../lib/workspace.ts";

/** The settings of a strict project on Node. */
const { options } = ts.convertCompilerOptionsFromJson(
  {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    target: "es2022",
    module: "nodenext",
    moduleDetection: "force",
    lib: ["es2023", "esnext.disposable"],
    types: ["node"],
  },
  root,
);

/** Each `ts` block of a page, after as many empty lines as precede it, so that its line numbers are the page's. */
function samplesOf(markdown: string): string[] {
  return [...markdown.matchAll(/^( *)```(?:ts|typescript)\b.*\n([\s\S]*?)^\1```/gm)].map(
    (match) => "\n".repeat(markdown.slice(0, match.index).split("\n").length) + match[2],
  );
}

/** Type-checks every `ts` block of some pages, given by name, as a module of its own. */
export function sampleErrors(pages: Record<string, string>): string[] {
  // The samples exist only in memory, in a folder from which every package resolves by name.
  const samples = new Map(
    Object.entries(pages)
      .flatMap(([page, markdown]) => samplesOf(markdown).map((text) => ({ page, text })))
      .map((sample, index) => [join(root, `scripts/sample-${index}.ts`).replaceAll("\\", "/"), sample]),
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => samples.get(path)?.text ?? ts.sys.readFile(path);
  const program = ts.createProgram([...samples.keys()], options, host);
  return ts.getPreEmitDiagnostics(program).map(({ file, start = 0, messageText }) => {
    const page = samples.get(file?.fileName ?? "")?.page ?? file?.fileName;
    const line = (file?.getLineAndCharacterOfPosition(start).line ?? 0) + 1;
    return `${page}:${line}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
  });
}
