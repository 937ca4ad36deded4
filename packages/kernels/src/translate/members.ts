// What `object[key]` and `object.key` mean for each kind of value.
import { Refusal } from "../text/refusal.ts";
import { codeAs, constant, fromHost, named } from "../values/scalars.ts";
import { cppOf, join } from "../values/types.ts";
import {
  type Aggregate,
  builtin,
  describeValue,
  fixed,
  isTextual,
  type Place,
  type Scalar,
  UNDEFINED,
  type Value,
} from "../values/value.ts";
import { asAggregate, entriesOf, isInstance, stabilise, zip } from "./aggregates.ts";
import { checkedIndex, elementOf, isMemory, subarray } from "./memory.ts";
import type { Pass } from "./pass.ts";

const OUTER = "What `uses` gives is a constant, and cannot be assigned. Pass a buffer to the kernel instead.";

function missing(owner: string, key: string, advice = ""): Place {
  const reason = `, since ${owner} has no \`${key}\`${advice}`;
  return fixed(
    { is: "host", value: undefined, reason },
    `A field cannot be added to ${owner}. Give \`${key}\` a value where the object is made.`,
  );
}

/** The item of a tuple at an index that is known only when the kernel runs. */
function pick(pass: Pass, tuple: Aggregate, key: Scalar): Value {
  const items = entriesOf(tuple).map(([, item]) => item);
  if (items.length === 0) throw new Refusal("This tuple has no items.");
  const [index, tests] = checkedIndex(pass, key, constant(items.length));
  return zip(pass, items, (scalars, hint) => {
    const type = scalars.map((each) => each.type).reduce(join);
    const [cpp, table, name] = [cppOf(type), pass.name("table"), pass.name(hint)];
    const text = `${cpp} const ${table}[] = {${scalars.map((each) => codeAs(each, type)).join(", ")}};`;
    // Only a literal can initialise what lies in global memory, and an infinity is not one.
    const isStatic = scalars.every((each) => Number.isFinite(Number(each.constant)));
    if (isStatic && items.length > 16) pass.opening.push({ text: `static ${text}` });
    else pass.emit(text);
    pass.emit(
      `${cpp} const ${name} = ${table}[${tests.map((test) => `${test} ? `).join("")}${index.code}${tests.length > 0 ? " : 0" : ""}];`,
    );
    return named(type, name);
  });
}

function ofMemory(pass: Pass, memory: Aggregate, key: Scalar | string): Place {
  const isFlat = memory.shape === "memory";
  if (typeof key !== "string") {
    if (isFlat) return elementOf(pass, memory, [key]);
    throw new Refusal("An array with a shape has no [index]. Write a.get(i, j) and a.set(i, j, value).");
  }
  // An argument may assign to the variable that it is in.
  const own = key === "length" ? memory : (stabilise(pass, memory) as Aggregate);
  const methods: Record<string, (...args: Value[]) => Value> = isFlat
    ? { subarray: (start, end) => subarray(pass, own, [start, end]) }
    : {
        get: (...indices) => elementOf(pass, own, indices).read(),
        set(...args) {
          elementOf(pass, own, args.slice(0, -1)).write(args.at(-1) ?? UNDEFINED);
          return UNDEFINED;
        },
      };
  if (Object.hasOwn(methods, key)) return fixed(builtin(methods[key]));
  const advice = isFlat ? ": it has [index], length and subarray" : ": it has get, set, shape, ndim and size";
  return (key[0] === " " ? undefined : memory.fields.get(key)) ?? missing(describeValue(memory), key, advice);
}

export function memberOf(pass: Pass, object: Value, given: Value): Place {
  if (given.is !== "scalar" && !(given.is === "host" && typeof given.value === "string"))
    throw new Refusal(`An index must be a number, and this is ${describeValue(given)}.`);
  const key = given.is === "host" ? (given.value as string) : given;
  if (isMemory(object)) return ofMemory(pass, object, key);
  if (isTextual(object))
    throw new Refusal("A kernel has no strings, except as the arguments of t.print. Use numbers.");
  const name = typeof key === "string" ? key : key.constant === undefined ? undefined : `${key.constant}`;
  if (name === undefined) {
    const tuple = asAggregate(pass, object);
    if (tuple?.shape !== "tuple")
      throw new Refusal(
        `This indexes ${describeValue(object)}. Only memory and tuples can be indexed, and a buffer must be one of the kernel's parameters.`,
      );
    const write = (): never => {
      throw new Refusal("A tuple can be assigned only at a constant index. Use t.local(type, length).");
    };
    return { read: () => pick(pass, tuple, key as Scalar), write };
  }
  if (object.is === "host" && (object.value ?? null) !== null) {
    if (isInstance(object.value)) {
      throw new Refusal(
        `This reads \`${name}\` from an instance of a class, and \`uses\` gives only constants. Pass a buffer or an array as an argument, and copy anything else to a constant.`,
      );
    }
    const value = (object.value as Record<string, unknown>)[name];
    return value === undefined ? missing("it", name) : fixed(fromHost(value), OUTER);
  }
  if (object.is !== "aggregate")
    throw new Refusal(`This looks for \`${name}\` in ${describeValue(object)}, which has no fields.`);
  if (object.shape === "tuple" && name === "length") return fixed(constant(object.fields.size));
  const advice = object.shape === "tuple" && name in [] ? ". Write a loop" : "";
  return object.fields.get(name) ?? missing(describeValue(object), name, advice);
}
