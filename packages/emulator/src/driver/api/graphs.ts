import { writeFileSync } from "node:fs";
import type { CUgraph, CUgraphEdgeData, CUgraphNode } from "@cuda-node/bindings-13/driver";
import { Graph, type GraphNode } from "../graph/graph.ts";
import { invalid, leftOut, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { type Api, checkFlags, lookUp } from "./shapes.ts";

export function checkEdges(edges: readonly CUgraphEdgeData[] | null): void {
  if (edges?.some((edge) => edge.from_port || edge.to_port || edge.type))
    leftOut("programmatic dependencies");
}

export function plainEdges(ends: readonly unknown[]): CUgraphEdgeData.Out[] {
  return ends.map(() => ({ from_port: 0, to_port: 0, type: 0 }));
}

/** Ends the life of a graph and its nodes. Its clones and executables go on. */
export function discard(system: System, graph: Graph): void {
  for (const node of graph.nodes) forget(system, node);
  for (const allocation of graph.allocations("MEM_ALLOC")) allocation.drop();
  system.graphs.delete(graph);
}

function forget(system: System, node: GraphNode): void {
  if (node.task.kind === "GRAPH") discard(system, node.task.graph);
  system.nodes.delete(node);
}

export function graphFunctions(system: System) {
  const { graphs, nodes } = system;
  const handlesOf = (list: Iterable<GraphNode>): CUgraphNode[] => Array.from(list, (node) => nodes.of(node));
  const edgesOf = (graph: Graph): (readonly [GraphNode, GraphNode])[] =>
    [...graph.nodes].flatMap((to) => to.dependencies.map((from) => [from, to] as const));

  function pairs(handle: CUgraph, from: readonly CUgraphNode[], to: readonly CUgraphNode[]): GraphNode[][] {
    if (from.length !== to.length) throw new RangeError("Arrays that share a count need the same length.");
    const graph = graphs.get(handle);
    const found = from.map((each, index) => [nodes.get(each), nodes.get(to[index])]);
    return found.flat().every((node) => node.graph === graph)
      ? found
      : invalid("a node is in another graph.");
  }

  function checkNoMemoryNodes(graph: Graph, action: string): void {
    if (graph.hasMemoryNodes)
      refuse("NOT_SUPPORTED", `a graph that allocates or frees memory cannot ${action}.`);
  }

  return {
    // A free node gives its memory back at once, so there is never any to trim.
    deviceGraphMemTrim() {},
    deviceGetGraphMemAttribute(device, attribute) {
      const { used, high } = system.memory.inGraphs(system.device(device).ordinal);
      return lookUp(system.bindings.CUgraphMem_attribute, attribute, {
        USED_MEM_CURRENT: BigInt(used),
        USED_MEM_HIGH: BigInt(high),
        RESERVED_MEM_CURRENT: BigInt(used),
        RESERVED_MEM_HIGH: BigInt(high),
      });
    },
    graphCreate(flags) {
      checkFlags(flags, 0);
      return graphs.of(new Graph());
    },
    graphDestroy(handle) {
      const graph = graphs.get(handle);
      if (graph.embedded) invalid("the graph belongs to a node.");
      if ([...system.captures].some((capture) => capture.graph === graph)) {
        refuse("ILLEGAL_STATE", "the graph is being captured.");
      }
      discard(system, graph);
    },
    graphClone(handle) {
      const graph = graphs.get(handle);
      checkNoMemoryNodes(graph, "be cloned");
      return graphs.of(graph.clone());
    },
    graphNodeFindInClone: (node, clone) =>
      nodes.of(
        graphs.get(clone).copies.get(nodes.get(node)) ?? invalid("the graph has no copy of the node."),
      ),
    graphDestroyNode(handle) {
      const node = nodes.get(handle);
      checkNoMemoryNodes(node.graph, "lose a node");
      node.graph.remove(node);
      forget(system, node);
    },
    graphGetNodes: (graph) => handlesOf(graphs.get(graph).nodes),
    graphGetRootNodes: (graph) =>
      handlesOf([...graphs.get(graph).nodes].filter((node) => node.dependencies.length === 0)),
    graphGetEdges(graph) {
      const edges = edgesOf(graphs.get(graph));
      return {
        from: edges.map(([from]) => nodes.of(from)),
        to: edges.map(([, to]) => nodes.of(to)),
        edgeData: plainEdges(edges),
      };
    },
    graphNodeGetType: (node) => system.bindings.CUgraphNodeType[nodes.get(node).task.kind],
    graphNodeGetContainingGraph: (node) => graphs.of(nodes.get(node).graph),
    graphNodeGetDependencies(node) {
      const { dependencies } = nodes.get(node);
      return { dependencies: handlesOf(dependencies), edgeData: plainEdges(dependencies) };
    },
    graphNodeGetDependentNodes(handle) {
      const node = nodes.get(handle);
      const dependents = node.graph.dependentsOf(node);
      return { dependentNodes: handlesOf(dependents), edgeData: plainEdges(dependents) };
    },
    graphAddDependencies(graph, from, to, edges) {
      checkEdges(edges);
      for (const [earlier, later] of pairs(graph, from, to)) {
        if (earlier === later || later.dependencies.includes(earlier))
          invalid("an edge is a loop, or is already there.");
        later.dependencies.push(earlier);
      }
    },
    graphRemoveDependencies(graph: CUgraph, from: readonly CUgraphNode[], to: readonly CUgraphNode[]) {
      checkNoMemoryNodes(graphs.get(graph), "lose an edge");
      for (const [earlier, later] of pairs(graph, from, to)) {
        if (!later.dependencies.includes(earlier)) invalid("an edge is not in the graph.");
        later.dependencies = later.dependencies.filter((each) => each !== earlier);
      }
    },
    graphDebugDotPrint(handle, path) {
      const graph = graphs.get(handle);
      const lines = Array.from(graph.nodes, (node) => {
        const label = node.task.kind === "KERNEL" ? node.task.call.entry.kernel.name : node.task.kind;
        return `  n${nodes.of(node)} [label=${JSON.stringify(label)}];\n`;
      });
      for (const [from, to] of edgesOf(graph)) lines.push(`  n${nodes.of(from)} -> n${nodes.of(to)};\n`);
      try {
        writeFileSync(path, `digraph dot {\n${lines.join("")}}\n`);
      } catch (error) {
        refuse("OPERATING_SYSTEM", (error as Error).message);
      }
    },
  } satisfies Api;
}
