// Compiles the kernels that TypeScript modules export. The modules run in a process of their own, which can have a
// loader for their types, and which has not kept an older version of them.
import { fork } from "node:child_process";
import { once } from "node:events";
import { access } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { ObjectCode } from "@cuda-node/core";
import {
  compileKernels,
  isKernelDefinition,
  type KernelCompileOptions,
  type KernelDefinition,
} from "@cuda-node/kernels";
import { recordImports } from "./imports.ts";
import { loaderFor } from "./typescript-loader.ts";

interface Request {
  readonly files: readonly string[];
  readonly options: KernelCompileOptions;
  readonly listsImports: boolean;
}

type Outcome = { readonly code: Uint8Array } | { readonly error: string };
type Answer = Outcome & { readonly imports?: readonly string[] };

export const isModule = (file: string): boolean => /\.[cm]?[jt]s$/i.test(file);

export async function compileExports(
  files: Request["files"],
  options: Request["options"],
  watch?: (path: string) => void,
): Promise<ObjectCode> {
  const request: Request = { files, options, listsImports: watch !== undefined };
  await Promise.all(files.map((file) => access(file)));
  const execArgv = ["--enable-source-maps", ...new Set(files.flatMap(loaderFor))];
  const child = fork(process.argv[1], ["compile-exports", JSON.stringify(request)], {
    execArgv,
    serialization: "advanced",
  });
  let answer: Answer = { error: "The module ended the process before its kernels were compiled." };
  child.on("message", (message: Answer) => {
    answer = message;
  });
  await once(child, "close");
  for (const path of answer.imports ?? []) watch?.(path);
  if ("error" in answer) throw new Error(answer.error);
  return ObjectCode.from((answer as { code: Uint8Array }).code);
}

async function compileHere({ files, options }: Request): Promise<Uint8Array> {
  const kernels: Record<string, KernelDefinition> = Object.create(null);
  for (const file of files) {
    const module = await import(pathToFileURL(file).href);
    // Node may see a CommonJS module's exports only as its default one.
    const exported = Object.entries({
      ...(isKernelDefinition(module.default) ? {} : module.default),
      ...module,
    });
    const found = exported.filter((entry): entry is [string, KernelDefinition] =>
      isKernelDefinition(entry[1]),
    );
    if (found.length === 0)
      throw new Error(`${file} exports no kernel. Write: export const name = kernel(...).`);
    for (const [name, kernel] of found) {
      if ((kernels[name] ?? kernel) !== kernel)
        throw new Error(`Two of the files export a kernel called ${name}.`);
      kernels[name] = kernel;
    }
  }
  return (await compileKernels(kernels, options)).serialize();
}

/** The other process's side. It ends itself, since a module may have left a timer or a server. */
export async function answerRequest(text: string): Promise<void> {
  const request: Request = JSON.parse(text);
  const imports = request.listsImports ? recordImports() : () => [];
  const outcome = await compileHere(request).then(
    (code): Outcome => ({ code }),
    (error: Error): Outcome => ({ error: error.message }),
  );
  const answer: Answer = { ...outcome, imports: imports() };
  process.send?.(answer, undefined, undefined, () => process.exit());
}
