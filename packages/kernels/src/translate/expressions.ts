import type * as Ast from "acorn";
import { isBig } from "../operations/bigints.ts";
import { not, truthOf } from "../operations/comparisons.ts";
import { binary, operate, unary } from "../operations/operators.ts";
import { GLOBALS } from "../operations/standard-library.ts";
import { isCounter, keepsName, keyOf, pathOf } from "../text/parse.ts";
import { Refusal } from "../text/refusal.ts";
import { constant, fromHost } from "../values/scalars.ts";
import {
  type Aggregate,
  aggregate,
  fixed,
  isUndefined,
  misfit,
  type Place,
  type Scalar,
  UNDEFINED,
  type Value,
} from "../values/value.ts";
import { asAggregate, copyOf, entriesOf, inOrder, itemsOf, placesOf, stabilise } from "./aggregates.ts";
import { branch, eachSide } from "./branches.ts";
import { merged } from "./choices.ts";
import type { Frame } from "./frame.ts";
import { memberOf } from "./members.ts";
import { Element } from "./memory.ts";
import type { Pass } from "./pass.ts";
import { unsupported } from "./unsupported.ts";
import { create } from "./variables.ts";

/** What is wanted of an expression. Minifiers write an `if` as `a && b()`, whose sides have no common type. Only "sides" can give an `Either`. */
type Use = "value" | "sides" | "test" | "effect";

export function evaluate(frame: Frame, node: Ast.AnyNode, use: Use = "value"): Value {
  const { pass } = frame;
  return pass.at(node, () => {
    const found = translate(frame, node, use);
    const value = found.is === "scalar" ? pass.refine(found) : found;
    if (use === "test") return eachSide(pass, [value], ([side]) => truthOf(side));
    return use === "value" ? merged(pass, value) : value;
  });
}

export function test(frame: Frame, node: Ast.AnyNode): Scalar {
  return evaluate(frame, node, "test") as Scalar;
}

function isLocal({ scope }: Frame, path: string): boolean {
  return scope.find(path.split(".", 1)[0]) !== undefined;
}

function freeName({ pass }: Frame, name: string): Refusal {
  const { owner, caller } = pass.site;
  if (name === "arguments") return new Refusal("A kernel has no `arguments`. Write a rest parameter.");
  if (name === "console") return new Refusal("A kernel has no console. Write t.print(...).");
  if (/^(\w+Array|Array|Map|Set)$/.test(name))
    return new Refusal(
      "A kernel cannot allocate. Use t.local(type, length), t.shared(type, length) or a tuple.",
    );
  if (name === owner.name && caller)
    return new Refusal("A kernel cannot recurse. Write a loop, with t.local for a stack.");
  const uses = `{ uses: () => ({ ${name} }) }`;
  const advice =
    caller && owner !== caller.owner
      ? `Make the helper with deviceFunction(fn, ${uses})`
      : `List it in ${uses}`;
  return new Refusal(
    `\`${name}\` is declared outside the function, of which a kernel has only the text. ${advice}, or pass it as an argument.`,
  );
}

/** The variable, field or element that an expression names. */
function placeOf(frame: Frame, node: Ast.AnyNode): Place {
  const { pass } = frame;
  return pass.at(node, () => {
    const path = node.type === "SequenceExpression" ? undefined : pathOf(node);
    const local = node.type === "Identifier" ? frame.scope.find(node.name) : undefined;
    if (local !== undefined) return local;
    const { outer } = pass.site.owner;
    if (path !== undefined && !isLocal(frame, path) && (outer.has(path) || GLOBALS.includes(path))) {
      const value = outer.has(path) ? outer.get(path) : globalThis[path as "Math"];
      return fixed(
        fromHost(value),
        "This assigns to something outside the function. Write to a buffer instead.",
      );
    }
    if (node.type === "Identifier") throw freeName(frame, node.name);
    if (node.type !== "MemberExpression") return fixed(evaluate(frame, node, "sides"));
    // Tools write an imported name as a field of a name of their own.
    if (
      /^(__vi|_\w*WEBPACK|import_|\w+_\d+\.\w+$)/.test(path ?? "") &&
      node.object.type === "Identifier" &&
      !isLocal(frame, path as string) &&
      !outer.has(node.object.name)
    )
      throw freeName(frame, keyOf(node.property, node.computed) as string);
    const owner = placeOf(frame, node.object);
    const readOwner = (): Value => pass.at(node.object, () => owner.read());
    const keyed = (): Value =>
      node.computed ? evaluate(frame, node.property, "sides") : fromHost(keyOf(node.property, false));
    if (owner instanceof Element) {
      const key = merged(pass, keyed());
      return owner.member(key) ?? memberOf(pass, readOwner(), key);
    }
    return placeAmong(pass, inOrder(pass, [readOwner, keyed]), ([object, key]) =>
      node.optional && isNullish(object) ? fixed(UNDEFINED) : memberOf(pass, object, key),
    );
  });
}

/** The place that some values name, which may depend on the side of an `Either` among them. */
function placeAmong(pass: Pass, given: readonly Value[], find: (values: readonly Value[]) => Place): Place {
  if (!given.some(({ is }) => is === "either")) return find(given);
  const values = given.map((value) => stabilise(pass, value));
  return {
    read: () => eachSide(pass, values, (sides) => find(sides).read()),
    write: (value) => eachSide(pass, values, (sides) => put(find(sides), value), false),
  };
}

function put(place: Place, value: Value): Value {
  place.write(value);
  return value;
}

function isNullish(value: Value): boolean {
  return value.is === "host" && (value.value ?? null) === null;
}

/** Gives the parts of a value to the names or places of a pattern. */
export function destructure(
  frame: Frame,
  pattern: Ast.AnyNode,
  value: Value,
  bind: (target: Ast.AnyNode, value: Value) => void,
): void {
  const { pass } = frame;
  const descend = (target: Ast.AnyNode, part: Value): void => destructure(frame, target, part, bind);
  pass.at(pattern, () => {
    if (pattern.type === "AssignmentPattern")
      descend(pattern.left, isUndefined(value) ? evaluate(frame, pattern.right) : value);
    else if (pattern.type === "ArrayPattern")
      destructureList(frame, pattern.elements, placesOf(pass, stabilise(pass, value)), bind);
    else if (pattern.type !== "ObjectPattern") bind(pattern, value);
    else {
      const object = stabilise(pass, value);
      const taken = new Set<string>();
      for (const property of pattern.properties) {
        if (property.type === "RestElement") {
          const rest = fieldsOf(frame, object).filter(([key]) => !taken.has(key));
          descend(property.argument, create(pass, pass.here, "object", rest));
        } else {
          const key = nameOf(frame, property);
          taken.add(key);
          descend(property.value, memberOf(pass, object, fromHost(key)).read());
        }
      }
    }
  });
}

export function destructureList(
  frame: Frame,
  patterns: readonly (Ast.AnyNode | null)[],
  items: readonly Place[],
  bind: (target: Ast.AnyNode, value: Value) => void,
): void {
  const { pass } = frame;
  patterns.forEach((pattern, index) => {
    if (pattern?.type === "RestElement")
      destructure(
        frame,
        pattern.argument,
        create(
          pass,
          pass.memo.child(pattern),
          "tuple",
          items
            .slice(index)
            .map((item) => item.read())
            .entries(),
        ),
        bind,
      );
    else if (pattern !== null) destructure(frame, pattern, items[index]?.read() ?? UNDEFINED, bind);
  });
}

export function assign(frame: Frame, target: Ast.AnyNode, value: Value): void {
  placeOf(frame, target).write(value);
}

function nameOf(frame: Frame, { key, computed }: Ast.Property | Ast.AssignmentProperty): string {
  const value = computed ? evaluate(frame, key) : fromHost(keyOf(key, false));
  const name = value.is === "host" ? value.value : value.is === "scalar" ? value.constant : undefined;
  if (name === undefined) throw new Refusal("A field's name must be a constant.");
  return `${name as string}`;
}

function fieldsOf({ pass }: Frame, value: Value): [string, Value][] {
  const object = asAggregate(pass, value);
  if (object?.shape !== "object") throw misfit("an object", value);
  return entriesOf(object);
}

/** Arguments or items, with those that are spread. Any may be an `Either`. */
function listOf(frame: Frame, nodes: readonly (Ast.AnyNode | null)[]): Value[] {
  const steps = nodes.map((node) => () => {
    if (node?.type !== "SpreadElement") return node ? evaluate(frame, node, "sides") : UNDEFINED;
    return aggregate("tuple", itemsOf(frame.pass, evaluate(frame, node.argument)).entries());
  });
  return inOrder(frame.pass, steps).flatMap((value, index) =>
    nodes[index]?.type === "SpreadElement" ? itemsOf(frame.pass, value) : [value],
  );
}

function objectOf(frame: Frame, { properties }: Ast.ObjectExpression): Value {
  const values = inOrder(
    frame.pass,
    properties.map(
      (each) => () =>
        each.type === "Property"
          ? evaluate(frame, each.value)
          : aggregate("object", fieldsOf(frame, evaluate(frame, each.argument))),
    ),
  );
  const entries = properties.flatMap((each, index): [string, Value][] => {
    if (each.type === "Property" && each.kind !== "init")
      throw new Refusal("An object cannot have getters or setters. Use plain fields.");
    return each.type === "Property"
      ? [[nameOf(frame, each), values[index]]]
      : entriesOf(values[index] as Aggregate);
  });
  return create(frame.pass, frame.pass.here, "object", new Map(entries));
}

function isNewObject(node: Ast.Expression): boolean {
  if (node.type === "ConditionalExpression")
    return isNewObject(node.consequent) && isNewObject(node.alternate);
  return node.type === "ObjectExpression" || node.type === "ArrayExpression";
}

function conditional(frame: Frame, node: Ast.ConditionalExpression, use: Use): Value {
  const { pass } = frame;
  // Nothing else refers to a new object, so one that has the fields of either side may be changed.
  const isNew = isNewObject(node);
  const side = (each: Ast.Expression) => (): Value => {
    const value = evaluate(frame, each, use);
    return isNew && value.is === "aggregate" ? copyOf(value.shape, entriesOf(value)) : value;
  };
  const sides = [side(node.consequent), side(node.alternate)];
  const result = branch(pass, test(frame, node.test), sides, use !== "effect");
  return isNew && result.is === "aggregate"
    ? create(pass, pass.here, result.shape, entriesOf(result))
    : result;
}

/** `left && right` and its kin. */
function logical(frame: Frame, sign: string, left: Value, right: () => Value, use: Use): Value {
  if (sign === "??") return isNullish(left) ? right() : left;
  const { pass } = frame;
  const isBoolean = left.is === "scalar" && left.type.kind === "bool";
  const kept = isBoolean || use === "effect" ? left : stabilise(pass, left);
  const own = (): Value => (isBoolean ? constant(sign === "||") : kept);
  return branch(pass, truthOf(kept), sign === "&&" ? [right, own] : [own, right], use !== "effect");
}

function assignment(frame: Frame, { operator, left, right }: Ast.AssignmentExpression, use: Use): Value {
  const { pass } = frame;
  if (left.type === "ArrayPattern" || left.type === "ObjectPattern") {
    const value = stabilise(pass, evaluate(frame, right));
    destructure(frame, left, value, (target, part) => assign(frame, target, part));
    return value;
  }
  const place = placeOf(frame, left);
  const store = (value: Value): Value => {
    const result = use === "effect" ? value : stabilise(pass, value);
    // A variable can hold an `Either`, and an element or a field cannot.
    if (left.type === "Identifier") place.write(result);
    else eachSide(pass, [result], ([side]) => put(place, side), false);
    return result;
  };
  const sign = operator.slice(0, -1);
  const [old, given] = [
    (): Value => merged(pass, place.read()),
    (): Value => evaluate(frame, right, "sides"),
  ];
  if (sign === "") return store(given());
  if (["&&", "||", "??"].includes(sign))
    return logical(frame, sign, old(), () => store(given()), use === "test" ? "value" : use);
  const operands = inOrder(pass, [old, given]);
  return store(eachSide(pass, operands, ([a, b]) => binary(pass, sign as Ast.BinaryOperator, a, b)));
}

function update(frame: Frame, { operator, argument, prefix }: Ast.UpdateExpression, use: Use): Value {
  const { pass } = frame;
  const place = placeOf(frame, argument);
  const now = merged(pass, place.read());
  const old = use === "effect" || prefix ? now : stabilise(pass, now);
  const sum = binary(pass, operator[0] as "+" | "-", old, constant(isBig(old) ? 1n : 1));
  const next = use !== "effect" && prefix ? pass.stable(sum) : sum;
  place.write(next);
  return prefix ? next : old;
}

function call(frame: Frame, node: Ast.CallExpression, use: Use): Value {
  const { callee, arguments: list } = node;
  const isFree =
    callee.type === "Identifier" &&
    !isLocal(frame, callee.name) &&
    !frame.pass.site.owner.outer.has(callee.name);
  if (isFree && keepsName(node)) {
    const inner = evaluate(frame, list[0]);
    if (inner.is === "callable") return inner;
  }
  const isUsed = use !== "effect";
  const apply = (fn: Value): Value => {
    if (node.optional && isNullish(fn)) return UNDEFINED;
    if (fn.is !== "callable" && (fn.is !== "host" || typeof fn.value !== "function"))
      throw misfit("a function", fn);
    const run = (args: readonly Value[]): Value =>
      fn.is === "callable" ? fn.call(args, isUsed) : frame.callHost(fn.value, args, isUsed);
    return eachSide(frame.pass, listOf(frame, list), run, isUsed);
  };
  return eachSide(frame.pass, [evaluate(frame, callee, "sides")], ([fn]) => apply(fn), isUsed);
}

function translate(frame: Frame, node: Ast.AnyNode, use: Use): Value {
  const { pass } = frame;
  switch (node.type) {
    case "Literal":
      if (node.regex) throw unsupported(node);
      return fromHost(node.value);
    case "TemplateLiteral":
      return eachSide(pass, listOf(frame, node.expressions), (values) => {
        const parts = node.quasis.flatMap((quasi, index) => [
          fromHost(quasi.value.cooked),
          ...values.slice(index, index + 1),
        ]);
        return parts.length === 1 ? parts[0] : { is: "text", parts };
      });
    case "Identifier":
    case "MemberExpression":
      return placeOf(frame, node).read();
    case "ChainExpression":
      return evaluate(frame, node.expression, use);
    case "ArrayExpression":
      return create(
        pass,
        pass.here,
        "tuple",
        listOf(frame, node.elements)
          .map((item) => merged(pass, item))
          .entries(),
      );
    case "ObjectExpression":
      return objectOf(frame, node);
    case "ArrowFunctionExpression":
    case "FunctionExpression":
      return frame.inner(node);
    case "SequenceExpression":
      for (const each of node.expressions.slice(0, -1)) evaluate(frame, each, "effect");
      return evaluate(frame, node.expressions.at(-1) as Ast.Expression, use);
    case "ConditionalExpression":
      return conditional(frame, node, use);
    case "LogicalExpression": {
      const left = evaluate(
        frame,
        node.left,
        (use === "test" || use === "effect") && node.operator !== "??" ? "test" : "value",
      );
      return logical(frame, node.operator, left, () => evaluate(frame, node.right, use), use);
    }
    case "BinaryExpression":
      return eachSide(pass, listOf(frame, [node.left, node.right]), ([a, b]) =>
        operate(pass, node.operator, a, b),
      );
    case "UnaryExpression": {
      const { operator, argument } = node;
      if (operator === "!")
        return use === "effect" ? evaluate(frame, argument, use) : not(test(frame, argument));
      if (operator === "typeof" || operator === "delete") throw unsupported(node);
      if (operator !== "void")
        return eachSide(pass, [evaluate(frame, argument, "sides")], ([side]) => unary(pass, operator, side));
      evaluate(frame, argument, "effect");
      return UNDEFINED;
    }
    case "AssignmentExpression":
      return assignment(frame, node, use);
    case "UpdateExpression":
      return isCounter(node) ? UNDEFINED : update(frame, node, use);
    case "CallExpression":
      return call(frame, node, use);
    default:
      throw unsupported(node);
  }
}
