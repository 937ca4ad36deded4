import type { Resource } from "../queue/resource.ts";
import type { Timeline } from "../queue/timeline.ts";

/** What the host must note after each launch of a graph. */
export type Effect = (timeline: Timeline, position: number) => void;

export interface Access {
  readonly reads: readonly Resource[];
  readonly writes: readonly Resource[];
  /** How data moves within it, where that is less than from everything that it uses to everything that it writes. */
  readonly flows?: readonly Flow[];
  readonly effects?: readonly Effect[];
}

export interface Flow extends Access {
  /** Whether all of its one write then holds what its one read does, or with no read, something sound. */
  readonly replaces?: boolean;
}

export function replacing(to: Resource, from: Resource | undefined): Flow {
  return { reads: from === undefined ? [] : [from], writes: [to], replaces: true };
}

/** Only the members that an `Access` has, so that it keeps nothing else alive. */
export function accessIn({ reads, writes, flows, effects }: Access): Access {
  return { reads, writes, flows, effects };
}

export function isSameMemory(a: Access, b: Access): boolean {
  return sameItems(a.reads, b.reads) && sameItems(a.writes, b.writes);
}

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** Names each resource once, as a write if any of them writes it. */
export function combine(accesses: readonly Access[]): Access {
  const writes = new Set(accesses.flatMap((access) => access.writes));
  const reads = new Set(accesses.flatMap((access) => access.reads));
  return { reads: [...reads].filter((resource) => !writes.has(resource)), writes: [...writes] };
}

export function resourcesOf({ reads, writes }: Access): Resource[] {
  return [...reads, ...writes];
}
