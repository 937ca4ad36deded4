// Runs passes over a function until one learns nothing, and words a refusal.

import { CompileError } from "@cuda-node/core";
import type { AnyNode } from "acorn";
import { callOf } from "../text/origin.ts";
import type { AnyFunction } from "../text/parse.ts";
import { Refusal } from "../text/refusal.ts";
import { shortened, UserFunction } from "../text/user-function.ts";
import type { Declaration } from "../text/uses.ts";
import type { Rendered } from "./lines.ts";
import { Memo } from "./memo.ts";
import { locationOf, Pass, type Progress, type Settings, type Site } from "./pass.ts";
import { render } from "./render.ts";

function explain(
  subject: string,
  { message }: Refusal,
  declaration: Declaration,
  site: Site | undefined,
): CompileError {
  const location = site ? locationOf(site) : callOf(declaration.trace);
  const lines = [`${subject}: ${message}`];
  for (let each = site; each !== undefined; each = each.caller) {
    const own = each.owner.locate(each.node) ?? (each.caller ? undefined : location);
    const place = own ? ` at ${own.file}:${own.line}` : "";
    lines.push(`  ${each === site ? "in" : "from"} ${each.owner.codeOf(each.node)}${place}`);
    if (each === site && own?.text) lines.push(`    ${own.line} | ${shortened(own.text)}`);
  }
  if (site === undefined && location) lines.push(`  at ${location.file}:${location.line}`);
  const log = lines.join("\n");
  return new CompileError(log, log, [
    { severity: "error", message, file: location?.file, line: location?.line },
  ]);
}

function finish(pass: Pass): Rendered[] {
  for (const [copy, site] of pass.changedCopies) {
    pass.site = site;
    if (!pass.storedCopies.has(copy))
      throw new Refusal(
        "This changes a copy of an element, which is never stored. Write it back with x[i] = p, or assign to x[i].field itself.",
      );
  }
  const body = render([...pass.opening, ...pass.lines], pass.checks);
  const words = new Set(body.flatMap(({ text }) => text.match(/\w+/g) ?? []));
  const used = [...pass.optional].filter(([name]) => words.has(name));
  return [...used.map(([, text]) => ({ text, depth: 1 })), ...body];
}

export interface Translation<T> {
  readonly pass: Pass;
  readonly owner: UserFunction;
  readonly body: readonly Rendered[];
  readonly result: T;
}

/** `write` makes the arguments, calls the function and deals with its result. `subject` starts a refusal's message. */
export function translate<T>(
  subject: (owner: UserFunction | undefined) => string,
  fn: AnyFunction,
  declaration: Declaration,
  settings: Settings,
  write: (pass: Pass, owner: UserFunction) => T,
): Translation<T> {
  const [memo, progress] = [
    new Memo(),
    { lessons: 0, steps: 0, size: 0, helpers: new Map() } satisfies Progress,
  ];
  let owner: UserFunction | undefined;
  for (;;) {
    const { lessons } = progress;
    let pass: Pass | undefined;
    try {
      owner ??= new UserFunction(fn, declaration);
      pass = new Pass(
        settings,
        progress,
        { owner, node: owner.parsed.node as AnyNode, caller: undefined },
        memo,
      );
      const result = write(pass, owner);
      if (progress.lessons === lessons) return { pass, owner, body: finish(pass), result };
    } catch (error) {
      const refusal =
        error instanceof RangeError && /call stack/.test(error.message)
          ? new Refusal("The function nests too deeply. Give its parts names.")
          : error;
      if (!(refusal instanceof Refusal)) throw error;
      // A variable that was taken for a constant may be the cause.
      if (progress.lessons === lessons) throw explain(subject(owner), refusal, declaration, pass?.site);
    }
  }
}
