import { COMPLEX } from "./library/complex.ts";
import { COMPLEX_FUNCTIONS } from "./library/complex-functions.ts";
import { LANES } from "./library/lanes.ts";
import { NUMBERS } from "./library/numbers.ts";
import { SMALL_FLOATS } from "./library/small-floats.ts";

/** C++ definitions by the name that each defines. The names start with `cn_`. */
export type Library = Readonly<Record<string, string>>;

/** The code, after the definitions that it uses and no others: each one costs the compiler time. */
export function withDefinitions(code: string, libraries: Iterable<Library> = []): string {
  const all = [...libraries, NUMBERS, SMALL_FLOATS, COMPLEX, COMPLEX_FUNCTIONS, LANES] as Library[];
  const seen = new Set<string>();
  const parts: string[] = [];
  const add = (text: string): void => {
    for (const name of text.match(/\bcn_\w+/g) ?? []) {
      if (seen.has(name)) continue;
      seen.add(name);
      const definition = all.find((library) => name in library)?.[name];
      if (definition !== undefined) add(definition);
    }
    parts.push(text.trim());
  };
  add(code);
  return `${parts.join("\n")}\n`;
}
