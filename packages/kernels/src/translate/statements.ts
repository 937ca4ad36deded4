import type * as Ast from "acorn";
import { equals } from "../operations/comparisons.ts";
import { binary } from "../operations/operators.ts";
import { Refusal } from "../text/refusal.ts";
import { bare, constant, fromHost } from "../values/scalars.ts";
import { fixed, misfit, type Place, UNDEFINED, type Value } from "../values/value.ts";
import { asAggregate, stabilise } from "./aggregates.ts";
import { branch } from "./branches.ts";
import { assign, destructure, evaluate, test } from "./expressions.ts";
import { assuming } from "./facts.ts";
import { type Frame, Label, Scope, type Target } from "./frame.ts";
import { withGuesses } from "./guesses.ts";
import { translateLoop } from "./loops.ts";
import { memberOf } from "./members.ts";
import { unsupported } from "./unsupported.ts";
import { Variable } from "./variables.ts";

/** Makes a variable for a name in a pattern. */
export function declare(frame: Frame, target: Ast.AnyNode, value?: Value, isConst = false): Place {
  const { name } = target as Ast.Identifier;
  const variable = new Variable(frame.pass, frame.pass.memo.child(target), name, value);
  const place = isConst
    ? { ...fixed(UNDEFINED, `\`${name}\` is a constant. Declare it with let.`), read: () => variable.read() }
    : variable;
  frame.scope.declare(name, place);
  return place;
}

/** The names that a pattern declares. */
export function namesIn(pattern: Ast.AnyNode | null): Ast.Identifier[] {
  if (pattern?.type === "ArrayPattern") return pattern.elements.flatMap(namesIn);
  if (pattern?.type === "ObjectPattern")
    return pattern.properties.flatMap((each) => namesIn(each.type === "Property" ? each.value : each));
  if (pattern?.type === "AssignmentPattern") return namesIn(pattern.left);
  if (pattern?.type === "RestElement") return namesIn(pattern.argument);
  return pattern?.type === "Identifier" ? [pattern] : [];
}

function initialise(frame: Frame, kind: string, pattern: Ast.Pattern, value: Value): void {
  destructure(frame, pattern, value, (target, part) => {
    // A `var`, and a variable among a switch's cases, were declared earlier.
    if (kind === "var" || frame.scope.own((target as Ast.Identifier).name))
      return assign(frame, target, part);
    // A copy under the user's own name is easier to read.
    const own = part.is === "scalar" && part.constant === undefined ? { ...part, isStable: false } : part;
    declare(frame, target, own, kind === "const");
  });
}

function inScope(frame: Frame, translate: () => void): void {
  const outer = frame.scope;
  frame.scope = new Scope(outer);
  translate();
  frame.scope = outer;
}

function declareFunctions(frame: Frame, statements: readonly Ast.AnyNode[]): void {
  for (const each of statements)
    if (each.type === "FunctionDeclaration")
      declare(frame, each.id as Ast.Identifier, frame.inner(each), true);
}

export function translateAll(frame: Frame, statements: readonly Ast.AnyNode[]): void {
  declareFunctions(frame, statements);
  withGuesses(frame, statements, (each) => translateStatement(frame, each));
}

/** Translates what `break` can leave, other than a loop. */
function leavable(
  frame: Frame,
  kind: Target["kind"],
  names: readonly string[],
  translate: (end: Label) => void,
): void {
  const { pass } = frame;
  const end = new Label(pass, "end");
  frame.targets.push({ kind, names, end });
  pass.emitBlock("", pass.capture(() => translate(end))[0]);
  frame.targets.pop();
  end.place();
}

function translateSwitch(frame: Frame, { discriminant, cases }: Ast.SwitchStatement, end: Label): void {
  const { pass } = frame;
  const value = stabilise(pass, evaluate(frame, discriminant));
  const statements = cases.flatMap(({ consequent }) => consequent);
  const declarations = statements.flatMap((each) =>
    each.type === "VariableDeclaration" && each.kind !== "var" ? each.declarations : [],
  );
  for (const name of declarations.flatMap(({ id }) => namesIn(id))) declare(frame, name);
  declareFunctions(frame, statements);
  const labels = cases.map(() => new Label(pass, "case"));
  const jump = (label: Label): void => {
    label.reach();
    pass.emit(label.goto);
    pass.facts = undefined;
  };
  const [dispatch] = pass.capture(() => {
    cases.forEach((each, index) => {
      if (!each.test || pass.facts === undefined) return;
      const same = equals(value, evaluate(frame, each.test), true);
      if (same.constant === true) jump(labels[index]);
      if (same.constant !== undefined) return;
      labels[index].reach(assuming(pass.facts, same.implies?.[1]));
      pass.emit(`if (${bare(same.code)}) ${labels[index].goto}`);
    });
    if (pass.facts) jump(labels[cases.findIndex((each) => !each.test)] ?? end);
  });
  pass.emitBlock("", dispatch);
  cases.forEach(({ consequent }, index) => {
    labels[index].place();
    const [lines] = pass.capture(() => consequent.map((each) => translateStatement(frame, each)));
    if (lines.length > 0) pass.emitBlock("", lines);
  });
}

function translateForOf(
  frame: Frame,
  { left, right, body }: Ast.ForOfStatement,
  names: readonly string[],
): void {
  const { pass } = frame;
  const list = stabilise(pass, evaluate(frame, right));
  const shape = asAggregate(pass, list)?.shape;
  if (shape !== "tuple" && shape !== "memory") throw misfit("a tuple or a buffer to loop over", list);
  const length = memberOf(pass, list, fromHost("length")).read();
  const index = new Variable(pass, pass.here.child("index"), "index", constant(0));
  translateLoop(frame, {
    names,
    test: () => binary(pass, "<", index.read(), length),
    body: () =>
      inScope(frame, () => {
        const item = pass.at(right, () => memberOf(pass, list, index.read()).read());
        if (left.type === "VariableDeclaration") initialise(frame, left.kind, left.declarations[0].id, item);
        else destructure(frame, left, item, (target, part) => assign(frame, target, part));
        translateAll(frame, [body]);
      }),
    update: () => index.write(binary(pass, "+", index.read(), constant(1))),
  });
}

function translateFor(
  frame: Frame,
  node: Ast.ForStatement | Ast.WhileStatement | Ast.DoWhileStatement,
  names: readonly string[],
): void {
  const { init, update } = node as Partial<Ast.ForStatement>;
  if (init?.type === "VariableDeclaration") translateStatement(frame, init);
  else if (init) evaluate(frame, init, "effect");
  translateLoop(frame, {
    names,
    testsLast: node.type === "DoWhileStatement",
    test: () => (node.test ? test(frame, node.test) : constant(true)),
    body: () => translateAll(frame, [node.body]),
    update: () => update && evaluate(frame, update, "effect"),
  });
}

function translateJump(
  { pass, targets }: Frame,
  { type, label }: Ast.BreakStatement | Ast.ContinueStatement,
): void {
  const isBreak = type === "BreakStatement";
  const target = targets.findLast(({ kind, names }) =>
    label ? names.includes(label.name) : kind === "loop" || (isBreak && kind === "switch"),
  ) as Target;
  const to = isBreak ? target.end : (target.next as Label);
  to.reach();
  pass.emit(isBreak && target === targets.findLast(({ kind }) => kind === "loop") ? "break;" : to.goto);
  pass.facts = undefined;
}

/** `names` are the labels in front of it. */
function translateStatement(frame: Frame, node: Ast.AnyNode, names: readonly string[] = []): void {
  const { pass } = frame;
  if (pass.facts === undefined) return;
  const takesLabels = /^(For|While|DoWhile|Labeled)/.test(node.type);
  pass.at(node, () => {
    if (names.length > 0 && !takesLabels)
      return leavable(frame, "labelled", names, () => translateStatement(frame, node));
    switch (node.type) {
      case "LabeledStatement":
        return translateStatement(frame, node.body, [...names, node.label.name]);
      case "EmptyStatement":
      case "DebuggerStatement":
      case "FunctionDeclaration":
        return;
      case "ExpressionStatement":
        return evaluate(frame, node.expression, "effect");
      case "BlockStatement":
        return inScope(frame, () => translateAll(frame, node.body));
      case "VariableDeclaration":
        if (node.kind.endsWith("using"))
          throw new Refusal("A kernel has nothing to dispose of. Write const.");
        for (const { id, init } of node.declarations) {
          if (init)
            initialise(
              frame,
              node.kind,
              id,
              evaluate(frame, init, id.type === "Identifier" ? "sides" : "value"),
            );
          else if (node.kind !== "var" && !frame.scope.own((id as Ast.Identifier).name)) declare(frame, id);
        }
        return;
      case "IfStatement": {
        const side = (each: Ast.Statement | null | undefined) => (): Value => {
          if (each) translateStatement(frame, each);
          return UNDEFINED;
        };
        return branch(pass, test(frame, node.test), [side(node.consequent), side(node.alternate)], false);
      }
      case "SwitchStatement":
        return inScope(frame, () =>
          leavable(frame, "switch", [], (end) => translateSwitch(frame, node, end)),
        );
      case "ForStatement":
      case "WhileStatement":
      case "DoWhileStatement":
        return inScope(frame, () => translateFor(frame, node, names));
      case "ForOfStatement":
        return translateForOf(frame, node, names);
      case "BreakStatement":
      case "ContinueStatement":
        return translateJump(frame, node);
      case "ReturnStatement":
        return frame.leave(
          node.argument ? evaluate(frame, node.argument, frame.isUsed ? "value" : "effect") : UNDEFINED,
        );
      default:
        throw unsupported(node);
    }
  });
}
