import type { Types } from "@cuda-node/generator/src/plan/values.ts";
import * as attributes from "./attributes.ts";
import * as callbacks from "./callbacks.ts";
import * as numbers from "./numbers.ts";
import * as pointers from "./pointers.ts";
import * as quantities from "./quantities.ts";
import * as records from "./records.ts";
import * as scalars from "./scalars.ts";
import type { Probe } from "./script.ts";

const twins = new Proxy<Record<string, unknown>>(
  { ...attributes, ...callbacks, ...numbers, ...pointers, ...quantities, ...records, ...scalars },
  {
    get(known, name: string) {
      if (name in known) return known[name];
      throw new Error(`The codec ${name} has no twin in tools/conformance/src/probes.`);
    },
  },
);

/** Turns the expression for a codec into a probe, by evaluating it with probes in place of codecs. */
export function probeMaker({ records, tables }: Types): (codec: string) => Probe {
  const made = new Map<string, unknown>();
  const named = (name: string): unknown =>
    evaluate(records.get(name)?.codec ?? (tables.get(name)?.codecs as string));
  function evaluate(codec: string): unknown {
    if (!made.has(codec)) {
      const untyped = codec.replace(/ as [\w| ]+|: number(?= =>)/g, "");
      const expression = untyped.replace(/\b_(\w+)\(\)/g, 'named("$1")');
      made.set(codec, new Function("$", "named", "library", `return (${expression});`)(twins, named));
    }
    return made.get(codec);
  }
  return (codec) => evaluate(codec) as Probe;
}
