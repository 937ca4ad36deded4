import type { DeviceAddress } from "../backend/port.ts";
import { quietTimeline } from "../memory/allocation/pool-allocator.ts";
import type { Context } from "../queue/context.ts";
import { Resource } from "../queue/resource.ts";
import { NOTHING, submit } from "../queue/submit.ts";

/** The locals that the calls in progress may use. */
const open: ReadonlySet<Resource>[] = [];

/** A resource that is busy except while a node is being given it, or while `isThere`. */
class Confined extends Resource {
  isThere = false;

  constructor(context: Context, reason: string, release: () => void) {
    super(context, release);
    let otherReason: string | undefined;
    // Worked out when asked, so that adding a node does not visit every local of its graph.
    Object.defineProperty(this, "busy", {
      get: () => (this.isThere || open.some((locals) => locals.has(this)) ? otherReason : reason),
      set(value) {
        otherReason = value;
      },
    });
  }
}

/** Something that exists only while its graph runs. */
export class Local extends Confined {
  constructor(context: Context) {
    super(context, "part of a graph, for that graph's nodes only", () => {});
  }
}

/** Memory that each launch of a graph allocates anew, and leaves for other work. */
export class Kept extends Confined {
  constructor(context: Context, address: DeviceAddress) {
    let ticket: number | undefined;
    super(context, "part of a graph that has not been launched yet", () => {
      if (ticket !== undefined && context.disown(ticket))
        submit(quietTimeline(context), NOTHING, NOTHING, (stream) =>
          context.driver.memFreeAsync(address, stream),
        );
    });
    this.arrive = () => {
      this.isThere = true;
      ticket ??= context.own("memFreeAsync", address);
    };
  }

  /** Hears of a launch. */
  readonly arrive: () => void;
}

/** Whether a node's work is being checked. */
export function isForNode(): boolean {
  return open.length > 0;
}

/** Lets `action` use the locals among `resources`. */
export function withLocals<T>(resources: ReadonlySet<Resource>, action: () => T): T {
  open.push(resources);
  try {
    return action();
  } finally {
    open.pop();
  }
}
