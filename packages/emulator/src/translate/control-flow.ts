// Turns the jumps within a piece into nested loops and blocks, which V8 optimises best.
import { type Js, js, lines } from "./js.ts";
import type { Step } from "./step.ts";

/** The steps from `start` up to `end`: a piece, or a loop in it. */
export interface Span {
  readonly start: number;
  end: number;
  /** The outermost loops in it, in order. */
  readonly loops: Span[];
}

export function contains({ start, end }: Span, step: number): boolean {
  return step >= start && step < end;
}

/** Each backward jump makes a loop. One that overlaps a later loop is lengthened to hold it. */
export function findLoops(steps: readonly Step[], start: number, end: number): Span {
  const ends = new Map<number, number>();
  for (let at = start; at < end; at++) {
    const { exit } = steps[at];
    if (exit?.kind === "jump" && exit.target >= start && exit.target <= at) ends.set(exit.target, at + 1);
  }
  const loops: Span[] = [];
  for (const [head, last] of [...ends].sort(([a], [b]) => b - a)) {
    const loop: Span = { start: head, end: last, loops: [] };
    while (loops.length > 0 && loops[0].start < loop.end) {
      loop.end = Math.max(loop.end, loops[0].end);
      loop.loops.push(loops.shift() as Span);
    }
    loops.unshift(loop);
  }
  return { start, end, loops };
}

/** The outermost loop that a jump from `from` to `to` enters other than at its head. */
export function loopEntered(span: Span, from: number, to: number): Span | undefined {
  const loop = span.loops.find((each) => contains(each, to));
  if (!loop || loop.start === to) return undefined;
  return contains(loop, from) ? loopEntered(loop, from, to) : loop;
}

/** What a piece is made of. */
export interface Parts {
  /** The steps that forward jumps break to. */
  readonly labels: ReadonlySet<number>;
  /** For each step that can be entered, the value of `pc` that asks for it and the code that comes first. */
  readonly entries: ReadonlyMap<number, { readonly id: number; readonly loads: Js }>;
  readonly codeOf: (step: number) => Js;
}

/**
 * A label `B7` ends a block that opens at the top of its span, and `L7` is a loop. A switch at the top leads
 * an entry to its label, or to the loop that holds it, whose own switch leads on.
 */
export function nest(span: Span, parts: Parts, isLoop = false): Js {
  const [cases, opened, body]: Js[][] = [[], [], []];
  const open = (at: number, loop: Span | undefined) => {
    // A loop's head is entered from outside it.
    const isOwn = !isLoop || at > span.start;
    const entry = isOwn ? parts.entries.get(at) : undefined;
    const inside = loop ? [...parts.entries].filter(([step]) => step > at && step < loop.end) : [];
    if (entry) cases.push(js`case ${entry.id}:pc=0;${entry.loads}break B${at};`);
    for (const [, { id }] of inside) cases.push(js`case ${id}:break B${at};`);
    if (!entry && inside.length === 0 && !(isOwn && parts.labels.has(at))) return;
    opened.unshift(js`B${at}:{`);
    body.push(js`}`);
  };
  for (let at = span.start, passed = 0; at < span.end; ) {
    const loop =
      passed < span.loops.length && span.loops[passed].start === at ? span.loops[passed++] : undefined;
    if (loop || parts.entries.has(at) || parts.labels.has(at)) open(at, loop);
    body.push(loop ? js`L${at}:for(;;){${nest(loop, parts, true)}break;}` : parts.codeOf(at));
    at = loop?.end ?? at + 1;
  }
  return lines([...opened, cases.length > 0 ? js`if(pc!==0)switch(pc){${lines(cases)}}` : js``, ...body]);
}
