// A user's function of scalars as a `__device__` one, for `map`, `reduce` and `scan`.
import { BIGINTS } from "./library/bigints.ts";
import { JAVASCRIPT } from "./library/javascript.ts";
import { THREADS } from "./library/threads.ts";
import { defineFunction, type ScalarFunction } from "./scalar/function.ts";
import { type NumberType, TYPES } from "./scalar/types.ts";
import type { AnyFunction } from "./text/parse.ts";
import { Refusal } from "./text/refusal.ts";
import type { Declaration } from "./text/uses.ts";
import { asAggregate, itemsOf } from "./translate/aggregates.ts";
import { invoke } from "./translate/calls.ts";
import { fromRegister, toRegister, typeOfElement } from "./translate/elements.ts";
import { textOfLines } from "./translate/lines.ts";
import type { Pass } from "./translate/pass.ts";
import { translate } from "./translate/translate.ts";
import { fits, type Range } from "./values/range.ts";
import { asScalar, bare, named } from "./values/scalars.ts";
import { float, hasNoFraction, isNumber, isRanged } from "./values/types.ts";
import { aggregate, type Value } from "./values/value.ts";

/** What a function gives, before it has an element type. */
export interface Outcome {
  readonly kind: "bool" | "bigint" | "whole" | "plain" | "f32" | "f64";
  /** Whether an integer type is known to hold it. */
  fits(type: NumberType): boolean;
}

export interface ScalarRequest {
  readonly subject: string;
  readonly fn: AnyFunction;
  readonly declaration: Declaration;
  /** Each argument's type. A "plain" one is an `f64` that gives way to an `f32`, as a literal does. */
  readonly inputs: readonly (NumberType | "plain")[];
  /** The types that the user asked for: one for all the results, or one each. */
  readonly asked: NumberType | readonly NumberType[] | undefined;
  /** The type of a result for which none was asked. */
  choose(outcome: Outcome): NumberType;
}

function argumentOf(type: NumberType | "plain", name: string): Value {
  if (type === "plain") return named(float("plain"), name);
  if (type.kind === "complex")
    return aggregate(
      "tuple",
      ["re", "im"].map((part) => fromRegister(TYPES[type.real], `${name}.${part}`)).entries(),
    );
  const value = fromRegister(type, name);
  return value.code === name ? named(value.type, name) : value;
}

function outcomeOf(value: Value): Outcome {
  const { type } = asScalar(value, "a number, a boolean, a bigint or a tuple of them as its result");
  const isFloat = type.kind === "float" && type.precision !== "plain";
  return {
    kind: isFloat
      ? type.precision
      : isNumber(type)
        ? hasNoFraction(type)
          ? "whole"
          : "plain"
        : (type.kind as "bool"),
    fits: (element) => isRanged(type) && element.isInteger && fits(type, typeOfElement(element) as Range),
  };
}

function resultCode(pass: Pass, type: NumberType, value: Value): string {
  if (type.kind !== "complex") return bare(toRegister(type, value));
  const parts = value.is === "scalar" ? [value] : itemsOf(pass, value);
  if (parts.length > 2)
    throw new Refusal(`A result of ${type.name} is [re, im], and this has ${parts.length} items.`);
  return `{${parts.map((part) => bare(toRegister(TYPES[type.real], part))).join(", ")}}`;
}

/** A function for each result. `isTuple` tells whether the user's gives a tuple of them. */
export function translateScalar(request: ScalarRequest): { functions: ScalarFunction[]; isTuple: boolean } {
  const { subject, inputs, asked } = request;
  const { pass, body, result } = translate(
    () => subject,
    request.fn,
    request.declaration,
    { checks: true },
    (pass, owner) => {
      const { node } = owner.parsed;
      if (request.fn.length > inputs.length)
        throw new Refusal(
          `The function has ${request.fn.length} parameters, and gets ${inputs.length}. For an index, pass np.arange(n).`,
        );
      pass.exit = "return {};";
      const names = inputs.map(() => pass.name("x"));
      const value = invoke(
        pass,
        { owner, node },
        inputs.map((type, at) => argumentOf(type, names[at])),
        "used",
      );
      const isTuple =
        asAggregate(pass, value) !== undefined && (asked as NumberType | undefined)?.kind !== "complex";
      const values = isTuple ? itemsOf(pass, value) : [value];
      if (values.length === 0 || (Array.isArray(asked) && (!isTuple || asked.length !== values.length)))
        throw new Refusal(
          `The function gives ${isTuple ? `a tuple of ${values.length}` : "one value"}. Return one value, or a tuple with an item for each dtype.`,
        );
      const types = values.map(
        (each, at): NumberType =>
          (Array.isArray(asked) ? asked[at] : asked) ?? request.choose(outcomeOf(each)),
      );
      pass.emit(`return {${values.map((each, at) => resultCode(pass, types[at], each)).join(", ")}};`);
      return { names, types, isTuple };
    },
  );
  const { names, types, isTuple } = result;
  const hasFaults = pass.messages.length > 0;
  const parameters = inputs.map((type, at) => `${type === "plain" ? "double" : type.value} ${names[at]}`);
  if (hasFaults) parameters.push("cn_fault fault");
  const fields = types.map((type, at) => `${type.value} v${at};`).join(" ");
  const rest = `(${parameters.join(", ")}) {\n${hasFaults ? "  cn_checks<1> checks = {fault};\n" : ""}${textOfLines(body, false)}}`;
  const name = `cn_user_${process
    .getBuiltinModule("node:crypto")
    .hash("sha1", fields + rest)
    .slice(0, 12)}`;
  const library = {
    ...BIGINTS,
    ...JAVASCRIPT,
    ...THREADS,
    ...pass.library,
    [name]: `struct ${name}_results { ${fields} };\n__device__ inline ${name}_results ${name}${rest}`,
  };
  const args = [...inputs.map((_, at) => `$${at}`), ...(hasFaults ? ["$fault"] : [])].join(", ");
  const slow = body.reduce((sum, { text }) => sum + (text.match(/ \/ |\b[a-z][a-z\d_]+\(/g)?.length ?? 0), 0);
  const cost = Math.ceil(rest.length / 40) + 15 * slow + 200 * pass.loopCount;
  // A loop might never end on the padding past an array's end, which a function with faults is never given.
  const fault =
    hasFaults || pass.loopCount > 0 ? pass.messages.map((message) => `${subject}: ${message}`) : undefined;
  return {
    functions: types.map((type, at) =>
      defineFunction(subject, type, `${name}(${args}).v${at}`, { cost, library, fault }),
    ),
    isTuple,
  };
}
