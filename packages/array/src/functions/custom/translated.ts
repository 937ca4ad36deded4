// The user's functions as scalar functions of the engine's.
import { checkFunction } from "@cuda-node/core/extend";
import {
  type AnyFunction,
  declarationOf,
  declare,
  fingerprint,
  type NumberType,
  type Outcome,
  translateScalar,
  type Uses,
} from "@cuda-node/kernels/internal";

export interface Request {
  /** The public function that the user called. */
  readonly callee: AnyFunction;
  readonly subject: string;
  readonly fn: unknown;
  readonly uses: Uses | undefined;
  readonly inputs: readonly (NumberType | "plain")[];
  readonly asked: NumberType | readonly NumberType[] | undefined;
  /** Tells apart requests with the same subject and inputs whose `choose` differs. */
  readonly variant: string;
  choose(outcome: Outcome): NumberType;
}

const MOST_KEPT = 1000;
const kept = new Map<string, ReturnType<typeof translateScalar>>();

/** Found by the function's text, since a function that is written in a loop is a new object at each turn. */
export function translated(request: Request): ReturnType<typeof translateScalar> {
  const { subject, inputs, asked, callee } = request;
  checkFunction(subject, request.fn);
  const fn = request.fn as AnyFunction;
  const own = request.uses === undefined ? declarationOf(fn) : undefined;
  const uses = own?.uses ?? request.uses;
  if (uses !== undefined && typeof uses !== "function") declare(subject, uses, callee);
  let key = subject + request.variant;
  for (const type of inputs) key += type === "plain" ? " -" : ` ${type.id}`;
  if (asked !== undefined)
    key += Array.isArray(asked) ? `[${asked.map(({ id }) => id)}]` : `>${(asked as NumberType).id}`;
  key += `\0${fingerprint(fn, uses)}`;
  let found = kept.get(key);
  if (found === undefined) {
    found = translateScalar({ ...request, fn, declaration: own ?? declare(subject, uses, callee) });
    if (kept.size >= MOST_KEPT) kept.delete(kept.keys().next().value as string);
    kept.set(key, found);
  }
  return found;
}
