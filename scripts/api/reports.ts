import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import ts from "typescript";
import { root } from "../lib/workspace.ts";
import { COMPILER_OPTIONS, type EntryPoint } from "./entry-points.ts";

/** Each entry point's declarations as Markdown, by file name, with the types that they use and that it does not export. */
export function reports(entries: readonly EntryPoint[]): Map<string, string> {
  const extracted = extractAll(entries);
  return new Map(
    entries.map((entry, index) => {
      // A subpath that takes a Device would otherwise repeat nearly all of its package's main report.
      const main = entries.findIndex(({ specifier }) => entry.specifier.startsWith(`${specifier}/`));
      const known = new Set(extracted[main]?.map((text) => text.replace(/^export /, "")));
      const declarations = extracted[index].filter((text) => !known.has(text));
      return [`${entry.name}.md`, render(entry, declarations)];
    }),
  );
}

function render({ specifier }: EntryPoint, declarations: readonly string[]): string {
  const isExported = (text: string) => text.startsWith("export ");
  const block = (texts: string[]) => `\`\`\`ts\n${texts.join("\n\n")}\n\`\`\`\n`;
  const others = declarations.filter((text) => !isExported(text));
  const page = `# ${specifier}\n\n${block(declarations.filter(isExported))}`;
  return others.length === 0 ? page : `${page}\n## Used above, but not exported\n\n${block(others)}`;
}

function extractAll(entries: readonly EntryPoint[]): string[][] {
  const output = mkdtempSync(join(tmpdir(), "cuda-node-api-"));
  try {
    const configs = entries.map((entry) => configure(entry, output));
    const additionalEntryPoints = entries.map(({ types }) => types);
    const compilerState = CompilerState.create(configs[0], { additionalEntryPoints });
    checkDeclarations(compilerState.program as ts.Program);
    return configs.map((config) => extract(config, compilerState));
  } finally {
    rmSync(output, { recursive: true });
  }
}

function configure({ name, folder, types }: EntryPoint, output: string): ExtractorConfig {
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(folder, "package.json"),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: types,
      // What is taken from these is written out, since it may come from a module that has no report.
      bundledPackages: ["@cuda-node/native", "@cuda-node/pathfinder"],
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions: COMPILER_OPTIONS, files: [types] } },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: output,
        reportTempFolder: output,
        includeForgottenExports: true,
      },
    },
  });
}

/** Stripping `@internal` can leave a name dangling, which users would see as `any`. */
function checkDeclarations(program: ts.Program): void {
  const errors = program.getSemanticDiagnostics();
  if (errors.length > 0) throw new Error(ts.formatDiagnostics(errors, ts.createCompilerHost({})));
}

/** The top-level declarations of one report. */
function extract(config: ExtractorConfig, compilerState: CompilerState): string[] {
  Extractor.invoke(config, {
    compilerState,
    localBuild: true,
    // Its advice is about release tags and TSDoc, which we do not use.
    messageCallback(message) {
      message.handled = true;
    },
  });
  const [, code] = readFileSync(config.reportFilePath, "utf8").split(/^```.*$/m);
  // Its comments say of nearly everything that it is public, and would change with a doc comment.
  const bare = code.replace(/^ *\/\/(?!.*@deprecated).*\n/gm, "");
  return bare
    .trim()
    .split(/\n\n+(?=\S)/)
    .map(unalias);
}

/** Undoes the renaming of what shares a global's name: `class Event_2 {}` and `export { Event_2 as Event }`. */
function unalias(declaration: string): string {
  return declaration
    .replace(/^([\s\S]*)\nexport \{ \w+_2 as \w+ \}$/, "export $1")
    .replace(/(?<=\b[A-Z]\w*[a-z])_2\b/g, "");
}
