import { ByUses } from "../queue/merged-uses.ts";
import type { Resource } from "../queue/resource.ts";
import { type Access, resourcesOf } from "./access.ts";
import type { Step } from "./step.ts";

type Chains = Map<number, Set<Step>>;

function merge(into: Chains, from: Chains): Chains {
  for (const [chain, steps] of from) into.set(chain, new Set([...(into.get(chain) ?? []), ...steps]));
  return into;
}

/** Who uses what in a graph whose edges are fixed, to tell whether a step can take other memory. */
export class Races {
  readonly #steps: readonly Step[];
  readonly #readers = new ByUses(merge);
  readonly #writers = new ByUses(merge);

  constructor(steps: readonly Step[], accesses = steps.map(({ access }) => access)) {
    this.#steps = steps;
    for (const step of steps) this.#each(step, accesses[step.index], (users) => users.add(step));
  }

  move(step: Step, from: Access, to: Access): void {
    this.#each(step, from, (users) => users.delete(step));
    this.#each(step, to, (users) => users.add(step));
  }

  /** A step that `step` would race with if it had this access. */
  rivalOf(step: Step, access: Access): Step | undefined {
    const inOtherChains = (users: ByUses<Chains>, { uses }: Resource): Step[] =>
      [...(users.current.get(uses) ?? [])].flatMap(([chain, steps]) =>
        chain === step.chain ? [] : [...steps],
      );
    const suspects = [
      ...resourcesOf(access).flatMap((resource) => inOtherChains(this.#writers, resource)),
      ...access.writes.flatMap((resource) => inOtherChains(this.#readers, resource)),
    ].filter((other) => !other.isKnownToPrecede(step) && !step.isKnownToPrecede(other));
    if (suspects.length === 0) return undefined;
    const ordered = this.#orderedWith(step);
    return suspects.find((other) => !ordered.has(other));
  }

  #orderedWith(step: Step): Set<Step> {
    const [before, behind] = [new Set([step]), new Set([step])];
    for (const each of before) for (const earlier of each.after) before.add(earlier);
    for (const each of this.#steps.slice(step.index + 1)) {
      if (each.after.some((earlier) => behind.has(earlier))) behind.add(each);
    }
    return new Set([...before, ...behind]);
  }

  #each({ chain }: Step, { reads, writes }: Access, visit: (users: Set<Step>) => void): void {
    for (const [users, resources] of [
      [this.#readers.current, reads],
      [this.#writers.current, writes],
    ] as const) {
      for (const { uses } of resources) {
        const chains = users.get(uses) ?? new Map<number, Set<Step>>();
        const steps = chains.get(chain) ?? new Set();
        visit(steps);
        if (steps.size > 0) chains.set(chain, steps);
        else chains.delete(chain);
        if (chains.size > 0) users.set(uses, chains);
        else users.delete(uses);
      }
    }
  }
}
