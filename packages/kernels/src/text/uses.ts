// The names that a function takes from outside itself.
import { misuse } from "@cuda-node/core/extend";
import type { AnyNode } from "acorn";
import { type AnyFunction, isCounter, keyOf, parseFunction, pathOf } from "./parse.ts";
import { Refusal } from "./refusal.ts";

/** Lists the constants and helpers that a function names: `() => ({ SCALE, helper })`. */
export type Uses = () => object;

/** What is known of a function beyond its text. */
export interface Declaration {
  readonly uses: Uses | undefined;
  /** Has the stack of the call that was given the function. */
  readonly trace: { readonly stack?: string };
}

/** The key under which a helper keeps its declaration. It is in the global registry, for another copy of this package. */
export const DECLARATION: unique symbol = Symbol.for("cuda-node.deviceFunction");

export function declarationOf(fn: AnyFunction): Declaration | undefined {
  return (fn as { [DECLARATION]?: Declaration })[DECLARATION];
}

/** `callee` is the public function that the user called. */
export function declare(subject: string, uses: unknown, callee: AnyFunction): Declaration {
  if (uses !== undefined && typeof uses !== "function")
    throw misuse(`${subject}: uses`, "a function such as () => ({ SCALE, helper })", uses);
  const trace = {};
  Error.captureStackTrace(trace, callee);
  return { uses: uses as Uses | undefined, trace };
}

function resultOf(node: AnyNode | null | undefined): AnyNode | undefined {
  if (node?.type === "SequenceExpression") return resultOf(node.expressions.at(-1));
  if (node?.type === "ReturnStatement") return resultOf(node.argument);
  if (node?.type !== "BlockStatement") return node ?? undefined;
  return resultOf(
    node.body.find((each) => each.type !== "ExpressionStatement" || !isCounter(each.expression)),
  );
}

/** The values by the expressions that give them. Tools rename those as they do in the function, and leave the keys. */
export function outerNames(uses: Uses | undefined): Map<string, unknown> {
  const names = new Map<string, unknown>();
  if (uses === undefined) return names;
  const listed = resultOf(parseFunction(uses).node.body);
  const wrong = new Refusal("`uses` needs to list names and nothing else, as in () => ({ SCALE, helper }).");
  if (listed?.type !== "ObjectExpression") throw wrong;
  const values = uses() as Record<string, unknown>;
  for (const property of listed.properties) {
    const key = property.type === "Property" ? keyOf(property.key, property.computed) : undefined;
    if (property.type !== "Property" || key === undefined) throw wrong;
    const path = pathOf(property.value);
    // A minifier may have put a constant's value in place of its name, in both functions.
    if (path !== undefined) names.set(path, values[key]);
  }
  return names;
}
