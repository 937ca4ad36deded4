import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ANNOTATIONS } from "./annotations/index.ts";
import { emitModule } from "./emit/module.ts";
import { emitNames } from "./emit/names.ts";
import { emitShapes } from "./emit/shapes.ts";
import { emitVersions } from "./emit/versions.ts";
import { librariesOf, MAJORS, type Major } from "./libraries.ts";
import type { Model } from "./model.ts";
import { type LibraryPlan, plan } from "./plan/index.ts";
import { ROOT, readModel } from "./store.ts";

const SHAPES = "packages/native/cpp/generated/shapes.inc";
const PREFIXES = "tools/generator/models/enum-prefixes.generated.json";

/** The prefix that each library's enums lose. An entry never changes, so new members cannot rename old ones. */
export type Prefixes = Record<string, Record<string, string>>;

export const readText = (path: string): string => readFileSync(join(ROOT, path), "utf8");
export const readPrefixes = (): Prefixes => JSON.parse(readText(PREFIXES)).prefixes;

/** Plans a major's libraries. Throws one error for all that need annotations. */
export function planMajor(
  major: Major,
  prefixes: Prefixes,
  modelOf: (library: string) => Model = (library) => readModel(major, library),
): LibraryPlan[] {
  const problems: string[] = [];
  const plans = librariesOf(major).flatMap((library) => {
    prefixes[library.name] ??= {};
    try {
      return [plan(library, major, modelOf(library.name), ANNOTATIONS[library.name], prefixes[library.name])];
    } catch (error) {
      problems.push((error as Error).message);
      return [];
    }
  });
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return plans;
}

/** The text of every generated file, by its path from the root. It needs only the committed models. */
export function generate(): Map<string, string> {
  const prefixes = readPrefixes();
  // The newest headers have the most members, and so the safest prefix.
  const plans = MAJORS.toReversed()
    .map((major) => planMajor(major, prefixes))
    .reverse()
    .flat();
  const shapes = plans.flatMap(({ functions }) => functions.map(({ shape }) => shape));
  return new Map([
    ...plans.map((planned): [string, string] => [
      `packages/bindings-${planned.major}/src/generated/${planned.library.name}.ts`,
      emitModule(planned),
    ]),
    [SHAPES, emitShapes(readText(SHAPES), shapes)],
    [PREFIXES, `${JSON.stringify({ format: 1, rebuild: "npm run generate", prefixes }, null, 1)}\n`],
    ["packages/emulator/src/driver/generated/versions.ts", emitVersions()],
    ["docs/names.generated.md", emitNames(plans)],
  ]);
}
