import type { Annotations } from "../annotations/notes.ts";
import { type Library, type Major, stemOf } from "../libraries.ts";
import { type CConstant, isOpaque, isPointer, isRecord, isSignature, type Model } from "../model.ts";
import { type PlannedFunction, planFunction } from "./functions.ts";
import { functionName, matches } from "./names.ts";
import { type Offsets, offsetsOf } from "./records.ts";
import { Types, untagged } from "./values.ts";

export interface PlannedConstant {
  readonly name: string;
  readonly expression: string;
}

/** Everything that has been decided about one library. */
export interface LibraryPlan {
  readonly library: Library;
  readonly major: Major;
  readonly types: Types;
  readonly functions: readonly PlannedFunction[];
  readonly constants: readonly PlannedConstant[];
  /** The structs that are only laid out. */
  readonly offsets: ReadonlyMap<string, Offsets>;
  /** The functions that end C's use of what another was given. Their last parameter is its handle. */
  readonly releasing: ReadonlySet<string>;
}

function constantExpression(types: Types, { kind, value, cast = "" }: CConstant): string {
  if (kind === "string") return JSON.stringify(value);
  if (kind === "integer" || kind === "float") return value;
  const handle = kind === "pointer" && cast in types.model.types;
  return handle ? `${value}n as ${types.value(cast).output}` : `${value}n`;
}

/** Callbacks are typed where they are used, and an opaque struct only through its pointer. */
function hasDeclaration(types: Types, name: string): boolean {
  const real = types.resolve(name);
  return !isOpaque(real) && !isSignature(real) && (!isPointer(real) || types.isValue(name));
}

/** Throws one error that lists every declaration that needs an annotation. */
export function plan(
  library: Library,
  major: Major,
  model: Model,
  annotations: Annotations,
  prefixes: Record<string, string>,
): LibraryPlan {
  const types = new Types(model, annotations, prefixes);
  const problems = new Set<string>();
  function attempt<Result>(subject: string, decide: () => Result): Result[] {
    try {
      return [decide()];
    } catch (error) {
      problems.add(`${subject}${(error as Error).message}`);
      return [];
    }
  }

  const offsets = new Map<string, Offsets>();
  for (const name of Object.keys(model.types)) {
    if (model.foreign.includes(name) || !hasDeclaration(types, name)) continue;
    const real = types.resolve(name);
    if (!isRecord(real) || !matches(annotations.laidOut ?? "", untagged(name)))
      attempt("", () => types.value(name));
    else if (!name.includes(" ")) offsets.set(name, offsetsOf(real));
  }
  const functions = Object.entries(model.functions)
    .filter(([name]) => !matches(annotations.unusable ?? "", stemOf(library, name)))
    .flatMap(([name, declared]) => attempt(`${name}: `, () => planFunction(types, library, name, declared)));
  if (problems.size > 0) {
    const heading = `${library.name} ${model.release} needs annotations, in tools/generator/src/annotations:`;
    throw new Error([heading, ...problems].join("\n  "));
  }

  const fromHeaders = Object.entries(model.constants).map(([name, constant]) => ({
    name,
    expression: constantExpression(types, constant),
  }));
  const added = Object.entries(annotations.constants ?? {}).map(([name, value]) => ({
    name,
    expression: typeof value === "bigint" ? `${value}n` : `${value}`,
  }));
  const untils = functions.flatMap((fn) => fn.arguments.flatMap(({ until }) => until ?? []));
  const releasing = new Set(untils.map((stem) => functionName(stem, "")));
  return { library, major, types, functions, constants: [...fromHeaders, ...added], offsets, releasing };
}
