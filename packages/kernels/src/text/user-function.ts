import type { AnyNode } from "acorn";
import { type Location, Origin } from "./origin.ts";
import { type AnyFunction, type Parsed, parseFunction } from "./parse.ts";
import { type Declaration, outerNames } from "./uses.ts";

const MOST_SHOWN = 100;

export function shortened(text: string): string {
  const line = text
    .trim()
    .slice(0, 4 * MOST_SHOWN)
    .replace(/\s+/g, " ");
  return line.length > MOST_SHOWN ? `${line.slice(0, MOST_SHOWN)}…` : line;
}

/** A function of the user's, with the names that it takes from outside and the file that it is in. */
export class UserFunction {
  readonly name: string;
  readonly parsed: Parsed;
  readonly declaration: Declaration;
  readonly outer: ReadonlyMap<string, unknown>;
  readonly origin: Origin;

  constructor(fn: AnyFunction, declaration: Declaration) {
    this.name = fn.name;
    this.parsed = parseFunction(fn);
    this.declaration = declaration;
    this.outer = outerNames(declaration.uses);
    this.origin = new Origin(this.parsed, declaration);
  }

  codeOf(node: AnyNode): string {
    return shortened(this.parsed.text.slice(node.start, node.end));
  }

  locate(node: AnyNode): Location | undefined {
    return this.origin.locate(node);
  }
}
