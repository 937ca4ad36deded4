// Guesses about C++ source. The compiler confirms each one, so a wrong guess costs only time.

const COMMENT_OR_LITERAL =
  /\/\/[^\\\n]*(?:\\.[^\\\n]*)*|\/\*.*?(?:\*\/|$)|\bR"([^\s(]{0,16})\(.*?\)\1"|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|(?<![0-9a-fA-F])'[^'\\\n]*(?:\\.[^'\\\n]*)*'/gs;

/** The text with comments and raw strings turned to spaces, so that every offset and line stays. */
export function withoutComments(text: string): string {
  return text.replace(COMMENT_OR_LITERAL, (found) =>
    found[0] === "/" || found[0] === "R"
      ? found.replace(/[^\n]+/g, (line) => " ".repeat(line.length))
      : found,
  );
}

const DIRECTIVE = /^[ \t]*#[^\\\n]*(?:\\.[^\\\n]*)*/gms;

function tokensOf(code: string): string[] {
  return code.match(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'(?:[^'\\\n]|\\.)'|::|\w+|\S/g) ?? [];
}

const IDENTIFIER = /^[A-Za-z_]\w*$/;

/** Names, each as its namespaces and then itself. */
export interface Guesses {
  readonly kernels: readonly string[][];
  readonly variables: readonly string[][];
}

/** The kernels and device variables that seem to be defined once and are no templates. */
export function guessDefinitions(codes: readonly string[]): Guesses {
  const kernels = new Map<string, string[] | undefined>();
  const variables = new Map<string, string[]>();
  for (const code of codes) {
    const scopes: (string[] | undefined)[] = [];
    let statement: string[] = [];
    for (const token of tokensOf(code.replace(DIRECTIVE, ""))) {
      if (!"{};".includes(token)) {
        statement.push(token);
        continue;
      }
      const scope = scopes.includes(undefined) ? undefined : (scopes as string[][]).flat();
      const kernel = token === "{" && statement.includes("__global__") && declaredName(statement);
      if (scope && kernel) {
        const key = [...scope, kernel].join("::");
        kernels.set(key, kernels.has(key) || statement.includes("template") ? undefined : [...scope, kernel]);
      } else if (scope) {
        for (const name of variableNames(statement))
          variables.set([...scope, name].join("::"), [...scope, name]);
      }
      if (token === "{") scopes.push(namespacesOpenedBy(statement));
      else if (token === "}") scopes.pop();
      statement = [];
    }
  }
  return {
    kernels: [...kernels.values()].filter((path) => path !== undefined),
    variables: [...variables.values()],
  };
}

/** The names in `__constant__ float a[4], b = 1`. A declaration with parentheses may be a function's, and gives none. */
function variableNames(statement: string[]): string[] {
  if (!statement.some((token) => /^__(device|constant|managed)__$/.test(token))) return [];
  const declarators = statement
    .join(" ")
    .replace(/\[[^\]]*\]|<[^=]*>/g, "")
    .replace(/=.*/, "");
  if (/[(]|\b(template|operator|extern|__shared__)\b/.test(declarators)) return [];
  return declarators
    .split(",")
    .flatMap((each) => /(?<!:: )\b([A-Za-z]\w*)\s*$/.exec(each)?.[1] ?? [])
    .filter((name) => !KEYWORDS.has(name));
}

function namespacesOpenedBy(statement: string[]): string[] | undefined {
  if (statement.at(-1) === '"C"') return [];
  const names = statement.slice(1).filter((token) => token !== "::");
  return statement[0] === "namespace" && names.length > 0 ? names : undefined;
}

/** The word before the last list in parentheses. */
function declaredName(statement: string[]): string | undefined {
  let depth = 0;
  for (let at = statement.lastIndexOf(")"); at > 0; at--) {
    depth += statement[at] === ")" ? 1 : statement[at] === "(" ? -1 : 0;
    if (depth > 0) continue;
    const name = statement[at - 1];
    return IDENTIFIER.test(name) && !name.startsWith("__") && statement[at - 2] !== "::" ? name : undefined;
  }
  return undefined;
}

const KEYWORDS = new Set(
  `alignas alignof asm auto bool break case catch char char8_t char16_t char32_t class concept const consteval
  constexpr constinit continue decltype default delete do double else enum explicit extern false float for friend
  goto if inline int long mutable namespace new noexcept nullptr operator private protected public register
  requires return short signed sizeof static struct switch template this throw true try typedef typename union
  unsigned using virtual void volatile wchar_t while and or not xor __int128 __restrict__ __restrict`.split(
    /\s+/,
  ),
);

/** Each name costs the compiler about half a millisecond. */
const MOST_FIELD_NAMES = 600;

/** Every word that may be the name of a struct's field. */
export function guessFieldNames(codes: readonly string[]): string[] {
  const names = new Set<string>();
  for (const code of codes) {
    collectFields(tokensOf(code.replace(DIRECTIVE, "")), [], names);
    // A macro may hold a struct, or only some of its fields.
    for (const [directive] of code.matchAll(DIRECTIVE)) {
      if (directive.includes(";")) collectFields(tokensOf(directive.replaceAll("\\", "")), [true], names);
    }
  }
  return [...names].filter((name) => IDENTIFIER.test(name) && !KEYWORDS.has(name)).slice(0, MOST_FIELD_NAMES);
}

/** `inStruct` has an entry for each open bracket: whether fields can be named directly inside it. */
function collectFields(tokens: string[], inStruct: boolean[], names: Set<string>): void {
  let opensStruct = false;
  for (const [at, token] of tokens.entries()) {
    const previous = tokens[at - 1] ?? "";
    const inside = inStruct.at(-1) === true;
    if (inside && (";,=[{:)".includes(token) || token === "__attribute__" || token === "alignas")) {
      names.add(previous);
    }
    if (token === "struct" || token === "class" || token === "union") opensStruct = true;
    else if (token === "(") {
      inStruct.push(inside && (/^[A-Z][A-Z\d_]+$/.test(previous) || tokens[at + 1] === "*"));
      if (!/^(alignas|__align__|__attribute__|aligned|\(|[A-Z\d_]+)$/.test(previous)) opensStruct = false;
    } else if (token === "{") inStruct.push(opensStruct);
    else if (token === "}" || token === ")") inStruct.pop();
    if (token === "{" || token === ";") opensStruct = false;
  }
}
