import type { Context } from "../queue/context.ts";
import { Resource } from "../queue/resource.ts";

const ELSEWHERE = "part of a graph, for that graph's nodes only";

/** Something that exists only while its graph runs. It is busy except while a node is being given it. */
export class Local extends Resource {
  constructor(context: Context) {
    super(context, () => {});
    this.busy = ELSEWHERE;
  }
}

/** Lets `action` use the locals among `resources`. */
export function withLocals<T>(resources: Iterable<Resource>, action: () => T): T {
  const locked = [...resources].filter(
    (resource) => resource instanceof Local && resource.busy !== undefined,
  );
  for (const local of locked) local.busy = undefined;
  try {
    return action();
  } finally {
    for (const local of locked) local.busy = ELSEWHERE;
  }
}
