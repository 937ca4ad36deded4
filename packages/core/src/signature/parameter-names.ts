// No compiled code has the names of parameters, so they are read from the source. Nothing confirms them,
// and a wrong name would mislead: whatever is in doubt is left out.

import { groupBy } from "../platform/groups.ts";
import type { CParameter } from "./c-type.ts";
import type { Definitions, KernelDefinition } from "./definition-scan.ts";
import { pathOfSymbol } from "./demangle.ts";
import type { KernelInfo } from "./kernel-info.ts";
import { DIRECTIVE_TOKEN, isIdentifier, macrosWith, type Scanned } from "./source-scan.ts";

type Reading = Pick<CParameter, "name" | "handle">;

const HANDLES = new Map<string, Reading["handle"]>([
  ["cudaTextureObject_t", "Texture"],
  ["CUtexObject", "Texture"],
  ["cudaSurfaceObject_t", "Surface"],
  ["CUsurfObject", "Surface"],
]);

export function withParameterNames(
  kernels: readonly KernelInfo[],
  scanned: Scanned,
  definitions: Definitions,
): KernelInfo[] {
  const paths = new Map(kernels.map((kernel) => [kernel, pathOfSymbol(kernel.symbol)]));
  const namesakes = groupBy(kernels, (kernel) => paths.get(kernel)?.at(-1) ?? "");
  const written = groupBy(definitions.kernels, ({ path }) => path.at(-1) as string);
  const reader = new ListReader(scanned);
  return kernels.map((kernel) => {
    const { parameters } = kernel;
    const path = paths.get(kernel) as string[];
    const bare = path.at(-1) as string;
    const candidates = (written.get(bare) ?? []).filter((each) => mayDefine(each, kernel, path));
    // Beside kernels that cannot be seen, a definition speaks only if it is sure to be this one's.
    const isSure =
      !scanned.hasConditions &&
      namesakes.get(bare)?.length === 1 &&
      !candidates[0]?.head.includes("template");
    if (!parameters || (definitions.hidesKernels && !isSure)) return kernel;
    const [first, ...others] = candidates.flatMap(({ list }) => reader.readings(list, parameters.length));
    return {
      ...kernel,
      parameters: parameters.map((parameter, index) => {
        const agreed = Object.entries(first?.[index] ?? {}).filter(
          ([key, value]) => value && others.every((other) => other[index]?.[key as keyof Reading] === value),
        );
        return { ...parameter, ...Object.fromEntries(agreed) };
      }),
    };
  });
}

/** A macro or an including file may have opened more namespaces than a definition shows. */
function mayDefine(definition: KernelDefinition, { symbol }: KernelInfo, path: readonly string[]): boolean {
  return symbol === path[0] || definition.path.every((name) => path.includes(name));
}

/** Words of the language that can be all of a type. */
const BUILT_IN =
  /^(void|bool|char(8_t|16_t|32_t)?|wchar_t|short|int|long|signed|unsigned|float|double|auto|__int128|__half2?|__nv_\w+)$/;

class ListReader {
  readonly #macros: Scanned["macros"];
  /** Macros that may stand for several parameters. */
  readonly #lists: Set<string>;

  constructor(scanned: Scanned) {
    this.#macros = scanned.macros;
    this.#lists = macrosWith(scanned, [",", "__VA_ARGS__", "#", "<", ">"]);
  }

  /** The names if the list can be that of a kernel with `count` parameters, or else no reading. */
  readings(list: readonly string[], count: number): Reading[][] {
    const declarations = split(list);
    if (!declarations || list.some((token) => token === DIRECTIVE_TOKEN || this.#lists.has(token)))
      return [[]];
    const names = declarations.map((declaration) => ({
      name: this.#nameIn(declaration),
      handle: this.#handleIn(declaration),
    }));
    const pack = declarations.findIndex((declaration) => declaration.includes("."));
    if (pack >= 0) return [names.slice(0, pack)];
    return names.length === count ? [names] : [];
  }

  #handleIn(declaration: readonly string[]): Reading["handle"] {
    const [type, ...rest] = declaration.filter((token) => token !== "const");
    return rest.length <= 1 && rest.every(isIdentifier) && !this.#macros.has(type)
      ? HANDLES.get(type)
      : undefined;
  }

  /** In `const float* x`, `float rows[4]` and `float (*f)(int)`, the last word, if a type comes before it. */
  #nameIn(declaration: readonly string[]): string | undefined {
    const grouped = declaration.findIndex((token, at) => token === "(" && declaration[at + 1] === "*");
    const end = declaration.findIndex(
      (token, at) => /^[=[]$/.test(token) || (grouped >= 0 && at > grouped && token === ")"),
    );
    const tokens = end < 0 ? declaration : declaration.slice(0, end);
    const name = tokens.at(-1);
    if (!isIdentifier(name) || name.startsWith("__") || this.#macros.has(name) || tokens.at(-2) === "::")
      return undefined;
    const hasCall = tokens.includes(")");
    return tokens.slice(0, -1).some((token) => token === "*" || (!hasCall && this.#isType(token)))
      ? name
      : undefined;
  }

  #isType(token: string, expanding: readonly string[] = []): boolean {
    const bodies = this.#macros.get(token);
    if (bodies && !expanding.includes(token))
      return bodies.every(
        (body) => !body.includes("(") && body.some((each) => this.#isType(each, [...expanding, token])),
      );
    // The toolkit's qualifiers and attributes begin with an underscore.
    return BUILT_IN.test(token) || (isIdentifier(token) && !token.startsWith("_"));
  }
}

/** The declarations in a list, without what is in angle brackets. `undefined` if `<` may be an operator. */
function split(list: readonly string[]): string[][] | undefined {
  const declarations: string[][] = [[]];
  let [angles, parentheses] = [0, 0];
  for (const token of list) {
    if (token === "<" && declarations.at(-1)?.includes("=")) return undefined;
    if (token === "<") angles++;
    if (token === "(") parentheses++;
    if (token === "," && angles + parentheses === 0) declarations.push([]);
    else if (angles === 0) declarations.at(-1)?.push(token);
    if (token === ">" && --angles < 0) return undefined;
    if (token === ")") parentheses--;
  }
  return angles === 0 ? declarations : undefined;
}
