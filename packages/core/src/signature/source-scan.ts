// Reads C++ source as tokens, with every branch of `#if` and no macro expanded.
import { addTo } from "../platform/groups.ts";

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

/** Its word, and the rest of its lines. */
export const DIRECTIVE = /^[ \t]*#[ \t]*(\w*)([^\\\n]*(?:\\.[^\\\n]*)*)/gms;
const DEFINE = /^\s*#\s*define\s+(\w+)(\([^)]*\))?(.*)/s;

export function tokensOf(code: string): string[] {
  return code.match(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'(?:[^'\\\n]|\\.)'|::|\w+|\S/g) ?? [];
}

/** The token that stands for a directive. */
export const DIRECTIVE_TOKEN = "#";

export interface Scanned {
  /** The tokens of the source and of each of the user's headers. */
  readonly files: readonly (readonly string[])[];
  /** The tokens of every definition of each macro. */
  readonly macros: ReadonlyMap<string, readonly (readonly string[])[]>;
  /** The macros that take arguments. */
  readonly functionLike: ReadonlySet<string>;
  /** Whether some of the tokens may never reach the compiler. */
  readonly hasConditions: boolean;
}

/** `codes` have no comments. `flags` are the compiler's, which may define macros too. */
export function scan(codes: readonly string[], flags: readonly string[]): Scanned {
  const macros = new Map<string, string[][]>();
  const functionLike = new Set<string>();
  let hasConditions = false;
  const note = (directive: string): string => {
    hasConditions ||= /^\s*#\s*if/.test(directive);
    const [, name, parameters, body] = DEFINE.exec(directive.replaceAll("\\\n", "")) ?? [];
    if (name !== undefined) addTo(macros, name, tokensOf(body));
    if (parameters !== undefined) functionLike.add(name);
    return DIRECTIVE_TOKEN;
  };
  for (const flag of flags) note(flag.replace(/^(?:-D|--define-macro=)([^=]*)=?/, "#define $1 "));
  const files = codes.map((code) => tokensOf(code.replace(DIRECTIVE, note)));
  return { files, macros, functionLike, hasConditions };
}

/** Each run of tokens that ends at a brace or a semicolon, with that end. It starts with no directive. */
export function* statementsOf(tokens: readonly string[]): Generator<[statement: string[], end: string]> {
  let statement: string[] = [];
  for (const token of tokens) {
    if (token === "{" || token === "}" || token === ";") {
      yield [statement, token];
      statement = [];
    } else if (token !== DIRECTIVE_TOKEN || statement.length > 0) statement.push(token);
  }
  yield [statement, ";"];
}

export const CLASS_KEY = /^(struct|class|union|enum)$/;

const KEYWORDS = new Set(
  `alignas alignof asm auto bool break case catch char char8_t char16_t char32_t class concept const consteval
  constexpr constinit continue decltype default delete do double else enum explicit extern false float for friend
  goto if inline int long mutable namespace new noexcept nullptr operator private protected public register
  requires return short signed sizeof static struct switch template this throw true try typedef typename union
  unsigned using virtual void volatile wchar_t while and or not xor and_eq or_eq not_eq xor_eq bitand bitor compl
  co_await co_return co_yield const_cast dynamic_cast reinterpret_cast static_cast static_assert thread_local
  typeid typeof export __int128 __restrict__ __restrict __VA_ARGS__ __VA_OPT__ __inline__ __func__
  __PRETTY_FUNCTION__`.split(/\s+/),
);

/** Whether a token can name something of the user's. */
export function isIdentifier(token: string | undefined): token is string {
  return token !== undefined && /^[A-Za-z_]/.test(token) && !KEYWORDS.has(token);
}

/** The macros that have one of these tokens in them, or use a macro that does. */
export function macrosWith({ macros }: Scanned, wanted: readonly string[]): Set<string> {
  const users = new Map<string, Set<string>>();
  for (const [name, bodies] of macros) {
    for (const token of bodies.flat()) users.set(token, (users.get(token) ?? new Set()).add(name));
  }
  const found = new Set(wanted);
  for (const token of found) for (const name of users.get(token) ?? []) found.add(name);
  return new Set([...found].filter((token) => macros.has(token)));
}
