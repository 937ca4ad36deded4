// Array code whose course depends on what a library finds, without making the caller wait for that.
import type { NumberType } from "@cuda-node/kernels/internal";
import { arrayOf, type NDArray } from "../../array/ndarray.ts";
import { arrayAt, copiedPlace } from "../../array/places.ts";
import { product } from "../../graph/view.ts";
import type { LibraryCall, Place } from "../../libraries/call.ts";
import { Engine } from "../../record/engine.ts";
import { storedNode } from "../../record/nodes.ts";
import { awaited, type Steps } from "../../run/task.ts";
import { set } from "../indexing/set.ts";

/** The work cannot go to the engine that is waiting for it, so it has one of its own, on the same stream. */
const deputies = new WeakMap<Engine, Engine>();

/** Waits until all that has been queued for the array's engine is launched. */
export function* launched({ engine }: NDArray): Steps {
  const { queue } = engine.runner;
  if (!queue.isEmpty) yield* awaited({ ended: queue.inTurn(async () => {}), result: () => queue.flush() });
}

/** Gives `work` a copy of `x` when its turn in the queue comes. Its results have these types and shapes. */
export function aside<Name extends string>(
  call: LibraryCall,
  x: NDArray,
  forms: Record<Name, readonly [type: NumberType, shape: readonly number[]]>,
  work: (x: NDArray) => Steps<Record<Name, NDArray>>,
): Record<Name, NDArray> {
  const deputy = deputies.get(call.engine) ?? new Engine(call.engine.gpu);
  deputies.set(call.engine, deputy);
  // These are never closed, since the memory is not theirs.
  const over = ({ node, block }: Place, shape: readonly number[]): NDArray =>
    arrayOf(deputy, storedNode(node.type, node.size, block), shape);
  const input = copiedPlace(call, x);
  const outputs = (Object.keys(forms) as Name[]).map((name) => {
    const [type, shape] = forms[name];
    return { name, shape, place: call.allocate(type, product(shape)) };
  });
  function* steps(): Steps {
    const given = over(input, x.shape);
    const made = yield* work(given);
    for (const { name, shape, place } of outputs) {
      using values = made[name];
      if (values.size > 0) set(over(place, shape), "...", values);
    }
    yield* launched(given);
  }
  call.inSteps(
    outputs.map(({ place }) => place),
    steps(),
  );
  const results = outputs.map(({ name, shape, place }) => [name, arrayAt(call, place, shape)]);
  return Object.fromEntries(results);
}
