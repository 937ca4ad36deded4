// Pairs the driver's calls with core's submissions. A submission made the calls of its thread that fall within it.
import type { Call } from "../sources/source.ts";
import type { Request } from "../summary/request.ts";

export interface Launch {
  readonly call: Call;
  request: Request | undefined;
  readonly parent: Launch | undefined;
}

const MOST_SUBMISSIONS = 1 << 17;
/** Nothing says when a call's last record has come, so it is kept while this many more are. A driver queues far fewer. */
const GENERATION = 1 << 16;

/** The two clocks agree to well within half of a call. */
function middleOf({ start, end }: Call): number {
  return (start + end) / 2;
}

function isSame(a: Request, b: Request): boolean {
  return (
    a.name === b.name &&
    a.kind === b.kind &&
    a.line === b.line &&
    a.range === b.range &&
    a.byteLength === b.byteLength &&
    a.followsWait === b.followsWait
  );
}

export class Launches {
  /** The submissions since the last batch of calls. A launch must leave the collector little to keep. */
  readonly #requests: Request[] = [];
  readonly #starts = new Float64Array(MOST_SUBMISSIONS);
  readonly #ends = new Float64Array(MOST_SUBMISSIONS);
  #recent = new Map<number, Launch>();
  #older = new Map<number, Launch>();
  /** The profiled thread's calls that no submission has claimed. One that encloses others ends after them. */
  #unclaimed: Launch[] = [];

  get isFull(): boolean {
    return this.#requests.length >= MOST_SUBMISSIONS;
  }

  /** It has just ended. A kernel's is one call, and ends with that, which saves it a reading of the clock. */
  submit(request: Request, start: number): void {
    const requests = this.#requests;
    const count = requests.length;
    this.#starts[count] = start;
    this.#ends[count] = request.kind === "kernel" ? Number.POSITIVE_INFINITY : performance.now();
    // So that a kernel whose call was lost does not take the next one's.
    if (count > 0 && start > this.#starts[count - 1])
      this.#ends[count - 1] = Math.min(this.#ends[count - 1], start);
    requests.push(count > 0 && isSame(requests[count - 1], request) ? requests[count - 1] : request);
  }

  /** The calls are in the order in which they ended. */
  add(calls: readonly Call[]): void {
    if (this.#recent.size >= GENERATION) {
      this.#older = this.#recent;
      this.#recent = new Map();
    }
    if (this.#unclaimed.length >= 2 * GENERATION) this.#unclaimed = this.#unclaimed.slice(-GENERATION);
    const count = this.#requests.length;
    let next = 0;
    for (let i = 0; i < calls.length; i++) {
      const call = calls[i];
      const launch: Launch = { call, request: undefined, parent: this.#parentOf(call) };
      // The runtime's call has the number of the driver's call inside it, and ends later.
      this.#recent.set(call.correlationId, launch);
      if (call.thread !== 0) continue;
      while (next < count && this.#ends[next] < middleOf(call)) this.#claim(next++);
      this.#unclaimed.push(launch);
      if (call.name === "") continue;
      if (next < count && this.#requests[next].kind === "kernel" && this.#starts[next] <= middleOf(call))
        this.#claim(next++);
    }
    while (next < count) this.#claim(next++);
    this.#requests.length = 0;
  }

  /** The launch behind a record. That of a single kernel has no more records to come, and is forgotten. */
  take(correlationId: number): Launch | undefined {
    const launch = this.#recent.get(correlationId) ?? this.#older.get(correlationId);
    if (launch?.request?.kind === "kernel") this.#recent.delete(correlationId);
    else if (launch?.parent?.request?.kind === "enqueue") launch.request = launch.parent.request;
    return launch;
  }

  #parentOf({ parentId }: Call): Launch | undefined {
    const parent = parentId === 0 ? undefined : (this.#recent.get(parentId) ?? this.#older.get(parentId));
    // It may make more calls than are kept.
    if (parent !== undefined) this.#recent.set(parentId, parent);
    return parent;
  }

  #claim(index: number): void {
    const unclaimed = this.#unclaimed;
    while (unclaimed.length > 0 && middleOf(unclaimed[unclaimed.length - 1].call) >= this.#starts[index])
      (unclaimed.pop() as Launch).request = this.#requests[index];
  }
}
