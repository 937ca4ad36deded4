import { stat } from "node:fs/promises";
import { basename, extname, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  type Architecture,
  type CodeOptions,
  type CompileOptions,
  compile,
  link,
  type ObjectCode,
} from "@cuda-node/core";
import { compileExports, isModule } from "./compile-exports.ts";
import { codeOrigin, GENERATED, moduleOrigin } from "./origin.ts";
import { saveOutput } from "./output.ts";
import { shellWord } from "./shell-word.ts";
import { buildOnChange } from "./watch.ts";

export interface CompileArguments {
  readonly arch: string[];
  readonly output?: string;
  readonly define?: string[];
  readonly undefine?: string[];
  readonly include?: string[];
  readonly instantiate?: string[];
  readonly signatures?: string;
  readonly std?: CompileOptions["std"];
  readonly fastMath?: boolean;
  readonly relocatable?: boolean;
  readonly lineInfo?: boolean;
  readonly debug?: boolean;
  readonly maxRegisters?: string;
  readonly importFrom?: string;
  readonly watch?: boolean;
}

const RAW_KINDS = ["cubin", "ptx", "fatbin", "ltoir"] as const;
const CPP_FLAGS = [
  "define",
  "undefine",
  "include",
  "instantiate",
  "signatures",
  "std",
  "fastMath",
  "relocatable",
] as const;

export async function compileFiles(files: string[], args: CompileArguments): Promise<void> {
  const output = resolve(
    args.output ??
      `${files[0].slice(0, files[0].length - extname(files[0]).length)}${isModule(files[0]) ? ".generated" : ""}.ts`,
  );
  if (![...RAW_KINDS, "ts", "mts", "bin"].includes(kindOf(output))) {
    throw new Error(
      `The output needs to end in .ts, .mts, .bin, .cubin, .ptx, .fatbin or .ltoir, got ${basename(output)}.`,
    );
  }
  if (files.some((file) => resolve(file) === output))
    throw new Error(`The output would replace its source, ${basename(output)}.`);
  if (!args.watch) return build(files, output, args);
  const inputs = [...files, ...(args.signatures === undefined ? [] : [args.signatures])];
  buildOnChange(inputs, (watch) => build(files, output, args, watch));
}

function kindOf(path: string): string {
  return extname(path).slice(1).toLowerCase();
}

async function build(
  files: string[],
  output: string,
  args: CompileArguments,
  watch?: (path: string) => void,
): Promise<void> {
  const raw = RAW_KINDS.find((kind) => kind === kindOf(output));
  const code = await compileAll(files, args, raw, watch);
  if (code.log) console.error(code.log);
  if (raw && code.images.length > 1)
    throw new Error(`A .${raw} file holds one architecture. Use .fatbin, .bin or .ts for several.`);
  const content = raw ? code.bytes() : kindOf(output) === "bin" ? code.serialize() : moduleText(code, args);
  await saveOutput(output, Buffer.from(content), (old) =>
    kindOf(output).endsWith("ts") ? moduleOrigin(old) : codeOrigin(old, code, files[0]),
  );
  const names = code.kernels.map(({ name }) => name);
  console.log(
    `${relative(".", output)}: ${names.join(", ") || "no kernels (a template needs --instantiate)"}`,
  );
}

async function compileAll(
  files: string[],
  args: CompileArguments,
  output: CodeOptions["output"],
  watch?: (path: string) => void,
): Promise<ObjectCode> {
  const { std, fastMath, lineInfo, debug, instantiate, include: includePaths } = args;
  const arch = args.arch.flatMap((list) => list.split(",").map((each) => each.trim())) as Architecture[];
  const maxRegisters = args.maxRegisters === undefined ? undefined : Number(args.maxRegisters);
  const defines = args.define && Object.fromEntries(args.define.map(splitDefine));
  const shared = { arch, lineInfo, debug, maxRegisters };
  if (files.some(isModule)) {
    if (!files.every(isModule))
      throw new Error("Kernels in TypeScript cannot be linked with other sources. Compile them apart.");
    const flag = CPP_FLAGS.find((name) => args[name] !== undefined)?.replace("fastMath", "fast-math");
    if (flag !== undefined)
      throw new Error(`--${flag} is for CUDA C++, and ${basename(files[0])} is a module.`);
    return compileExports(files, { ...shared, output }, watch);
  }
  const signatures = args.signatures === undefined ? undefined : await importSignatures(args.signatures);
  const compileOne = (file: string, index: number, kind: CodeOptions["output"]): Promise<ObjectCode> => {
    const forCuda = {
      std,
      fastMath,
      relocatable: args.relocatable,
      defines,
      undefines: args.undefine,
      includePaths,
      instantiate: index === 0 ? instantiate : undefined,
    };
    const options = {
      ...shared,
      ...forCuda,
      output: kind,
      signatures: index === 0 ? signatures : undefined,
      ...(!/\.(ptx|ll|bc)$/i.test(file) && { onHeaderPath: watch }),
    };
    // An option that a language lacks is refused, even with no value.
    return compile(
      { file },
      Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)),
    );
  };
  if (files.length === 1) return compileOne(files[0], 0, output);
  const objects = await Promise.all(files.map((file, index) => compileOne(file, index, "ltoir")));
  for (const { log } of objects) if (log) console.error(log);
  return link(objects, { ...shared, output, relocatable: args.relocatable });
}

async function importSignatures(file: string): Promise<CompileOptions["signatures"]> {
  const url = pathToFileURL(file);
  // Node keeps each module that it has loaded, so a watcher asks for a changed one under another address.
  url.search = `${(await stat(file)).mtimeMs}`;
  const { default: signatures } = await import(url.href);
  if (signatures !== undefined) return signatures;
  throw new Error(`${file} needs a default export, such as { scale: [pointer("f32"), lengthOf(0)] }.`);
}

function splitDefine(text: string): [string, string] {
  const at = text.indexOf("=");
  return at < 0 ? [text, "1"] : [text.slice(0, at), text.slice(at + 1)];
}

function moduleText(code: ObjectCode, { importFrom }: CompileArguments): string {
  const words = process.argv.slice(2).filter((word) => word !== "--watch" && word !== "-w");
  const command = words.map(shellWord).join(" ");
  return `${GENERATED}\n// To rebuild it: cuda-node ${command}\n${code.toTypeScript({ importFrom })}`;
}
