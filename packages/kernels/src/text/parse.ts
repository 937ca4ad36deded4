import { requireFrom } from "@cuda-node/core/extend";
import type * as Acorn from "acorn";
import { MOST_CHARACTERS, Refusal } from "./refusal.ts";

export type AnyFunction = (...args: never[]) => unknown;

export interface Parsed {
  /** The function's text inside the brackets that let it parse. Nodes have their places in this. */
  readonly text: string;
  readonly node: Acorn.Function;
}

export function textOf(fn: AnyFunction): string {
  return Function.prototype.toString.call(fn);
}

export function parseFunction(fn: AnyFunction): Parsed {
  const own = textOf(fn);
  if (own.length > MOST_CHARACTERS) {
    throw new Refusal(
      `The function has ${own.length} characters, and the most is ${MOST_CHARACTERS}. Use loops, or split it into several kernels.`,
    );
  }
  // Loaded here, so that a program which only imports the package does not wait for it.
  const { parseExpressionAt } = requireFrom<typeof Acorn>(import.meta.filename, "acorn");
  for (const text of [`(${own})`, `({${own}})`]) {
    try {
      const root = parseExpressionAt(text, 0, { ecmaVersion: "latest", allowImportExportEverywhere: true });
      const node = root.type === "ObjectExpression" ? (root.properties[0] as Acorn.Property).value : root;
      if (node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression")
        return { text, node };
    } catch (error) {
      if (!(error instanceof SyntaxError) || /stack space/.test(error.message))
        throw new Refusal("The function nests too deeply. Give its parts names.");
    }
  }
  const label = fn.name ? `The function ${fn.name}` : "This function";
  throw new Refusal(
    `${label} is built in, bound or a class, and has no text to translate. Write it as a plain function.`,
  );
}

/** The names in `a.b["c"]`, joined by dots. Tools write an imported name so. */
export function pathOf(node: Acorn.AnyNode): string | undefined {
  if (node.type === "Identifier") return node.name;
  if (node.type === "ThisExpression") return "this";
  if (node.type === "SequenceExpression") return pathOf(node.expressions.at(-1) as Acorn.Expression);
  if (node.type !== "MemberExpression") return undefined;
  const [object, key] = [pathOf(node.object), keyOf(node.property, node.computed)];
  return object === undefined || key === undefined ? undefined : `${object}.${key}`;
}

/** A property's name, where it is written out. */
export function keyOf(key: Acorn.AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "Literal") return `${key.value}`;
  return key.type === "Identifier" && !isComputed ? key.name : undefined;
}

/** Whether it is one of Istanbul's counters, such as `cov_1a2b().s[0]++`. */
export function isCounter(node: Acorn.AnyNode): boolean {
  if (node.type !== "UpdateExpression") return false;
  let root: Acorn.AnyNode = node.argument;
  while (root.type === "MemberExpression") root = root.object;
  return root.type === "CallExpression" && /^cov_/.test(pathOf(root.callee) ?? "");
}

/** Whether it looks like the call with which esbuild keeps an inner function's name: `__name(fn, "fn")`. */
export function keepsName({ callee, arguments: list }: Acorn.CallExpression): boolean {
  return (
    callee.type === "Identifier" && list.length === 2 && typeof (list[1] as Acorn.Literal).value === "string"
  );
}

export function childrenOf(node: Acorn.AnyNode): Acorn.AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((child) => typeof child?.type === "string");
}
