import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Case, Cases } from "./case.ts";

const casesFolder = fileURLToPath(new URL("../cases", import.meta.url));

export interface Group {
  readonly name: string;
  readonly folder: string;
  readonly cases: readonly (readonly [name: string, settings: Case])[];
}

export async function loadCases(folder: string): Promise<Cases> {
  return (await import(pathToFileURL(join(folder, "cases.ts")).href)).default;
}

/** The cases whose `group/name` matches `filter`. A group that does not load is reported and left out. */
export async function findGroups(filter: RegExp, fail: (message: string) => void): Promise<Group[]> {
  const groups: Group[] = [];
  for (const name of readdirSync(casesFolder)) {
    const folder = join(casesFolder, name);
    try {
      const cases = Object.entries(await loadCases(folder)).filter(([key]) => filter.test(`${name}/${key}`));
      if (cases.length > 0) groups.push({ name, folder, cases });
    } catch (error) {
      fail(`${name}: ${error}`);
    }
  }
  return groups;
}
