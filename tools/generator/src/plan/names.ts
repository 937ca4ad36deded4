import type { Pattern } from "../annotations/notes.ts";

/** `cuGLGetDevices` becomes `glGetDevices`, and `cuCtxGetDevice_v2` becomes `ctxGetDeviceV2`. */
export function functionName(name: string, prefix: string): string {
  return name
    .slice(prefix.length)
    .replace(/^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)/, (first) => first.toLowerCase())
    .replace(/_v(\d+)$/, "V$1");
}

/** Drops what only says that a parameter is a pointer or an output. */
export function outputName(name: string): string {
  return name
    .replace(/(?<=.)(_out|Out)$/, "")
    .replace(/^(?:ph?(?=[A-Z])|p(?=ctx|min|max))(.)/, (_whole, first) => first.toLowerCase());
}

const RESERVED = new Set([
  "function",
  "default",
  "in",
  "new",
  "class",
  "delete",
  "library",
  "routine",
  "status",
]);

/** A parameter's name, where JavaScript or the generated function has another use for C's. */
export const identifier = (name: string): string => (RESERVED.has(name) ? `${name}_` : name);

export const propertyKey = (name: string): string =>
  /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name);

const compiled = new Map<Pattern, RegExp>();

export function matches(pattern: Pattern, name: string): boolean {
  if (!compiled.has(pattern)) compiled.set(pattern, new RegExp(`^(?:${pattern})$`, "i"));
  return (compiled.get(pattern) as RegExp).test(name);
}

/** Compares without underscores, so that one pattern serves `WAIT_EVENT` and `WaitEvent`. */
export const matchesWords = (pattern: Pattern, name: string): boolean =>
  matches(pattern.replaceAll("_", ""), name.replaceAll("_", ""));

/** What annotations call a type. */
export function typeKey(name: string): string {
  return name
    .replace(/^(struct|union|enum) /, "")
    .replace(/(_?v\d+)?(_st|_t|_enum|_union)?(?=$|\.)/i, "")
    .replace(/^(cudla|cuda|cu|nvml|nccl)/i, "")
    .replaceAll("_", "");
}

/** The last entry whose pattern accepts a name. */
export function lookUp<Value>(
  table: Readonly<Record<Pattern, Value>> | undefined,
  name: string,
): Value | undefined {
  return Object.entries(table ?? {}).findLast(([pattern]) => matchesWords(pattern, name))?.[1];
}

const words = (name: string): string[] =>
  /^[A-Z]+_/.test(name) ? name.split(/(?<=_)/) : name.split(/(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])/);

/** The whole words that an enum's members share, leaving each of them a name. */
export function sharedPrefix(enumName: string, all: readonly string[]): string {
  // A last member that counts the others is often named unlike them, as CU_JIT_NUM_INPUT_TYPES is.
  const members = all.length > 2 && /_NUM_/.test(all[all.length - 1]) ? all.slice(0, -1) : all;
  const [first, ...others] = members.map(words);
  // With one member there is nothing to compare, so the words that the enum's own name has are dropped.
  const inName = (word: string): boolean =>
    enumName.toLowerCase().includes(word.replace("_", "").toLowerCase());
  const shared = (word: string, index: number): boolean =>
    index < first.length - 1 &&
    (others.length === 0
      ? inName(word)
      : others.every((other) => other[index] === word && index < other.length - 1));
  const end = first.findIndex((word, index) => !shared(word, index));
  const allNumbers = members.every((member) => /^\d/.test(words(member)[end]));
  return first.slice(0, allNumbers ? end - 1 : end).join("");
}
