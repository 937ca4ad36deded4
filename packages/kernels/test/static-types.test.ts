import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

test("tsc accepts the right programs and refuses the wrong ones", { timeout: 180_000 }, () => {
  const files = ["static-types.ts", "project/main.ts"].map((name) => join(import.meta.dirname, name));
  const program = ts.createProgram(files, {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2022,
    lib: ["lib.es2023.d.ts", "lib.esnext.disposable.d.ts"],
    types: ["node"],
  });
  const errors = files.flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)));
  expect(ts.formatDiagnostics(errors, ts.createCompilerHost({}))).toBe("");
});
