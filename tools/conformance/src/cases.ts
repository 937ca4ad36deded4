// Made-up calls of every function, each with the C that checks its inputs and supplies its outputs.
import { ANNOTATIONS } from "@cuda-node/generator/src/annotations/index.ts";
import { readPrefixes } from "@cuda-node/generator/src/generate.ts";
import type { PlannedArgument, PlannedFunction } from "@cuda-node/generator/src/plan/functions.ts";
import { type LibraryPlan, plan } from "@cuda-node/generator/src/plan/index.ts";
import { readModel } from "@cuda-node/generator/src/store.ts";
import type { Headers } from "./headers.ts";
import { probeMaker } from "./probes/index.ts";
import { Place } from "./probes/place.ts";
import { Choices, type Probe, Script } from "./probes/script.ts";

const MOST_CASES = 200;

export interface Case {
  /** The value of `STAND_IN_CASE` that selects it. */
  readonly id: number;
  readonly fn: PlannedFunction;
  /** Whether it calls the promise form. */
  readonly promised: boolean;
  readonly script: Script;
  /** The arguments in order, by name. */
  readonly inputs: Readonly<Record<string, unknown>>;
  readonly result: unknown;
  /** The `details` of its error, if C fails after setting the outputs. */
  readonly details: Readonly<Record<string, unknown>> | undefined;
  /** The function that the bindings ask for a size first, without its prefix, and its answer. */
  readonly sizeQuery?: { readonly from: string; readonly size: number };
}

export function planOf({ major, library }: Headers): LibraryPlan {
  const { name } = library;
  return plan(library, major, readModel(major, name), ANNOTATIONS[name], readPrefixes()[name]);
}

/** The name by which JavaScript knows a parameter. */
const nameOf = ({ name, codec }: PlannedArgument): string =>
  codec.startsWith("$.kernelArguments") ? "args" : name;

/** The arguments' places, by slot. After C's own come the result, or a size that only the bindings hold. */
function placesOf({ types }: LibraryPlan, fn: PlannedFunction): Place[] {
  const { parameters, returns } = fn.declared;
  const sites = fn.arguments
    .toSorted((a, b) => a.slot - b.slot)
    .map((argument) => {
      const extra = argument.from
        ? { name: "capacity", type: "size_t" }
        : { name: "(&returned)", type: { pointer: returns } };
      const { name, type } = parameters[argument.slot] ?? extra;
      return { expression: name, type, base: "", offset: 8 * argument.slot, path: [nameOf(argument)] };
    });
  return Place.group(types.model, sites);
}

function resultOf(fn: PlannedFunction, outputs: ReadonlyMap<PlannedArgument, unknown>): unknown {
  const returned = [...outputs].filter(([{ explains }]) => explains !== "only");
  if (returned.length === 0) return fn.notReady === undefined ? undefined : true;
  if (returned.length === 1) return returned[0][1];
  return Object.fromEntries(returned.map(([{ outputName }, value]) => [outputName, value]));
}

function play(
  fn: PlannedFunction,
  places: readonly Place[],
  probeOf: (codec: string) => Probe,
  script: Script,
) {
  const steps = fn.arguments.map(
    (argument) => [argument, places[argument.slot], probeOf(argument.codec)] as const,
  );
  const inputs: [PlannedArgument, unknown][] = [];
  const outputs = new Map<PlannedArgument, unknown>();
  for (const [, place, probe] of steps) probe.prepare?.(place, script);
  // Arguments that others depend on come last, so that those others settle them first.
  steps.reverse();
  for (const [argument, place, probe] of steps) {
    if (argument.input !== undefined) inputs.push([argument, probe.give(place, script)]);
    else probe.omit?.(place, script);
  }
  for (const [argument, place, probe] of steps) {
    if (argument.output !== undefined) outputs.set(argument, probe.answer(place, script));
    const unused = argument.input === undefined && probe.plain && !script.settled.has(place.key);
    if (unused) script.check(`HOLDS(${place} == 0)`);
  }

  const explaining = [...outputs].filter(([{ explains }]) => explains);
  const sized = fn.arguments.find(({ from }) => from);
  const size = sized && script.settled.get(places[sized.slot].target().key);
  if (sized && sized.slot >= fn.declared.parameters.length)
    script.code.first.push(`size_t capacity = ${size};`);
  inputs.sort(([a], [b]) => a.slot - b.slot);
  return {
    inputs: Object.fromEntries(inputs.map(([argument, value]) => [nameOf(argument), value])),
    result: resultOf(fn, outputs),
    details:
      explaining.length > 0
        ? Object.fromEntries(explaining.map(([a, value]) => [a.outputName, value]))
        : undefined,
    sizeQuery: sized && { from: sized.from as string, size: size as number },
  };
}

/** Calls each function, and its promise form, until every member of a union and every form of an argument has had a turn. */
export function casesOf(planned: LibraryPlan): Case[] {
  const { types } = planned;
  const probeOf = probeMaker(types);
  const { statuses } = types;
  const tooSmall = statuses.members[types.annotations.tooSmall?.slice(statuses.prefix.length) ?? ""] ?? 0;
  const cases: Case[] = [];
  for (const promised of [false, true]) {
    const choices = new Choices();
    for (const fn of planned.functions.filter(({ blocking }) => blocking || !promised)) {
      const places = placesOf(planned, fn);
      for (let turn = 0; turn === 0 || choices.open.length > 0; turn++) {
        if (turn === MOST_CASES)
          throw new Error(`${fn.name} does not get through: ${choices.open.join("; ")}`);
        const script = new Script(`${fn.name} ${promised} ${turn}`, fn, tooSmall, choices);
        cases.push({ id: cases.length + 1, fn, promised, script, ...play(fn, places, probeOf, script) });
      }
    }
  }
  return cases;
}
