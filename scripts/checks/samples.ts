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

/** Type-checks every `ts` block of some pages as a module. One that starts with `// name.ts` can be imported on its page. */
export function sampleErrors(pages: Record<string, string>): string[] {
  // The samples exist only in memory, in a folder from which every package resolves by name.
  const samples = new Map(
    Object.entries(pages).flatMap(([page, markdown], number) =>
      samplesOf(markdown).map((text, index) => {
        const name = /^\s*\/\/ (\S+\.ts)\n/.exec(text)?.[1] ?? `sample-${index}.ts`;
        return [join(root, `scripts/page-${number}`, name).replaceAll("\\", "/"), { page, text }] as const;
      }),
    ),
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => samples.get(path)?.text ?? ts.sys.readFile(path);
  host.fileExists = (path) => samples.has(path) || ts.sys.fileExists(path);
  host.directoryExists = (path) => /page-\d+$/.test(path) || ts.sys.directoryExists(path);
  const program = ts.createProgram([...samples.keys()], options, host);
  return ts.getPreEmitDiagnostics(program).map(({ file, start = 0, messageText }) => {
    const page = samples.get(file?.fileName ?? "")?.page ?? file?.fileName;
    const line = (file?.getLineAndCharacterOfPosition(start).line ?? 0) + 1;
    return `${page}:${line}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
  });
}
