import type { AnyNode } from "acorn";
import { Refusal } from "../text/refusal.ts";

const WAITING = "A kernel cannot wait or yield. Use t.syncThreads() for a barrier.";
const CLASSES = "A kernel has no classes and no `this`. Use plain objects and functions.";
const THROWING = "A kernel has no exceptions. Return early, and write a flag to a buffer.";

const ADVICE: Partial<Record<AnyNode["type"], string>> = {
  NewExpression:
    "A kernel cannot allocate. Use t.local(type, length), t.shared(type, length), a tuple or a plain object.",
  ForInStatement: "A kernel has no for...in. Write for...of, or count with for (let i = 0; i < n; i++).",
  ThrowStatement: THROWING,
  TryStatement: THROWING,
  ThisExpression: CLASSES,
  ClassDeclaration: CLASSES,
  ClassExpression: CLASSES,
  AwaitExpression: WAITING,
  YieldExpression: WAITING,
  ArrowFunctionExpression: WAITING,
  FunctionExpression: WAITING,
  FunctionDeclaration: WAITING,
  UnaryExpression:
    "A kernel has no `typeof` or `delete`. Every value's type and fields are fixed when it is translated.",
  Literal: "A kernel has no strings or regular expressions. Use numbers.",
};

/** The refusal of what is outside the subset. */
export function unsupported({ type }: AnyNode): Refusal {
  return new Refusal(
    ADVICE[type] ??
      "A kernel cannot have this. Work it out before the launch, and pass the result as an argument.",
  );
}
