// What the headers declare, according to gcc. The generator reads them with clang and castxml instead.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { publicName } from "@cuda-node/generator/src/model.ts";
import { cached } from "./cache.ts";
import { compile, GCC, type Headers, owns } from "./headers.ts";

export const PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM";

export interface Prototype {
  readonly symbol: string;
  readonly file: string;
  readonly returns: string;
  readonly parameters: readonly string[];
  /** Whether the header defines it, so that no library exports it. */
  readonly inline: boolean;
}

/** Every function that the compiler meets, in the library's own headers and in those that they include. */
export function allPrototypes(headers: Headers, flags: readonly string[] = [], compiler = GCC): Prototype[] {
  const inputs = [headers.releases, headers.source, compiler, ...headers.flags, ...flags];
  const folder = cached(`prototypes-${headers.library.name}-${headers.major}`, inputs, (draft) =>
    compile(headers, ["-fsyntax-only", "-aux-info", join(draft, "list"), ...flags], "", compiler),
  );
  const lines = readFileSync(join(folder, "list"), "utf8").matchAll(
    /^\/\* (.*):\d+:\w\w \*\/ (extern|static) (.*?) ?(\w+) \((.*?)\);/gm,
  );
  return [...lines].map(([, file, linkage, returns, symbol, parameters]) => ({
    // nvJitLink's header declares versioned twins of the symbols that the library exports.
    symbol: symbol.replace(/^__(nvJitLink\w+?)_\d+_\d+$/, "$1"),
    file,
    returns,
    parameters: /^(void|\/\* \?\?\? \*\/)$/.test(parameters) ? [] : parameters.split(/, (?![^(]*\))/),
    inline: linkage === "static",
  }));
}

/** The functions that the library exports. */
export function prototypes(headers: Headers, flags: readonly string[] = []): Map<string, Prototype> {
  const own = allPrototypes(headers, flags).filter(({ file, inline }) => owns(headers, file) && !inline);
  return new Map(own.map((prototype) => [prototype.symbol, prototype]));
}

/** The macros without parameters that the library's own headers define. */
export function macroNames(headers: Headers): string[] {
  const names = new Set<string>();
  let own = false;
  for (const line of compile(headers, ["-E", "-dD"]).split("\n")) {
    const [, file] = /^# \d+ "(.*)"/.exec(line) ?? [];
    if (file) own = owns(headers, file);
    const [, defined] = /^#define (\w+) +\S/.exec(line) ?? [];
    if (defined && own) names.add(defined);
    names.delete(/^#undef (\w+)/.exec(line)?.[1] ?? "");
  }
  return [...names];
}

/** What the preprocessor makes of each name. */
export function expand(
  headers: Headers,
  names: readonly string[],
  flags: readonly string[] = [],
): Map<string, string> {
  const output = compile(
    headers,
    ["-E", "-P", ...flags],
    names.map((name) => `@"${name}" ${name}\n`).join(""),
  );
  // The per-thread cuGetProcAddress is an inline function that calls the ordinary symbol.
  const text = output.replaceAll("cuGetProcAddress_v2_ptsz", "cuGetProcAddress_v2");
  // So is cuFFT's function for callbacks in CUDA 12, which calls a symbol with a version.
  const symbols = new Map([...prototypes(headers).keys()].map((symbol) => [publicName(symbol), symbol]));
  return new Map(
    [...text.matchAll(/^@"(\w+)" (.*)$/gm)].map(([, name, value]) => [
      name,
      symbols.get(value.trim()) ?? value.trim(),
    ]),
  );
}
