// The tasks that the parameters of graph nodes describe.
import type * as Driver from "@cuda-node/bindings-13/driver";
import type { Task } from "../graph/graph.ts";
import { embed } from "../graph/graph.ts";
import { checkedCall } from "../kernel.ts";
import { checkedFill } from "../memory/transfer.ts";
import { invalid, leftOut, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { describedCopy, lasting } from "./copies.ts";
import { shapeOf } from "./launches.ts";
import { address, deviceAt, nameOf, size, unsigned } from "./shapes.ts";
import { hostTask } from "./streams.ts";

export function taskMakers(system: System) {
  const { memory } = system;

  const make = {
    kernel: ({ func, kernelParams, ...shape }: Driver.CUDA_KERNEL_NODE_PARAMS = {}): Task => ({
      kind: "KERNEL",
      call: checkedCall(system.entry(func), shapeOf(shape), kernelParams),
    }),
    copy(parameters: Driver.CUDA_MEMCPY3D = {}): Task {
      const copy = lasting(describedCopy(system, parameters));
      return copy.extent.includes(0) ? invalid("a copy node cannot be empty.") : { kind: "MEMCPY", copy };
    },
    fill({ dst, elementSize, value, width, height, pitch }: Driver.CUDA_MEMSET_NODE_PARAMS = {}): Task {
      const shape = [size(width), size(height), size(pitch)] as const;
      const fill = checkedFill(memory, address(dst), unsigned(elementSize), unsigned(value), shape);
      return fill.extent.includes(0) ? invalid("a fill node cannot be empty.") : { kind: "MEMSET", fill };
    },
    host: ({ fn }: Driver.CUDA_HOST_NODE_PARAMS = {}): Task => hostTask(fn),
    child(handle: Driver.CUgraph | undefined): Task {
      const graph = system.graphs.get(handle);
      if (graph.hasMemoryNodes) refuse("NOT_SUPPORTED", "a child graph cannot allocate or free memory.");
      return embed(graph);
    },
    record: (event: Driver.CUevent | undefined): Task => ({
      kind: "EVENT_RECORD",
      event: system.event(event),
    }),
    wait: (event: Driver.CUevent | undefined): Task => ({ kind: "WAIT_EVENT", event: system.event(event) }),
    allocate({ poolProps, bytesize, accessDescs = [] }: Driver.CUDA_MEM_ALLOC_NODE_PARAMS = {}): Task {
      const device =
        deviceAt(system, poolProps?.location) ??
        refuse("NOT_SUPPORTED", "a graph cannot allocate the host's memory.");
      if (poolProps?.handleTypes) leftOut("IPC");
      if (accessDescs.some(({ location }) => deviceAt(system, location) !== device)) {
        leftOut("a graph's memory on other devices");
      }
      const kind =
        poolProps?.allocType === system.bindings.CUmemAllocationType.MANAGED ? "managed" : "device";
      const origin = { kind, context: system.primary(device), inGraph: true } as const;
      return { kind: "MEM_ALLOC", allocation: memory.create(size(bytesize), origin) };
    },
    free: (start: bigint | undefined): Task => ({
      kind: "MEM_FREE",
      allocation: memory.ofGraph(address(start)),
    }),
    any(parameters: Driver.CUgraphNodeParams): Task {
      const type = nameOf(system.bindings.CUgraphNodeType, parameters.type);
      switch (type) {
        case "KERNEL":
          return make.kernel(parameters.kernel);
        case "MEMCPY":
          return make.copy(parameters.memcpy?.copyParams);
        case "MEMSET":
          return make.fill(parameters.memset);
        case "HOST":
          return make.host(parameters.host);
        case "GRAPH":
          if (parameters.graph?.ownership) leftOut("moving a child graph into its parent");
          return make.child(parameters.graph?.graph);
        case "EMPTY":
          return { kind: "EMPTY" };
        case "EVENT_RECORD":
          return make.record(parameters.eventRecord?.event);
        case "WAIT_EVENT":
          return make.wait(parameters.eventWait?.event);
        case "MEM_ALLOC":
          return make.allocate(parameters.alloc);
        case "MEM_FREE":
          return make.free(parameters.free?.dptr);
        case undefined:
          return invalid(`${parameters.type} is not a type of node.`);
        default:
          return leftOut(type === "CONDITIONAL" ? "conditional graph nodes" : `graph nodes of type ${type}`);
      }
    },
  };
  return make;
}
