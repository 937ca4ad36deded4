// The nodes that tell the world outside a graph of its progress, or hear of the world's.
import type { Context } from "../queue/context.ts";
import type { GraphEvent } from "../queue/recorder.ts";
import type { Resource } from "../queue/resource.ts";
import { NOTHING } from "../queue/submit.ts";
import { namedUses } from "../stream/enqueue.ts";
import { HostCall } from "../stream/host-call.ts";
import { checkNative, type HostFunction } from "../stream/host-function.ts";
import type { Effect } from "./access.ts";
import { Local } from "./local.ts";
import type { Work } from "./work.ts";

export function eventWork(kind: "record" | "wait", event: GraphEvent): Work {
  const { handle, resource } = event;
  const recording = recordingOf(event);
  if (kind === "wait")
    return {
      kind,
      parameters: { eventWait: { event: handle } },
      reads: [resource, recording],
      writes: NOTHING,
    };
  const effects = [whileAlive(new WeakRef(event), true)];
  return {
    kind,
    parameters: { eventRecord: { event: handle } },
    reads: [resource],
    writes: [recording],
    effects,
  };
}

/** Records an event when the whole graph ends, which needs no node. */
export function recordAtEnd(event: GraphEvent): Effect {
  return whileAlive(new WeakRef(event), false);
}

export function hostWork(context: Context, subject: string, given: HostFunction): Work {
  if (typeof given !== "function") {
    const { reads, writes, ...fn } = checkNative(subject, given);
    const uses = namedUses(context, subject, { reads, writes });
    return { kind: "host", parameters: { host: { fn } }, reads: uses.reads, writes: uses.writes };
  }
  const call = new HostCall(context, given);
  const parameters = { host: { fn: call.function.fn } };
  return {
    kind: "host",
    parameters,
    reads: [call],
    writes: NOTHING,
    effects: [call.expect.bind(call)],
    temporary: call,
  };
}

const recordings = new WeakMap<Resource, Local>();

/** Orders an event's nodes among themselves. Writing the event itself would make other streams wait for the whole graph. */
function recordingOf({ resource }: GraphEvent): Local {
  const recording = recordings.get(resource) ?? new Local(resource.context);
  recordings.set(resource, recording);
  return recording;
}

function whileAlive(reference: WeakRef<GraphEvent>, hasNode: boolean): Effect {
  return (timeline, position) => {
    const event = reference.deref();
    if (event === undefined || event.resource.closed) return;
    if (hasNode) event.recordedWithin(timeline, position);
    else event.recordOn(timeline);
  };
}
