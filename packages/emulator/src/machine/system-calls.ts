// The functions that the driver links into every module.
import { type Location, Status, Trap } from "./errors.ts";
import { AccessSite, forgetMemory, locate } from "./memory-access.ts";
import { formatPrintf } from "./printf.ts";
import type { Thread } from "./thread.ts";

/** Takes the stack offsets of its result, if it has one, and of its arguments. */
interface SystemCall {
  readonly slots: number;
  readonly run: (caller: Caller, slots: readonly number[]) => void;
}

/** The calling thread's view of memory. */
export class Caller {
  readonly thread: Thread;
  readonly location: Location;
  readonly #sites = new Map<number, AccessSite>();

  constructor(thread: Thread, location: Location) {
    this.thread = thread;
    this.location = location;
  }

  read(address: number, bytes: number): DataView {
    const { location } = this;
    const site =
      this.#sites.get(bytes) ??
      new AccessSite({ verb: "read", bytes, unit: bytes, tag: 0, offset: 0, generic: true, location });
    this.#sites.set(bytes, site);
    const offset = locate(site, this.thread, address | 0, Math.floor(address / 2 ** 32));
    return new DataView(site.view.buffer, site.view.byteOffset + offset, bytes);
  }

  /** A C string, with one character for each byte. */
  string(address: number, limit = Number.POSITIVE_INFINITY): string {
    let text = "";
    while (text.length < limit) {
      const byte = this.read(address + text.length, 1).getUint8(0);
      if (byte === 0) break;
      text += String.fromCharCode(byte);
    }
    return text;
  }

  /** A pointer or size that was passed in a stack slot. */
  argument(slot: number): number {
    return Number(this.thread.stack.getBigUint64(slot, true));
  }

  print(bytes: string, stream: "stdout" | "stderr"): void {
    this.thread.block.launch.print?.(decode(bytes), stream);
  }
}

function decode(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

function vprintf(caller: Caller, [result, format, values]: readonly number[]): void {
  let count = -1;
  if (caller.argument(format) !== 0) {
    const printed = formatPrintf(caller.string(caller.argument(format)), caller.argument(values), caller);
    caller.print(printed.text, "stdout");
    count = printed.count;
  }
  caller.thread.stack.setInt32(result, count, true);
}

function assertFail(caller: Caller, [message, file, line, where]: readonly number[]): void {
  const { thread } = caller;
  const [condition, path, routine] = [message, file, where].map((slot) =>
    caller.string(caller.argument(slot)),
  );
  const number = thread.stack.getUint32(line, true);
  const who = `block: [${thread.block.index}], thread: [${[thread.x, thread.y, thread.z]}]`;
  caller.print(`${path}:${number}: ${routine}: ${who} Assertion \`${condition}\` failed.\n`, "stderr");
  const location = {
    ...caller.location,
    places: caller.location.places ?? (() => [{ file: decode(path), line: number }]),
  };
  throw new Trap(Status.ASSERT, `assertion \`${decode(condition)}\` failed`, location);
}

function malloc(caller: Caller, [result, size]: readonly number[]): void {
  const { memory, device, heap } = caller.thread.block.launch;
  const block = heap.allocate(memory, caller.argument(size), device);
  caller.thread.stack.setBigUint64(result, block?.address ?? 0n, true);
}

function free(caller: Caller, [pointer]: readonly number[]): void {
  const { memory, heap } = caller.thread.block.launch;
  const address = caller.argument(pointer);
  if (address !== 0 && !heap.free(memory, address)) {
    throw new Trap(
      Status.ILLEGAL_ADDRESS,
      "free was given a pointer that is not live from malloc",
      caller.location,
    );
  }
  forgetMemory();
}

export const SYSTEM_CALLS: ReadonlyMap<string, SystemCall> = new Map([
  ["vprintf", { slots: 3, run: vprintf }],
  ["__assertfail", { slots: 5, run: assertFail }],
  ["malloc", { slots: 2, run: malloc }],
  ["free", { slots: 1, run: free }],
]);
