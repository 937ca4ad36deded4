// A helper is written out at each call, and so has the types and ranges of that call's arguments.
import type * as Ast from "acorn";
import { callStandard } from "../operations/standard-library.ts";
import { type AnyFunction, childrenOf } from "../text/parse.ts";
import { Refusal } from "../text/refusal.ts";
import { UserFunction } from "../text/user-function.ts";
import { declarationOf } from "../text/uses.ts";
import { type Callable, fixed, UNDEFINED, type Value } from "../values/value.ts";
import { stabilise } from "./aggregates.ts";
import { destructureList, evaluate } from "./expressions.ts";
import { type Frame, Label, Scope } from "./frame.ts";
import type { Pass, Site } from "./pass.ts";
import { declare, namesIn, translateAll } from "./statements.ts";
import { unsupported } from "./unsupported.ts";
import { Storage } from "./variables.ts";

interface Outline {
  /** The names that `var` declares. */
  readonly hoisted: Ast.Identifier[];
  returnsEarly: boolean;
}

const outlines = new WeakMap<Ast.Function, Outline>();

function outlineOf(node: Ast.Function): Outline {
  let outline = outlines.get(node);
  if (outline !== undefined) return outline;
  outline = { hoisted: [], returnsEarly: false };
  const last = node.body.type === "BlockStatement" ? node.body.body.at(-1) : undefined;
  for (const pending: Ast.AnyNode[] = [node.body]; pending.length > 0; ) {
    const each = pending.pop() as Ast.AnyNode;
    if (each.type === "ReturnStatement" && each !== last) outline.returnsEarly = true;
    if (each.type === "VariableDeclaration" && each.kind === "var")
      outline.hoisted.push(...each.declarations.flatMap(({ id }) => namesIn(id)));
    if (!/Function|Expression$/.test(each.type)) for (const child of childrenOf(each)) pending.push(child);
  }
  outlines.set(node, outline);
  return outline;
}

/** A function's code, and the scope that it was written in. */
interface Body {
  readonly owner: UserFunction;
  readonly node: Ast.Function;
  readonly scope?: Scope;
}

/** What is done with a function's result. A kernel's `return` ends the thread. */
export type Result = "used" | "ignored" | "exits";

const running = new WeakMap<Pass, Ast.Function[]>();

function translateBody(pass: Pass, { owner, node, scope }: Body, args: readonly Value[], use: Result): Value {
  const { hoisted, returnsEarly } = outlineOf(node);
  const isUsed = use === "used";
  const end = new Label(pass, "returned");
  const storage = isUsed && returnsEarly ? new Storage(pass, pass.memo.child("result"), "result") : undefined;
  let result: Value = UNDEFINED;
  const frame: Frame = {
    pass,
    scope: new Scope(scope, true),
    targets: [],
    isUsed,
    leave(value) {
      result = value;
      if (!returnsEarly) return;
      storage?.write(value);
      end.reach();
      pass.emit(use === "exits" ? "return;" : end.goto);
      pass.facts = undefined;
    },
    inner(inner) {
      const body = { owner, node: inner, scope: frame.scope };
      return {
        is: "callable",
        identity: pass.memo.child(inner),
        call: (list, isWanted) => invoke(pass, body, list, isWanted ? "used" : "ignored"),
      };
    },
    callHost: (fn, list, isWanted) => hostFunction(pass, fn).call(list, isWanted),
  };
  const translate = (): void => {
    if (node.type === "FunctionExpression" && node.id) {
      declare(frame, node.id, frame.inner(node), true);
      frame.scope = new Scope(frame.scope);
    }
    destructureList(
      frame,
      node.params,
      args.map((arg) => fixed(arg)),
      (target, value) => declare(frame, target, value),
    );
    for (const name of hoisted) if (!frame.scope.own(name.name)) declare(frame, name);
    frame.scope = new Scope(frame.scope);
    if (node.body.type === "BlockStatement") translateAll(frame, node.body.body);
    else result = evaluate(frame, node.body, isUsed ? "value" : "effect");
  };
  if (!returnsEarly || use === "exits") translate();
  else {
    pass.emitBlock("", pass.capture(translate)[0]);
    if (storage && pass.facts)
      throw new Refusal("This function can end without returning a value. Return one on every path.");
    end.place();
  }
  if (use !== "exits" && pass.facts === undefined)
    throw new Refusal("This function never returns. Give its loop a way out.");
  return isUsed ? (storage?.read() ?? result) : UNDEFINED;
}

export function invoke(pass: Pass, body: Body, given: readonly Value[], use: Result): Value {
  const { node, owner } = body;
  const stack = running.get(pass) ?? [];
  running.set(pass, stack);
  if (stack.includes(node))
    throw new Refusal("A kernel cannot recurse. Write a loop, with t.local for a stack.");
  // The function may assign to an object's field that a later argument reads.
  const args = given.map((arg) => stabilise(pass, arg));
  const [site, memo]: [Site, Pass["memo"]] = [pass.site, pass.memo];
  pass.memo = pass.here.child(node);
  pass.site = { owner, node: node as Ast.AnyNode, caller: stack.length > 0 ? site : undefined };
  if (node.async || node.generator) throw unsupported(node as Ast.AnyNode);
  stack.push(node);
  const result = translateBody(pass, body, args, use);
  stack.pop();
  [pass.site, pass.memo] = [site, memo];
  return result;
}

/** One of JavaScript's own functions, or a helper from `uses`. */
export function hostFunction(pass: Pass, fn: unknown): Callable {
  const call = (args: readonly Value[], isUsed: boolean): Value => {
    const standard = callStandard(pass, fn, args);
    if (standard !== undefined) return standard;
    const { helpers } = pass.progress;
    // A plain helper is most likely in the file of its caller.
    const declaration = declarationOf(fn as AnyFunction) ?? {
      uses: undefined,
      trace: pass.site.owner.declaration.trace,
    };
    const owner = helpers.get(fn) ?? new UserFunction(fn as AnyFunction, declaration);
    helpers.set(fn, owner);
    return invoke(pass, { owner, node: owner.parsed.node }, args, isUsed ? "used" : "ignored");
  };
  return { is: "callable", call };
}
