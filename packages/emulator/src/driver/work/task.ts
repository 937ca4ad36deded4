import { setImmediate } from "node:timers";
import type { Context } from "../context.ts";
import type { Graph, GraphNode } from "../graph/graph.ts";
import { type KernelCall, startKernel } from "../kernel.ts";
import type { Allocation } from "../memory/allocation.ts";
import { type Copy, type Fill, startCopy, startFill } from "../memory/transfer.ts";
import type { System } from "../system.ts";
import type { Dependencies, Operation } from "./scheduler.ts";
import type { Event } from "./stream.ts";

/** Checked work that can go on a stream or be a node of a graph. */
export type Task =
  | { readonly kind: "KERNEL"; readonly call: KernelCall }
  | { readonly kind: "MEMCPY"; readonly copy: Copy }
  | { readonly kind: "MEMSET"; readonly fill: Fill }
  | { readonly kind: "HOST"; readonly notify: () => void }
  | { readonly kind: "GRAPH"; readonly graph: Graph }
  | { readonly kind: "EVENT_RECORD" | "WAIT_EVENT"; readonly event: Event }
  | { readonly kind: "MEM_ALLOC" | "MEM_FREE"; readonly allocation: Allocation }
  | { readonly kind: "EMPTY" };

/** Hands a task to the scheduler, and returns the operation that ends it. */
export function start(system: System, context: Context, task: Task, after: Dependencies): Operation {
  const { scheduler, memory } = system;
  switch (task.kind) {
    case "KERNEL":
      return scheduler.add(task.call.entry.context, after, { slice: startKernel(memory, task.call) });
    case "MEMCPY":
      return scheduler.add(context, after, { slice: startCopy(memory, task.copy) });
    case "MEMSET":
      return scheduler.add(context, after, { slice: startFill(memory, task.fill) });
    case "HOST": {
      const operation = scheduler.add(context, after, { effect: () => setImmediate(task.notify) });
      // As with the bindings, the process lives until the function has been called.
      system.pacer.sleep(operation);
      return operation;
    }
    case "GRAPH":
      return startGraph(system, context, task.graph, after);
    case "EVENT_RECORD":
      task.event.captured = undefined;
      task.event.operation = scheduler.add(context, after);
      return task.event.operation;
    case "WAIT_EVENT":
      return scheduler.add(context, [...after, task.event.operation]);
    case "MEM_ALLOC":
      return scheduler.add(context, after, { effect: task.allocation.promiseArrival() });
    case "MEM_FREE":
      return scheduler.add(context, after, { effect: task.allocation.promiseDeparture() });
    case "EMPTY":
      return scheduler.add(context, after);
  }
}

/** Nodes with no path between them race, as streams do. */
export function startGraph(system: System, context: Context, graph: Graph, after: Dependencies): Operation {
  const begin = system.scheduler.add(context, after);
  const started = new Map<GraphNode, Operation>();
  for (const node of graph.sorted()) {
    const earlier = [begin, ...node.dependencies.map((each) => started.get(each))];
    started.set(node, start(system, context, node.enabled ? node.task : { kind: "EMPTY" }, earlier));
  }
  return system.scheduler.add(context, [begin, ...started.values()]);
}
