// What arrays do when core waits, times or captures.
import type { Boundary } from "@cuda-node/core";
import type { Engine } from "../record/engine.ts";
import { NDArray } from "./ndarray.ts";

/** The open arrays in a value, or at any depth of its lists, maps and plain objects. */
function arraysIn(value: unknown, found: NDArray[] = [], seen = new Set<unknown>()): NDArray[] {
  if (typeof value !== "object" || value === null || seen.has(value)) return found;
  seen.add(value);
  if (value instanceof NDArray) {
    if (!value.closed) found.push(value);
  } else if (value instanceof Map || value instanceof Set || Array.isArray(value)) {
    for (const each of value.values()) arraysIn(each, found, seen);
  } else if (!ArrayBuffer.isView(value)) {
    for (const each of Object.values(value)) arraysIn(each, found, seen);
  }
  return found;
}

export function setCapturing(engine: Engine, on: boolean, failed = false): void {
  const endings = engine.capture?.endings ?? [];
  engine.capture = on ? { endings: [] } : undefined;
  engine.runner.capturing = on;
  engine.runner.queue.blocking = on;
  for (const ending of endings) ending(failed);
}

export function atBoundary(engine: Engine, boundary: Boundary): Promise<void> | undefined {
  const { queue } = engine.runner;
  if (boundary.kind === "synchronize" && !boundary.blocking)
    return queue.isEmpty ? undefined : queue.inTurn(async () => {});
  let failed = true;
  try {
    if (boundary.kind === "end") {
      const arrays = arraysIn(boundary.result).filter((array) => array.engine === engine);
      engine.evaluate(arrays.map((array) => array.cellFor(boundary.of).read(boundary.of)));
    }
    queue.flush();
    failed = boundary.kind === "end" && boundary.failed;
  } finally {
    if (boundary.kind !== "synchronize" && boundary.of === "capture")
      setCapturing(engine, boundary.kind === "start", failed);
  }
  return undefined;
}
