// A read matters only if its value does. The compiler runs loads ahead of their conditions, and kernels let idle
// threads compute with anything. So what a read has to report travels with the value, until that is used.

/** What is left to do about the reads that a value comes from. Most values have 0. */
export type Doubt =
  | 0
  | {
      /** Whether it is already known to end in a report. */
      readonly isGuilty: boolean;
      readonly reads: number;
      settle: (() => void) | undefined;
    };

/** No compiler runs more reads than this for one value that it may not need. */
const MOST_READS = 16;

export function newDoubt(isGuilty: boolean, settle: () => void, reads = 1): Doubt {
  return { isGuilty, reads, settle };
}

export function use(doubt: Doubt): void {
  if (doubt === 0 || doubt.settle === undefined) return;
  const { settle } = doubt;
  doubt.settle = undefined;
  settle();
}

/** The doubt of what is computed from two values. */
export function join(a: Doubt, b: Doubt): Doubt {
  if (a === 0 || a.settle === undefined) return b;
  if (b === 0 || b.settle === undefined || a.isGuilty || a === b) return a;
  if (b.isGuilty) return b;
  const both = () => {
    use(a);
    use(b);
  };
  if (a.reads + b.reads <= MOST_READS) return newDoubt(false, both, a.reads + b.reads);
  both();
  return 0;
}

/** Likewise for `and` and `or`, where one value can decide the result alone. */
export function gate(a: Doubt, aDecides: boolean, b: Doubt, bDecides: boolean): Doubt {
  if (aDecides !== bDecides) return aDecides ? a : b;
  return !aDecides || (a !== 0 && a.isGuilty && b !== 0 && b.isGuilty) ? join(a, b) : 0;
}
