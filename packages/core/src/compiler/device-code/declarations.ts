// Cuts a translation unit into its declarations, and tells what each declares and where it runs.
// It reads no further than a declaration's head, so the host's code may use whatever it likes.
import { CLASS_KEY, isIdentifier } from "../../signature/source-scan.ts";
import { isWord, type Span, type Tokens } from "./tokens.ts";

export interface Declaration extends Span {
  readonly kind: "function" | "class" | "variable" | "alias" | "using namespace" | "assertion";
  /** The first is its own name. A class adds what is declared with it, and an enum its enumerators. */
  readonly names: readonly string[];
  /** The name before the `::` of its own. */
  readonly qualifier: string | undefined;
  /** Its words outside all brackets, up to its parameters or its value. */
  readonly specifiers: readonly string[];
  /** What is between the angle brackets of each `template<...>`. */
  readonly templates: readonly Span[];
  /** Whether it instantiates or specialises a template. */
  readonly isInstance: boolean;
  /** The parenthesis that opens a function's parameters. */
  readonly parameters: number | undefined;
  /** With a constructor's initializers, or a class's bases. */
  readonly body: Span | undefined;
  readonly members: Declaration[];
  readonly owner: Declaration | undefined;
  /** The heads of the namespaces around it, such as `inline namespace v1`. */
  readonly namespaces: readonly string[];
}

type Place = Pick<Declaration, "owner" | "namespaces"> & { readonly depth: number };

/** Their parentheses are not a function's. */
const TAKES_ARGUMENTS =
  /^(__attribute__|__attribute|__declspec|alignas|_Alignas|decltype|typeof|__typeof__|explicit|noexcept|throw|requires|asm|__asm__)$/;
const BASIC_TYPE = /^(void|bool|char|short|int|long|signed|unsigned|float|double|size_t|const)$/;
const BEGINS_DECLARATION = /^(template|namespace|using|typedef|\})$/;
const DEEPEST_SCOPE = 200;

export function looksLikeMacro(word: string): boolean {
  return /^[A-Z][A-Z\d_]{2,}$/.test(word);
}

/** The declarations at namespace scope, in order. What opens and closes a namespace belongs to none. */
export function declarationsOf(tokens: Tokens): Declaration[] {
  const found: Declaration[] = [];
  readScope(
    tokens,
    { start: 0, end: tokens.words.length },
    { owner: undefined, namespaces: [], depth: 0 },
    found,
  );
  return found;
}

function readScope(tokens: Tokens, { start, end }: Span, place: Place, found: Declaration[]): void {
  const { words } = tokens;
  if (place.depth > DEEPEST_SCOPE) return;
  for (let at = start; at < end; ) {
    const brace = scopeOpenedAt(tokens, at);
    if (words[at] === ";") at++;
    else if (/^(public|private|protected)$/.test(words[at]) && words[at + 1] === ":") at += 2;
    else if (brace !== undefined) {
      const head = words[at] === "extern" ? [] : [tokens.spell({ start: at, end: brace })];
      const inner = { ...place, namespaces: [...place.namespaces, ...head], depth: place.depth + 1 };
      readScope(tokens, tokens.inside(brace), inner, found);
      at = tokens.after(brace);
    } else {
      const declaration = readDeclaration(tokens, { start: at, end }, place);
      found.push(declaration);
      at = declaration.end;
    }
  }
}

function scopeOpenedAt(tokens: Tokens, start: number): number | undefined {
  const { words } = tokens;
  if (words[start] === "extern")
    return words[start + 1]?.[0] === '"' && words[start + 2] === "{" ? start + 2 : undefined;
  if (words[words[start] === "inline" ? start + 1 : start] !== "namespace") return undefined;
  let at = start;
  while (at < words.length && !/^[{=;]$/.test(words[at])) at = tokens.after(at);
  return words[at] === "{" ? at : undefined;
}

/** What a declaration begins with. `stop` is the first token that is no specifier and no part of a name. */
interface Head extends Pick<Declaration, "templates" | "isInstance" | "qualifier"> {
  readonly specifiers: string[];
  readonly name: string | undefined;
  readonly stop: number;
}

function readHead(tokens: Tokens, { start, end }: Span): Head {
  const { words } = tokens;
  const specifiers: string[] = [];
  const templates: Span[] = [];
  let [named, isInstance] = [-1, false];
  let at = start;
  while (at < end) {
    const word = words[at];
    if (word === "template") {
      const after = words[at + 1] === "<" ? (tokens.afterArguments(at + 1) ?? at + 2) : at + 1;
      if (after > at + 1) templates.push({ start: at + 2, end: after - 1 });
      isInstance = after <= at + 3;
      at = after;
    } else if (TAKES_ARGUMENTS.test(word) && words[at + 1] === "(") at = tokens.after(at + 1);
    else if (word === "[" && words[at + 1] === "[") at = tokens.after(at);
    else if (word === "<" && tokens.afterArguments(at)) {
      isInstance ||= named === at - 1 && CLASS_KEY.test(words[at - 2]);
      at = tokens.step(at);
    } else if (word === "operator") {
      specifiers.push(word);
      named = at;
      at += words[at + 1] === "(" ? 3 : 2;
      while (at < end && words[at] !== "(" && words[at] !== ";") at++;
    } else if (isWord(word) || /^(::|[*&~]|".*)$/.test(word)) {
      if (isIdentifier(word) && word !== "final" && !/^__\w+__$/.test(word)) named = at;
      specifiers.push(word);
      at++;
    } else break;
  }
  const qualifier = qualifierBefore(tokens, words[named - 1] === "~" ? named - 1 : named);
  return { specifiers, templates, isInstance, name: words[named], qualifier, stop: at };
}

function qualifierBefore({ words, partners }: Tokens, name: number): string | undefined {
  if (words[name - 1] !== "::") return undefined;
  let at = name - 2;
  for (let depth = 0; at >= 0 && (depth > 0 || words[at] === ">"); at = Math.min(at, partners[at]) - 1)
    depth += words[at] === ">" ? 1 : words[at] === "<" ? -1 : 0;
  return isIdentifier(words[at]) ? words[at] : undefined;
}

function readDeclaration(tokens: Tokens, rest: Span, place: Place): Declaration {
  const { words } = tokens;
  const { start } = rest;
  const head = readHead(tokens, rest);
  const { name, stop, specifiers } = head;
  const own = name === undefined ? [] : [name];
  const common = {
    ...head,
    ...place,
    start,
    names: own,
    parameters: undefined,
    body: undefined,
    members: [],
  };
  if (isFunction(tokens, head))
    return { ...common, kind: "function", parameters: stop, ...readFunctionEnd(tokens, head, rest, place) };

  let end = stop;
  while (end < rest.end && words[end] !== ";") end = tokens.after(end);
  const last = end;
  end = Math.min(end + 1, rest.end);
  if (words[start] === "static_assert") return { ...common, kind: "assertion", end };
  if (/^(using|namespace|concept)$/.test(specifiers[0]))
    return { ...common, kind: specifiers[1] === "namespace" ? "using namespace" : "alias", end };

  const key = specifiers.findIndex((word) => CLASS_KEY.test(word));
  let brace = stop;
  if (words[stop] === ":") while (brace < last && words[brace] !== "{") brace = tokens.step(brace);
  const tags = specifiers.slice(key).filter((word) => isIdentifier(word) || word === "*");
  if (key >= 0 && words[brace] === "{") {
    const body = { start: stop, end: tokens.after(brace) };
    const isEnum = specifiers[key] === "enum";
    const enumerators =
      isEnum && !CLASS_KEY.test(specifiers[key + 1] ?? "")
        ? tokens
            .items(tokens.inside(brace))
            .map((item) => words[item.start])
            .filter(isWord)
        : [];
    const names = [...own, ...declaredIn(tokens, { start: body.end, end: last }), ...enumerators];
    if (words[body.end] === "typedef") specifiers.push("typedef");
    const declaration: Declaration = { ...common, kind: "class", names, body, end };
    const inner = { ...place, owner: declaration, depth: place.depth + 1 };
    if (!isEnum) readScope(tokens, tokens.inside(brace), inner, declaration.members);
    return declaration;
  }
  if (key === 0 && stop === last && (tags.length === 1 || head.isInstance))
    return { ...common, kind: "class", end };
  const names = declaredIn(tokens, { start: head.templates.at(-1)?.end ?? start, end: last });
  return { ...common, kind: specifiers.includes("typedef") ? "alias" : "variable", names, end };
}

function isFunction(tokens: Tokens, { name, stop, specifiers }: Head): boolean {
  const { words } = tokens;
  if (words[stop] !== "(" || name === undefined || /^(typedef|using)$/.test(specifiers[0])) return false;
  if (name === "operator") return true;
  if (/^[*&"'\d-]/.test(words[stop + 1])) return false;
  // `constexpr Size size(N, M);` is a variable, unless something shows those to be parameters.
  const isConstant = specifiers.includes("constexpr") && !specifiers.includes("__device__");
  const list = tokens.slice(tokens.inside(stop));
  const hasTypes = list.some((word, at) => BASIC_TYPE.test(word) || (isWord(word) && isWord(list[at + 1])));
  return !isConstant || words[tokens.after(stop)] !== ";" || list.length === 0 || hasTypes;
}

function readFunctionEnd(
  tokens: Tokens,
  { stop, specifiers }: Head,
  rest: Span,
  { owner }: Place,
): Pick<Declaration, "end" | "body"> {
  const { words, lines } = tokens;
  let at = tokens.after(stop);
  // A macro of a header that was left out, such as one that registers an operator, needs no semicolon.
  const isMacro = !owner && specifiers.length === 1 && looksLikeMacro(specifiers[0]);
  const isFollowed =
    BEGINS_DECLARATION.test(words[at] ?? "}") || (isWord(words[at]) && lines[at] > lines[at - 1]);
  if (isMacro && isFollowed) return { end: at, body: undefined };
  let initializers: number | undefined;
  for (; at < rest.end && words[at] !== ";"; at = tokens.after(at)) {
    if (words[at] === ":") initializers ??= at;
    if (words[at] === "{" && (initializers === undefined || /^([)}]|\.\.\.)$/.test(words[at - 1])))
      return { end: tokens.after(at), body: { start: initializers ?? at, end: tokens.after(at) } };
  }
  return { end: Math.min(at + 1, rest.end), body: undefined };
}

/** The names in `float a[4] = {}, *b, (*c)(int)`. */
function declaredIn(tokens: Tokens, list: Span): string[] {
  return tokens.items(list).flatMap((item) => tokens.words[declaratorIn(tokens, item) ?? -1] ?? []);
}

/** Where one declarator, or one parameter, has its name. */
export function declaratorIn(tokens: Tokens, { start, end }: Span): number | undefined {
  const { words } = tokens;
  let name: number | undefined;
  for (let at = start; at < end && !/^[={:]$/.test(words[at]); at = tokens.step(at)) {
    const isGrouped = words[at] === "(" && !TAKES_ARGUMENTS.test(words[at - 1]);
    if (isGrouped)
      return (
        (tokens
          .slice(tokens.inside(at))
          .slice(0, 3)
          .some((word) => /^[*&]$/.test(word)) &&
          /^[([]$/.test(words[tokens.after(at)]) &&
          declaratorIn(tokens, tokens.inside(at))) ||
        name
      );
    if (isIdentifier(words[at]) && !/^__\w+__$/.test(words[at])) name = at;
  }
  return name;
}

/** A declaration and all that it holds. */
export function* withMembers(declaration: Declaration): Generator<Declaration> {
  yield declaration;
  for (const member of declaration.members) yield* withMembers(member);
}
