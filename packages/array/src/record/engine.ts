// Decides when recorded work runs unasked, so that being lazy never costs unbounded memory.
import type { Device } from "@cuda-node/core";
import { bytesOf, LARGE_BYTES, type Node, nodesUnder, renew, setBounds } from "../graph/node.ts";
import { cutThrough } from "../plan/cut.ts";
import { Runner } from "../run/runner.ts";

/** The most recipes in one array's graph. It bounds the size of a kernel, and the time to compile it. */
const MOST_NODES = 384;
/** An expression may always keep this many inputs alive, however large. */
const FEW_SOURCES = 4;
/** The most small results that may wait, and the least input that makes one worth watching. */
const MOST_WAITING = 512;
const LARGE_INPUT_BYTES = 1 << 16;

/** A capture in progress. */
export interface Capture {
  /** What to do for each array that was made in it, once it has ended. */
  readonly endings: ((failed: boolean) => void)[];
}

function isWaiting(node: Node): boolean {
  return node.inputs.length > 0 && !node.computed;
}

export class Engine {
  readonly gpu: Device;
  readonly runner: Runner;
  capture: Capture | undefined = undefined;
  /** How many cells have been made over core's buffers. */
  wrapped = 0;
  /** The runner's slack, in the units of `pinned`. */
  readonly #mostPinned: number;
  /** Results that are far smaller than what they keep alive. */
  #waiting: Node[] = [];
  #waitingSince = 0;

  constructor(gpu: Device) {
    this.gpu = gpu;
    this.runner = new Runner(gpu);
    this.#mostPinned = Math.floor(this.runner.slack / LARGE_BYTES);
  }

  /** Hears of each node that becomes an array's contents. */
  admit(node: Node): void {
    if (node.volatile && node.kind !== "stored") {
      this.runner.evaluate([node]);
      this.runner.queue.flush();
    } else if (node.count > MOST_NODES || (node.pinned > this.#mostPinned && this.#matters(node.largest)))
      this.#trim(node);
  }

  /** Whether a graph could hold enough blocks of this size to fill the slack. */
  #matters(size: number): boolean {
    return size * MOST_NODES > this.#mostPinned;
  }

  /** Hears of a node that is much smaller than its first input. */
  watch(node: Node): void {
    if (bytesOf(node.inputs[0]) < LARGE_INPUT_BYTES || this.capture !== undefined) return;
    // A loop that only records would never come to `tend`, and the list would keep all that it has made.
    if (this.#waiting.length > 8 * MOST_WAITING) this.tend();
    if (this.#waiting.length === 0) this.#waitingSince = this.runner.allocated;
    this.#waiting.push(node);
  }

  evaluate(nodes: readonly Node[]): void {
    this.runner.evaluate(nodes);
    this.tend();
  }

  /** Hears of memory that has come from elsewhere, which recipes keep alive as they do the engine's own. */
  noteForeign(bytes: number): void {
    this.runner.noteMemory(bytes);
    this.tend();
  }

  /** Stores the small results that have waited while much was allocated, as when a loop keeps each batch's sum. */
  tend(): void {
    if (this.#waiting.length === 0 || this.capture !== undefined) return;
    const { runner } = this;
    const waiting = this.#waiting.filter(isWaiting);
    const isDue = waiting.length > MOST_WAITING || runner.allocated - this.#waitingSince > runner.slack;
    this.#waiting = isDue ? [] : waiting;
    // The newest first, since its kernel may take in the older ones.
    if (isDue) for (const node of waiting.reverse()) if (isWaiting(node)) runner.evaluate([node]);
  }

  /** Replaces the node's bounds with exact figures, and stores its older part while they are too high. */
  #trim(node: Node): void {
    for (;;) {
      const nodes = nodesUnder([node]);
      let count = 0;
      let pinned = 0;
      let sources = 0;
      for (let i = 0; i < nodes.length; i++) {
        const each = nodes[i];
        if (each.inputs.length > 0) count++;
        if (each.kind === "stored") pinned += each.pinned;
        if (each.kind === "stored" && this.#matters(each.pinned)) sources++;
        // Its whole graph has been counted by now, so the calls that follow need not count again.
        setBounds(each);
        each.count = Math.min(each.count, count);
        each.pinned = Math.min(each.pinned, pinned);
      }
      if (count <= MOST_NODES && (pinned <= this.#mostPinned || sources <= FEW_SOURCES)) {
        renew(nodes, count);
        return;
      }
      const cut = cutThrough(nodes);
      this.runner.evaluate(cut.length > 0 ? cut : [node]);
    }
  }
}
