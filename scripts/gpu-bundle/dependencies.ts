import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { root, workspaceFolders } from "../lib/workspace.ts";

/** Tools that build, check or release. Nothing on a GPU host runs them. */
const LEFT_OUT =
  /^(@arethetypeswrong|@biomejs|@changesets|@microsoft|@types)\/|^(bun|cmake-js|deno|lightningcss|publint|turbo|typescript|yaml)$|musl/;

export const store = join(realpathSync(root), "node_modules/.pnpm");

function packagesIn(modules: string): string[] {
  if (!existsSync(modules)) return [];
  return readdirSync(modules)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) =>
      name.startsWith("@") ? readdirSync(join(modules, name)).map((inner) => `${name}/${inner}`) : [name],
    );
}

/** The folders of pnpm's store that tests, examples and benchmarks can reach. */
export function neededDependencies(): Set<string> {
  const needed = new Set<string>();
  const visit = (modules: string) => {
    for (const name of packagesIn(modules)) {
      if (LEFT_OUT.test(name) || !existsSync(join(modules, name))) continue;
      const [entry] = relative(store, realpathSync(join(modules, name))).split(sep);
      if (entry === ".." || needed.has(entry)) continue;
      needed.add(entry);
      visit(join(store, entry, "node_modules"));
    }
  };
  for (const folder of workspaceFolders()) visit(join(folder, "node_modules"));
  return needed;
}

/** The links through which each workspace folder finds its dependencies, relative to the root. */
export function dependencyLinks(): string[] {
  return workspaceFolders()
    .map((folder) => join(folder, "node_modules"))
    .flatMap((modules) => [".bin", ...packagesIn(modules)].map((name) => join(modules, name)))
    .filter((path) => existsSync(path))
    .map((path) => relative(root, path));
}
