import type { Argument } from "../emit/code.ts";
import { type EmittedKernel, emitKernel, type KernelSource } from "../emit/kernel.ts";
import { type Node, nodesIn } from "../graph/node.ts";
import { PlanCache } from "../plan/cache.ts";
import { type Domain, type Group, groupUnits } from "../plan/groups.ts";
import { chooseUnits } from "../plan/stores.ts";

/** `detail` is a slot, or the bytes of scratch memory. They are all of one shape, so that V8 reads them quickly. */
interface Variable {
  readonly place: number;
  readonly from: Exclude<Argument["from"], "plan">;
  readonly detail: number;
}

function variablesIn(args: readonly Argument[]): Variable[] {
  return args.flatMap((each, place) =>
    each.from === "plan"
      ? []
      : { place, from: each.from, detail: "slot" in each ? each.slot : "value" in each ? each.value : 0 },
  );
}

/** One launch. It names nodes by their slots, so it serves every graph of the same structure and sizes. */
export interface Step extends EmittedKernel {
  readonly domain: Domain;
  readonly outputs: readonly number[];
  /** The arguments that are the same at each launch, in their places, and the places of the others. */
  readonly fixed: readonly unknown[];
  readonly variables: readonly Variable[];
  /** The nodes that no later step needs. */
  readonly spent: number[];
  /** Those of the outputs that are freed once they are spent, and stay recipes. */
  readonly temporaries: number[];
}

/**
 * A shared result that so many steps follow is unlikely to be asked for. The others, such as the last state of a
 * loop, are left to the collector.
 */
const LAST_STEPS = 4;
const MOST_SOURCES = 2048;

type Emit = (group: Group, isInMemory: (node: Node) => boolean) => EmittedKernel;

function planProgram(nodes: readonly Node[], roots: readonly Node[], emit: Emit): Step[] {
  const units = chooseUnits(nodes, roots);
  const steps = groupUnits(nodes, units).map((group): Step => {
    const own = new Set(group.members.map(({ node }) => node));
    const isInMemory = (node: Node): boolean => node.kind === "stored" || (units.has(node) && !own.has(node));
    const outputs = group.members.filter(({ written }) => written).map(({ node }) => node.slot);
    const { kernel, config, args } = emit(group, isInMemory);
    return {
      kernel,
      config,
      args,
      domain: group.domain,
      outputs,
      fixed: args.map((each) => (each.from === "plan" ? each.value : undefined)),
      variables: variablesIn(args),
      spent: [],
      temporaries: [],
    };
  });
  const lastUses = nodes.map(() => steps[0]);
  for (const step of steps) {
    for (const argument of step.args) if ("slot" in argument) lastUses[argument.slot] = step;
    for (const slot of step.outputs) lastUses[slot] = step;
  }
  lastUses.forEach((step, slot) => {
    step.spent.push(slot);
  });
  const early = new Set(steps.slice(0, -LAST_STEPS));
  for (const { outputs, temporaries } of steps)
    temporaries.push(
      ...outputs.filter((slot) => units.get(nodes[slot]) === "shared" && early.has(lastUses[slot])),
    );
  return steps;
}

/** Plans for one device. A new plan often has mostly known kernels, as when one size has changed. */
export class Planner {
  readonly #multiprocessors: number;
  readonly #plans = new PlanCache<Step[]>();
  readonly #kernels = new PlanCache<EmittedKernel>();
  readonly #sources = new Map<string, KernelSource>();

  constructor(multiprocessors: number) {
    this.#multiprocessors = multiprocessors;
  }

  /** The launches that store the roots. `nodes` are fresh from `nodesUnder(roots)`, and none is a product. */
  stepsFor(nodes: readonly Node[], roots: readonly Node[]): Step[] {
    return this.#plans.forRoots(nodes, roots, this.#plan);
  }

  readonly #plan = (nodes: readonly Node[], roots: readonly Node[]): Step[] =>
    planProgram(nodes, roots, this.#emit);

  /** Each launch looks its kernel up by its text, and a second copy of that would be compared letter by letter. */
  #withKnownSource(emitted: EmittedKernel): EmittedKernel {
    const kernel = this.#sources.get(emitted.kernel.source) ?? emitted.kernel;
    if (this.#sources.size >= MOST_SOURCES) this.#sources.clear();
    this.#sources.set(kernel.source, kernel);
    return { ...emitted, kernel };
  }

  /** Meanwhile the group's nodes have slots of their own, so that its kernel suits any plan. */
  readonly #emit: Emit = (group, isInMemory) => {
    const nodes = nodesIn(
      group.members.map(({ node }) => node),
      isInMemory,
    );
    const slots = nodes.map(({ slot }) => slot);
    try {
      for (let i = 0; i < nodes.length; i++) nodes[i].slot = i;
      const { kernel, config, args } = this.#kernels.forGroup(nodes, group, isInMemory, () =>
        this.#withKnownSource(emitKernel(nodes, group, isInMemory, this.#multiprocessors)),
      );
      return {
        kernel,
        config,
        args: args.map((each) => ("slot" in each ? { from: each.from, slot: slots[each.slot] } : each)),
      };
    } finally {
      for (let i = 0; i < nodes.length; i++) nodes[i].slot = slots[i];
    }
  };
}
