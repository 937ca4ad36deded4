import type { Builder } from "./builder.ts";
import { type Js, js, lines } from "./js.ts";
import type { Op } from "./op.ts";

/** Engines parse nested blocks by recursion, which bounds how many a function can have. */
const MAX_NESTED_LABELS = 400;

/** The statement that goes to the instruction at `target`. */
export function jump(op: Op, target: number): Js {
  const { builder, index } = op;
  builder.targets.add(target);
  if (target > index && isNested(builder)) return js`break L${target};`;
  builder.loopHeads.add(target);
  if (target > index) return js`{pc=${target};continue top;}`;
  builder.suspends = true;
  return js`{if((t.fuel-=${index - target + 1})<0)yield;pc=${target};continue top;}`;
}

function isNested(builder: Builder): boolean {
  return builder.routine.labels <= MAX_NESTED_LABELS;
}

/**
 * Each label ends a block that starts at the top of the function, so a forward branch is a `break`. A backward
 * branch goes round an outer loop, whose first statement breaks to the label in `pc`.
 */
export function controlFlow(builder: Builder, statements: readonly Js[]): Js {
  const { targets, loopHeads } = builder;
  const marked = (mark: (target: number) => Js) =>
    lines([...statements, js`return;`].map((each, at) => (targets.has(at) ? js`${mark(at)}${each}` : each)));
  if (!isNested(builder)) return js`top:for(;;)switch(pc){case -1:${marked((at) => js`case ${at}:`)}}`;
  const opened = lines([...targets].sort((a, b) => b - a).map((at) => js`L${at}:{`));
  const body = marked(() => js`}`);
  if (loopHeads.size === 0) return js`${opened}${body}`;
  const dispatch = lines([...loopHeads].map((at) => js`if(pc===${at})break L${at};`));
  return js`top:for(;;){${opened}${dispatch}${body}}`;
}
