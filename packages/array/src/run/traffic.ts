// What a profile says of a fused kernel: the call behind it, and the bytes that it has to move.
import type { Resumption } from "@cuda-node/core/extend";
import { bytesOf, type Node, nodesIn } from "../graph/node.ts";
import { originOf } from "../graph/origin.ts";
import { product } from "../graph/view.ts";
import type { Step } from "./program.ts";

const traffic = new WeakMap<Step, number>();

/** `temporaries` is truthy at the slots of the nodes that the plan has put in memory so far. */
export function causeOfStep(step: Step, nodes: readonly Node[], temporaries: readonly unknown[]): Resumption {
  const { outputs, kernel } = step;
  let byteLength = traffic.get(step);
  if (byteLength === undefined) {
    byteLength = bytesMoved(
      outputs.map((slot) => nodes[slot]),
      ({ kind, slot }) => kind === "stored" || (Boolean(temporaries[slot]) && !outputs.includes(slot)),
    );
    traffic.set(step, byteLength);
  }
  return { origin: originOf(kernel.name, nodes[outputs[outputs.length - 1]]?.origin), byteLength };
}

/** An element that is read several times counts once, as it mostly comes from a cache. */
function bytesMoved(outputs: readonly Node[], isInMemory: (node: Node) => boolean): number {
  const needed = new Map<Node, number>(outputs.map((node) => [node, node.size]));
  const need = (node: Node, count: number): void =>
    void needed.set(node, Math.min(node.size, (needed.get(node) ?? 0) + count));
  let bytes = outputs.reduce((sum, node) => sum + bytesOf(node.kind === "write" ? node.inputs[1] : node), 0);
  for (const node of nodesIn(outputs, isInMemory).reverse()) {
    const count = needed.get(node) ?? 0;
    const [first, ...rest] = node.inputs;
    if (isInMemory(node)) bytes += count * node.type.size;
    else if (node.kind === "reduce") need(first, first.size);
    else if (node.kind === "write") for (const input of rest) need(input, input.size);
    else if (node.kind === "embed") {
      need(first, Math.min(count, node.size - rest[0].size));
      need(rest[0], count);
    } else if (node.kind === "view" && rest.length === 0) {
      const { shape, strides } = node.detail;
      need(first, Math.min(count, product(shape.filter((_, axis) => strides[axis] !== 0))));
    } else for (const input of node.inputs) need(input, count);
  }
  return bytes;
}
