import type { NodeHandle } from "../backend/port.ts";
import type { Access } from "./access.ts";

/** To know all that each step comes after would take quadratic time and memory in a wide graph. */
const CHAINS_REMEMBERED = 32;

/** One piece of a graph's work, and its place among the others. */
export class Step {
  readonly index: number;
  /** The driver's nodes that it ends in. */
  readonly handles: readonly NodeHandle[];
  /** A change that keeps the same memory replaces it. */
  access: Access;
  readonly after: readonly Step[];
  /** Steps fall into chains, each named by its first index, so that most of their order needs no search. */
  readonly chain: number;
  /** It comes after every step below this index. */
  readonly floor: number;
  /** The last index that it comes after in other chains: those where that is the most recent. */
  readonly seen: ReadonlyMap<number, number>;
  #endsChain = true;

  constructor(
    index: number,
    handles: readonly NodeHandle[],
    access: Access,
    after: readonly Step[],
    followsAll: boolean,
  ) {
    this.index = index;
    this.handles = handles;
    this.access = access;
    this.after = after;
    const previous = after.find((step) => step.#endsChain);
    if (previous) previous.#endsChain = false;
    this.chain = previous ? previous.chain : index;
    this.floor = followsAll ? index : after.reduce((floor, step) => Math.max(floor, step.floor), 0);
    this.seen = previous && after.length === 1 ? previous.seen : mostRecent(after, this.floor);
  }

  /** A "no" may be wrong in a graph of many chains. */
  isKnownToPrecede(other: Step): boolean {
    if (this.chain === other.chain) return this.index < other.index;
    return this.index < other.floor || this.index <= (other.seen.get(this.chain) ?? -1);
  }
}

/** Adds a step, and what it is known to come after, to the last indices of chains. */
function include(seen: Map<number, number>, step: Step): void {
  const note = (index: number, chain: number): unknown =>
    seen.set(chain, Math.max(index, seen.get(chain) ?? 0));
  step.seen.forEach(note);
  note(step.index, step.chain);
}

function mostRecent(steps: readonly Step[], floor: number): Map<number, number> {
  const seen = new Map<number, number>();
  for (const step of steps) include(seen, step);
  const above = [...seen].filter(([, index]) => index >= floor);
  return new Map(above.sort((a, b) => b[1] - a[1]).slice(0, CHAINS_REMEMBERED));
}

/** Leaves out the steps that others are known to come after. Spare edges slow a graph, and change its shape. */
export function latest(steps: Iterable<Step>): Step[] {
  const kept: Step[] = [];
  const seen = new Map<number, number>();
  let floor = 0;
  for (const step of [...steps].sort((a, b) => b.index - a.index)) {
    if (step.index < floor || step.index <= (seen.get(step.chain) ?? -1)) continue;
    kept.push(step);
    include(seen, step);
    floor = Math.max(floor, step.floor);
  }
  return kept.reverse();
}

export function handlesOf(steps: Iterable<Pick<Step, "handles">>): NodeHandle[] {
  return [...new Set([...steps].flatMap(({ handles }) => handles))];
}
