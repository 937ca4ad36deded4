import type { Tables } from "../harness/markdown.ts";

/** It stops at any other comment, so that a lost end marker cannot swallow the prose after it. */
const MARKED_TABLE = /<!-- table: (\S+) -->(\r?\n)(?:(?!<!--).)*(<!-- end -->)?/gs;

/** Replaces what stands between each `<!-- table: name -->` of a page and its `<!-- end -->`. */
export function rewriteTables(page: string, tables: Tables): string {
  return page.replace(MARKED_TABLE, (_, name: string, newline: string, end: string | undefined) => {
    if (!end) throw new Error(`The table ${name} has no <!-- end -->.`);
    if (!tables[name]) throw new Error(`There is no table named ${name}.`);
    return [`<!-- table: ${name} -->`, ...tables[name], end].join(newline);
  });
}
