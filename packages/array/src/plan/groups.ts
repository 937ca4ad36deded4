// Puts a plan's units into kernels.
import type { Node } from "../graph/node.ts";
import { keyOf, viewOf } from "../graph/view.ts";
import type { Units } from "./stores.ts";

/** The shape `[outer, length, inner]`. A row is one pair of outer and inner indices. */
export interface Domain {
  readonly outer: number;
  /** 1 in a kernel with no reduction. */
  readonly length: number;
  readonly inner: number;
}

export interface Member {
  readonly node: Node;
  /** How many of the kernel's reductions must finish, one after another, before it can start. */
  readonly phase: number;
  written: boolean;
}

/** One kernel's work. Each member has a value for each row of the domain, or for each element. */
export interface Group {
  domain: Domain;
  readonly members: Member[];
  /** What the members read, stored or not. */
  readonly sources: Set<Node>;
  /** Each way in which the members reach a node, which the kernel must write out. */
  readonly visits: Set<string>;
  hasFault: boolean;
}

/** Of those that a kernel writes or reduces. */
const MOST_RESULTS = 64;
const MOST_NODES = 1024;
/** Below this many elements a launch costs more than the work, so any two units are better off together. */
const SMALL = 1 << 14;

/** How a unit reads a source: at its own index, through the one view with this key, or in some other way. */
type Relation = "same" | "other" | `view ${string}`;

interface Needs {
  readonly sources: Map<Node, Set<Relation>>;
  readonly visits: Set<string>;
  hasFault: boolean;
}

function needsOf(unit: Node, units: Units): Needs {
  const needs: Needs = { sources: new Map(), visits: new Set(), hasFault: false };
  const visit = (node: Node, relation: Relation): void => {
    if (needs.visits.has(node.slot + relation)) return;
    needs.visits.add(node.slot + relation);
    if (node.kind === "stored" || (node !== unit && units.has(node))) {
      needs.sources.set(node, (needs.sources.get(node) ?? new Set()).add(relation));
      return;
    }
    if (node.kind === "apply" && node.detail.fault !== undefined) needs.hasFault = true;
    node.inputs.forEach((input, index) => {
      if (node.kind === "view" && index === 0)
        visit(input, relation === "same" ? `view ${keyOf(node.detail)}` : "other");
      else
        visit(input, node.kind === "embed" || (node.kind === "reduce" && node !== unit) ? "other" : relation);
    });
  };
  visit(unit, "same");
  return needs;
}

export function sizeOf({ outer, length, inner }: Domain): number {
  return outer * length * inner;
}

/** Whether the member has a value for each element, or takes one in. The others have one for each row. */
export function spansRow(node: Node, domain: Domain): boolean {
  return node.kind === "reduce" || (domain.length > 1 && node.size === sizeOf(domain));
}

/** Whether a GPU is busy enough when each row stays within one block, as a second pass over it needs. */
function keepsRowsWhole({ outer, length, inner }: Domain): boolean {
  return inner === 1 ? length <= 16384 || outer >= 128 : length <= 512 || outer * inner >= 16384;
}

/** The domain in which the node and the group can both be worked out. */
function commonDomain(node: Node, { domain }: Group): Domain | undefined {
  if (node.kind !== "reduce")
    return node.size === sizeOf(domain) || node.size === domain.outer * domain.inner ? domain : undefined;
  const own = node.detail;
  if (sizeOf(own) !== sizeOf(domain)) return undefined;
  return domain.length === 1 || (domain.length === own.length && domain.inner === own.inner)
    ? own
    : undefined;
}

/** The node's phase in the group, if every thread would have what it needs of the other members. */
function phaseIn(group: Group, domain: Domain, node: Node, needs: Needs): number | undefined {
  const { outer, length, inner } = domain;
  const alongRow = `view ${keyOf(viewOf([outer, length, inner], [inner, 0, 1], 0))}`;
  let phase = 0;
  for (const member of group.members) {
    for (const relation of needs.sources.get(member.node) ?? []) {
      const isRowValue = length > 1 && member.node.size === outer * inner;
      if (relation !== "same" && !(relation === alongRow && isRowValue && spansRow(node, domain)))
        return undefined;
      phase = Math.max(phase, member.phase + (member.node.kind === "reduce" ? 1 : 0));
    }
  }
  return phase > 0 && spansRow(node, domain) && !keepsRowsWhole(domain) ? undefined : phase;
}

function hasRoom({ members, visits }: Group, needs: Needs): boolean {
  if (members.filter(({ node, written }) => written || node.kind === "reduce").length >= MOST_RESULTS)
    return false;
  const room = MOST_NODES - visits.size;
  return needs.visits.size <= room || [...needs.visits].filter((each) => !visits.has(each)).length <= room;
}

function gainsBy(group: Group, domain: Domain, node: Node, needs: Needs): boolean {
  // A fault rejects all that its kernel wrote, so what does not depend on it stays apart.
  if (needs.hasFault && group.members.some((member) => member.written)) return false;
  if (group.members.some((member) => needs.sources.has(member.node))) return true;
  if (group.hasFault || (domain.length > 1 && !spansRow(node, domain))) return false;
  const size = sizeOf(domain);
  return (
    size <= SMALL ||
    [...needs.sources.keys()].some((each) => group.sources.has(each) && 4 * each.size >= size)
  );
}

/** The groups, in an order in which they can run. */
export function groupUnits(nodes: readonly Node[], units: Units): Group[] {
  const groups: Group[] = [];
  const places = new Map<Node, { index: number; member: Member }>();
  for (const node of nodes.filter((each) => units.has(each))) {
    const needs = needsOf(node, units);
    const producers = [...needs.sources.keys()].flatMap((source) => places.get(source) ?? []);
    let index = node.kind === "write" ? groups.length : Math.max(0, ...producers.map((each) => each.index));
    let phase: number | undefined;
    for (; index < groups.length; index++) {
      const group = groups[index];
      if (!hasRoom(group, needs)) continue;
      const domain = commonDomain(node, group);
      if (domain === undefined || !gainsBy(group, domain, node, needs)) continue;
      phase = phaseIn(group, domain, node, needs);
      if (phase === undefined) continue;
      group.domain = domain;
      break;
    }
    groups[index] ??= {
      domain: node.kind === "reduce" ? node.detail : { outer: node.size, length: 1, inner: 1 },
      members: [],
      sources: new Set(),
      visits: new Set(),
      hasFault: false,
    };
    const group = groups[index];
    const member = { node, phase: phase ?? 0, written: units.get(node) === "kept" };
    group.members.push(member);
    for (const visit of needs.visits) group.visits.add(visit);
    group.hasFault ||= needs.hasFault;
    for (const source of needs.sources.keys()) group.sources.add(source);
    for (const producer of producers) producer.member.written ||= producer.index !== index;
    places.set(node, { index, member });
  }
  return groups;
}
