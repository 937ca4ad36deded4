import type { Context } from "../context.ts";
import type { Graph, GraphNode, Task } from "../graph/graph.ts";
import { startKernel } from "../kernel.ts";
import type { Memory } from "../memory/allocation.ts";
import { startCopy, startFill } from "../memory/transfer.ts";
import type { Pacer } from "./pacer.ts";
import { type Job, reported } from "./reports.ts";
import type { Dependencies, Operation, Scheduler, Slice } from "./scheduler.ts";

/** What runs tasks. */
export interface Engine {
  readonly scheduler: Scheduler;
  readonly pacer: Pacer;
  readonly memory: Memory;
}

/** Hands a task to the scheduler, and returns the operation that ends it. */
export function start(engine: Engine, context: Context, task: Task, after: Dependencies): Operation {
  const { scheduler, memory } = engine;
  const run = (owner: Context, job: Job, slice: Slice): Operation =>
    scheduler.add(owner, after, { slice: reported(memory, owner, job, slice) });
  switch (task.kind) {
    case "KERNEL":
      return run(task.call.entry.context, task, startKernel(memory, task.call, scheduler.coin()));
    case "MEMCPY":
      return run(context, task, startCopy(memory, task.copy));
    case "MEMSET":
      return run(context, task, startFill(memory, task.fill));
    case "HOST": {
      const operation = scheduler.add(context, after, { effect: task.reached });
      // As with the bindings, the process lives until the function has been called.
      engine.pacer.sleep(operation);
      return operation;
    }
    case "GRAPH":
      return startGraph(engine, context, task.graph, after);
    case "EVENT_RECORD":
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
export function startGraph(engine: Engine, context: Context, graph: Graph, after: Dependencies): Operation {
  const begin = engine.scheduler.add(context, after);
  const started = new Map<GraphNode, Operation>();
  for (const node of graph.sorted()) {
    const earlier = [begin, ...node.dependencies.map((each) => started.get(each))];
    started.set(node, start(engine, context, node.enabled ? node.task : { kind: "EMPTY" }, earlier));
  }
  return engine.scheduler.add(context, [begin, ...started.values()]);
}
