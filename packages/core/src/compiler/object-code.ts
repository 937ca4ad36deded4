import type { Diagnostic } from "../checks/errors.ts";
import { misuse } from "../checks/misuse.ts";
import { builtin } from "../platform/builtin.ts";
import type { Work } from "../platform/work.ts";
import type { Signatures } from "../signature/literal.ts";
import type { Architecture } from "./architecture.ts";
import { parseDiagnostics } from "./diagnostics.ts";
import { type CodeKind, foreignImage, listArchs } from "./image.ts";
import { type Code, isSavedCode, openCode, saveCode } from "./saved-code.ts";
import { readSource, type Source } from "./source.ts";
import { writeTypedModule } from "./typed-module.ts";

/** A kernel in {@link ObjectCode}. */
export interface KernelDescription {
  /** The C++ name, with its namespaces and template arguments. */
  readonly name: string;
  /** The name in the compiled code, which is mangled unless the kernel is `extern "C"`. */
  readonly symbol: string;
  /** The parameters' C++ types, or `null` for foreign code that does not tell them. */
  readonly parameters: readonly string[] | null;
}

/** What `gpu.load` and `link` take: {@link ObjectCode}, or compiled code as text, bytes or a file. */
export type CodeSource<S extends Signatures = Signatures> = ObjectCode<S> | Source;

/**
 * Compiled code for one or several architectures. It belongs to no device and holds nothing to close.
 *
 * ```ts
 * const code = await compile(source, { arch: ["sm_80", "sm_90", "compute_80"] });
 * await writeFile("kernels.bin", code.serialize());
 * // Later, where there is only a driver:
 * using module = await gpu.load({ file: "kernels.bin" });
 * ```
 */
export class ObjectCode<S extends Signatures = Signatures> {
  /** Carries the kernels' types to `load`. It has no value. */
  declare readonly signatures?: S;
  /** @internal */
  readonly code: Code;

  /** @internal */
  constructor(code: Code) {
    this.code = code;
  }

  /** From PTX, a cubin, a fatbin, LTO-IR, a host object or library, or the result of `serialize`. */
  static from<S extends Signatures = Signatures>(code: string | Uint8Array): ObjectCode<S> {
    if (typeof code === "string") return new ObjectCode(recognise(code, "code"));
    if (code instanceof Uint8Array) return new ObjectCode(recognise(new Uint8Array(code), "code"));
    throw misuse("ObjectCode.from", "a string or a Uint8Array", code);
  }

  /** What messages call it: the `name` option, or else its file. */
  get name(): string {
    return this.code.name;
  }

  /** What the tools printed, such as warnings. */
  get log(): string {
    return this.code.log;
  }

  /** The messages in `log`, parsed. */
  get diagnostics(): Diagnostic[] {
    return parseDiagnostics(this.log);
  }

  /** What it holds: one entry for each architecture, or one for a whole fatbin. */
  get images(): { kind: CodeKind; archs: Architecture[]; byteLength: number }[] {
    return this.code.images.map(({ kind, archs, bytes }) => ({
      kind,
      archs: [...archs],
      byteLength: bytes.length,
    }));
  }

  /** Empty for a foreign fatbin or LTO-IR, whose kernels show once it is loaded. */
  get kernels(): KernelDescription[] {
    const all = this.code.images.flatMap((image) => image.kernels ?? []);
    return [...new Map(all.map((kernel) => [kernel.symbol, kernel])).values()].map(
      ({ name, symbol, parameters }) => ({
        name,
        symbol,
        parameters: parameters?.map(({ spelling }) => spelling) ?? null,
      }),
    );
  }

  /** A copy of the code for other tools. `arch` chooses among several images. */
  bytes(arch?: Architecture): Uint8Array {
    const { images } = this.code;
    const matches = arch === undefined ? images : images.filter(({ archs }) => archs.includes(arch));
    if (matches.length !== 1) throw misuse("ObjectCode.bytes", `one of ${listArchs(images)}`, arch);
    return new Uint8Array(matches[0].bytes);
  }

  /** Everything, signatures included, in a form that every later version reads. */
  serialize(): Uint8Array {
    return saveCode(this.code);
  }

  /** The source of a TypeScript module whose default export is this code, with its kernels' types. */
  toTypeScript(options?: { readonly importFrom?: string }): string {
    return writeTypedModule(this.code, options);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const images = this.code.images.map(({ kind, archs }) => [kind, ...archs].join(" "));
    return `ObjectCode(${this.name}: ${images.join(", ")})`;
  }
}

function recognise(content: string | Uint8Array, name: string): Code {
  if (typeof content !== "string" && isSavedCode(content)) return openCode(content);
  return { name, log: "", images: [foreignImage(content)] };
}

export function* readCode(subject: string, source: unknown): Work<Code> {
  if (source instanceof ObjectCode) return source.code;
  // One from another copy of cuda-node, as when a bundle imports a module of `cuda-node compile`.
  const foreign = source as Partial<ObjectCode> | null | undefined;
  if (typeof foreign?.serialize === "function" && foreign.images) return openCode(foreign.serialize());
  const { path, content } = yield* readSource(subject, source);
  return recognise(content, path === undefined ? "code" : builtin("node:path").basename(path));
}
