import { signatureOf } from "./emit/signatures.ts";
import type { LibraryPlan } from "./plan/index.ts";

/** Everything that a module exports, each with the text that describes it. */
function surface({ functions, constants, types }: LibraryPlan): Map<string, string> {
  return new Map([
    ...functions.map((fn) => [fn.name, signatureOf(fn).slice(fn.name.length)] as const),
    ...constants.map(({ name, expression }) => [name, ` = ${expression}`] as const),
    ...[...types.enums.values()].flatMap(({ name, members }) =>
      Object.entries(members).map(([member, value]) => [`${name}.${member}`, ` = ${value}`] as const),
    ),
    ...[...types.records].map(([name, { output }]) => [name, ` ${output}`] as const),
    ...[...types.aliases].map(([name, { type }]) => [name, ` = ${type}`] as const),
  ]);
}

/** What was removed (-), changed (~) and added (+) between two plans of a library. */
export function difference(before: LibraryPlan, after: LibraryPlan): string {
  const old = surface(before);
  const now = surface(after);
  const removed = [...old].filter(([name]) => !now.has(name)).map(([name, text]) => `- ${name}${text}`);
  const added = [...now].filter(([name]) => !old.has(name)).map(([name, text]) => `+ ${name}${text}`);
  const changed = [...now]
    .filter(([name, text]) => old.has(name) && old.get(name) !== text)
    .map(([name, text]) => `~ ${name}${text}\n    was${old.get(name)}`);
  const releases = `${before.types.model.release} to ${after.types.model.release}`;
  const counts = `${added.length} added, ${changed.length} changed, ${removed.length} removed`;
  return [`${after.library.name} ${releases}: ${counts}`, ...removed, ...changed, ...added].join("\n  ");
}
