// A source as nvcc would see it: with the host compiler's macros and the C library's, and with a stub for each
// header that is not to be had.

import { builtin } from "../../platform/builtin.ts";
import { LACKED, type Unit } from "../includes.ts";
import { DRIVER_HEADER, guarded, standardHeader } from "../standard-headers.ts";
import { floatMacros, type Macros, stdintMacros } from "../standard-macros.ts";
import { type ByteText, fromByteText, toByteText } from "../text.ts";
import { findInToolkit, toolkitTest } from "../toolkit-headers.ts";
import { hostMacros, IS_WINDOWS, unaskedMacros } from "./host-macros.ts";
import { C_LIBRARY, installedName, type Library, libraryOf, ON_THE_HOST } from "./libraries.ts";
import { type OwnCccl, ownCcclOf } from "./own-cccl.ts";

const PRELUDE = "cuda-node/prelude.h";
/** Where the declarations go that the kept code turns out to need. */
export const LIBRARY_MARK = "#pragma cuda_node_library";

/** The gatherer has put every name that it did not resolve in angle brackets. */
const INCLUDE = /^([ \t]*#[ \t]*include[ \t]*)(?:<([^>\n]+)>|"([^"\n]+)")/gm;

export interface LeftOut {
  readonly header: string;
  /** `undefined` for one that is simply missing, and could hold anything. */
  readonly library: Library | undefined;
  /** The name of its stub. */
  readonly stub: string;
  /** Defined from where it is included. */
  readonly flag: string;
}

/** What nvcc includes before every source. */
export const UNASKED: LeftOut = { header: "stdlib.h", library: C_LIBRARY, stub: PRELUDE, flag: "__CUDACC__" };

export class HostUnit {
  readonly leftOut: LeftOut[] = [];
  /** The source and the user's headers, by name. */
  readonly texts = new Map<string, ByteText>();
  /** Whether a file goes to the compiler whole. */
  readonly isNvidias: (file: string) => boolean;
  readonly #unit: Unit;
  readonly #headers: Map<string, ByteText>;
  readonly #brought = new Map<Library, string>();
  readonly #stubs = new Map<string, string>();
  readonly #hostMacros: Macros;
  readonly #cccl: OwnCccl;

  /** `settled` are the macros that the options define or undefine. */
  constructor(unit: Unit, settled: ReadonlySet<string>) {
    this.#cccl = ownCcclOf(unit);
    this.#unit = { ...unit, toolkit: [...this.#cccl.roots, ...unit.toolkit] };
    const isInToolkit = toolkitTest([...this.#cccl.folders, ...unit.toolkit]);
    this.isNvidias = (file) => file === DRIVER_HEADER || isInToolkit(file);
    this.#hostMacros = Object.fromEntries(
      Object.entries(hostMacros()).filter(([name]) => !settled.has(name)),
    );
    this.#headers = new Map([
      ...unit.headers,
      ["cuda-node/math.h", ""],
      ["cuda-node/float.h", guarded(floatMacros())],
      ["cuda-node/stdint.h", guarded(stdintMacros(IS_WINDOWS ? "LL" : "L"))],
    ]);
    this.texts.set(unit.name, this.#withStubs(unit.text));
    for (const file of unit.files.filter((each) => !this.#installedName(each)))
      this.texts.set(file, this.#withStubs(unit.headers.get(file) as ByteText));
  }

  /** `includes` are more of the toolkit's headers. `texts` take the place of the user's files. */
  unit(
    includes: readonly string[],
    appendix: ByteText,
    texts: ReadonlyMap<string, ByteText> = this.texts,
  ): Unit {
    const { name, preInclude } = this.#unit;
    const prelude = [
      guarded(unaskedMacros()),
      ...includes.map((header) => `#include <${header}>`),
      guarded(this.#hostMacros),
      LIBRARY_MARK,
      "",
    ];
    const headers = new Map([...this.#headers, ...texts, [PRELUDE, prelude.join("\n")]]);
    // A header may include the source.
    if (!this.#unit.headers.has(name)) headers.delete(name);
    return {
      ...this.#unit,
      text: `${texts.get(name)}\n\n${appendix}`,
      headers,
      preInclude: [PRELUDE, ...preInclude],
    };
  }

  #withStubs(text: ByteText): ByteText {
    const answered = text.replace(LACKED, (no, header) => (ON_THE_HOST.test(header) ? "(1" : no));
    return answered.replace(INCLUDE, (line, lead, unresolved, path) => {
      const header = unresolved ?? this.#installedName(path);
      return header ? `${lead}"${this.#stubFor(header)}"` : line;
    });
  }

  /** To a source of that very library, its headers are the user's own. */
  #installedName(path: string): string | undefined {
    return this.#cccl.nameOf(path) ?? (installedName(this.#unit.name) ? undefined : installedName(path));
  }

  /** For a header that the compiler asked for by itself, as it does in one that a macro names. Whether it is new. */
  supply(header: string): boolean {
    if (this.#headers.has(header)) return false;
    const standIn = standardHeader(header) ?? [];
    for (const [name, text] of standIn) if (!this.#headers.has(name)) this.#headers.set(name, text);
    this.#headers.set(header, `#include "${standIn[0]?.[0] ?? this.#stubFor(toByteText(header))}"\n`);
    return true;
  }

  #stubFor(spelt: ByteText): string {
    const known = this.#stubs.get(spelt);
    if (known) return known;
    const header = fromByteText(spelt);
    const stub = `cuda-node/stub/${this.#stubs.size}`;
    this.#stubs.set(spelt, stub);
    const library = libraryOf(header);
    if (library === undefined && findInToolkit(this.#unit.toolkit, header)) {
      const hidden = Object.keys(this.#hostMacros).map((name) => `#undef ${name}\n`);
      this.#headers.set(stub, `${hidden.join("")}#include <${spelt}>\n${guarded(this.#hostMacros)}`);
      return stub;
    }
    const flag = `cuda_node_left_out_${this.leftOut.length}`;
    this.leftOut.push({ header, library, stub, flag });
    const brought = library?.brings ? `#include "${this.#broughtBy(library)}"` : "";
    // The standard's headers do not include this one, so a source may have values of its own for its macros.
    const floats = library === C_LIBRARY ? "" : '#include "cuda-node/float.h"';
    this.#headers.set(
      stub,
      `#pragma once\n#define ${flag}\n#include "cuda-node/stdint.h"\n${floats}\n${brought}\n`,
    );
    return stub;
  }

  #broughtBy(library: Library): string {
    const name = this.#brought.get(library) ?? `cuda-node/library/${this.#brought.size}`;
    this.#brought.set(library, name);
    if (!this.#headers.has(name))
      this.#headers.set(name, `#pragma once\n${this.#withStubs(library.brings as string)}\n`);
    return name;
  }

  /** The paths where a header's coming or going would change the result. */
  searched(): string[] {
    const { resolve } = builtin("node:path");
    const headers = [...this.#stubs.keys()].map(fromByteText).filter((header) => !libraryOf(header));
    return headers.flatMap((header) => this.#unit.toolkit.map((root) => resolve(root, header)));
  }
}
