import type { DeviceBuffer, MemoryAccess } from "@cuda-node/core";
import { outsideCapture } from "@cuda-node/core/extend";
import { conversion } from "@cuda-node/kernels/internal";
import type { Block } from "../graph/block.ts";
import { createNode, type Node, type Write } from "../graph/node.ts";
import { boxOf, isRun, mayOverlap, type View } from "../graph/view.ts";
import type { Capture, Engine } from "./engine.ts";
import { applyNode, storedNode, unheld } from "./nodes.ts";

/**
 * The contents that an array and its views have in common. Nodes never change, so a write either gives the
 * cell a new node, or first saves what the old node's readers need.
 */
export class Cell {
  declare readonly engine: Engine;
  declare node: Node;
  /** How many open arrays have it. */
  holders = 0;
  /** Its memory, once core knows of that. It then stays in place for good. */
  shared: DeviceBuffer | undefined = undefined;
  /** Why its contents are meaningless. */
  #spoiled: string | undefined = undefined;
  /** The last capture that has made it or prepared it. */
  #capture: Capture | undefined;
  #stopListening: (() => void) | undefined = undefined;
  #isWriting = false;
  /** The engine's `wrapped` when it was last used. */
  #usedAt = 0;
  /** The last error of its block that a caller of core has been given. */
  #reported: unknown = undefined;

  constructor(engine: Engine, node: Node) {
    this.engine = engine;
    this.node = node;
    this.#capture = engine.capture;
    node.held = true;
    engine.admit(node);
    engine.capture?.endings.push((failed) => this.#endCapture(failed));
  }

  /** The contents now. */
  read(subject: string): Node {
    if (this.shared !== undefined || this.#capture !== this.engine.capture) this.#prepare(subject);
    return this.node;
  }

  store(subject: string): Block {
    this.engine.evaluate([this.read(subject)]);
    return this.node.detail as Block;
  }

  /** Stores the contents, for core to use at once. */
  share(subject: string): DeviceBuffer {
    const block = this.store(subject);
    const { queue } = this.engine.runner;
    queue.flush();
    if (block.error !== undefined) throw block.error;
    return this.listen();
  }

  /** Keeps the stored contents in place from now on, and hears of what core does to them. */
  listen(): DeviceBuffer {
    const block = this.node.detail as Block;
    block.exclusive = false;
    this.shared ??= block.buffer;
    this.#subscribe(this.shared);
    return this.shared;
  }

  /** Sets the elements of a view. `given` are the inputs of a write node, less the target. */
  write(subject: string, view: View, atomic: Write["atomic"], ...given: Node[]): void {
    const old = this.read(subject);
    // As copies they count among the readers of their memory, which may be the very memory that is written.
    const inputs = given.map(unheld);
    const isVolatile = old.volatile || given.some((node) => node.volatile);
    // Nothing tells whether memory from elsewhere is this same memory.
    if (isVolatile && this.shared !== undefined)
      this.engine.runner.evaluate(inputs.filter((node) => node.volatile));
    const [values, ...more] = inputs;
    this.#write(subject, view, atomic, values, more);
    if (isVolatile) this.engine.runner.queue.flush();
  }

  #write(subject: string, view: View, atomic: Write["atomic"], values: Node, more: readonly Node[]): void {
    const old = this.node;
    const isPlain = this.shared === undefined && atomic === undefined && more.length === 0;
    // A graph must find the memory where it was.
    if (isPlain && this.engine.capture === undefined && (old.kind !== "stored" || this.#isReadWhole())) {
      const isWhole = values.size === old.size && isRun(view);
      const box = boxOf(view, old.size);
      if (box !== undefined) {
        this.#replace(isWhole ? values : createNode("embed", old.type, old.size, [old, values], box));
        return;
      }
    }
    this.store(subject);
    this.#saveReaders(view);
    if (this.shared !== undefined) this.#warnOthers(this.shared);
    else if (isPlain && values.size === old.size && isRun(view)) this.#forgetFailure();
    const inputs = [this.node, values, ...more];
    this.engine.evaluate([createNode("write", old.type, values.size, inputs, { view, atomic })]);
  }

  /** An array that had it has been closed. */
  release(): void {
    if (--this.holders > 0) return;
    this.node.held = false;
    if (this.#stopListening !== undefined && this.#isIdle()) this.#unsubscribe();
    this.engine.runner.release(this.node);
  }

  /** All of the memory is about to be replaced, so what went wrong in it no longer matters. */
  #forgetFailure(): void {
    if (this.node.readers > 0) return;
    const block = this.node.detail as Block;
    this.engine.runner.queue.after(() => {
      block.error = undefined;
      if (!block.buffer.closed) block.buffer.clearFailure();
    });
  }

  #subscribe(buffer: DeviceBuffer): void {
    this.#usedAt = this.engine.wrapped;
    if (this.#stopListening !== undefined) return;
    this.#stopListening = buffer.beforeAccess((access) => this.#hear(access));
    this.node.volatile ||= buffer.exposed;
  }

  #unsubscribe(): void {
    this.#stopListening?.();
    this.#stopListening = undefined;
  }

  /** Whether it has nothing to do before core uses its memory. */
  #isIdle(): boolean {
    const { readers, detail } = this.node;
    return readers === 0 && this.engine.runner.queue.isEmpty && (detail as Block).error === this.#reported;
  }

  #replace(node: Node): void {
    const old = this.node;
    this.engine.runner.evaluate([node]);
    node.held = true;
    this.node = node;
    old.held = false;
    this.engine.runner.release(old);
    this.engine.tend();
  }

  #isReadWhole(): boolean {
    const { readers, parts = [], size } = this.node;
    return readers > parts.length || parts.reduce((sum, part) => sum + part.size, 0) > size / 2;
  }

  /** Gives their own copy to the recipes that read the stored contents, or those of them that read `changed`. */
  #saveReaders(changed?: View): void {
    const old = this.node as Node<"stored">;
    if (old.readers === 0) return;
    const { runner } = this.engine;
    if (!this.#isReadWhole()) {
      const parts = old.parts as Node<"view">[];
      runner.evaluate(
        parts.filter((part) => changed === undefined || mayOverlap(part.detail, changed, old.size)),
      );
      return;
    }
    // The readers keep their node, which becomes a copy of a new one that has the memory.
    const fresh = storedNode(old.type, old.size, old.detail);
    const copy = applyNode(conversion(old.type, old.type), [fresh]);
    Object.assign(fresh, { held: true, volatile: old.volatile });
    Object.assign(old, { kind: copy.kind, detail: copy.detail, inputs: copy.inputs, count: 1, held: false });
    this.node = fresh;
    runner.evaluate([old]);
  }

  /** Other arrays may be over the same memory. They must save their readers now, not when the write is launched. */
  #warnOthers(buffer: DeviceBuffer): void {
    const { gpu, runner } = this.engine;
    this.#isWriting = true;
    runner.isWarning = true;
    try {
      gpu.stream.enqueue({ name: "set", writes: [buffer] }, () => {});
    } finally {
      this.#isWriting = false;
      runner.isWarning = false;
    }
  }

  #hear(access: MemoryAccess): void {
    const { runner } = this.engine;
    // A buffer keeps its hooks, so a loop that makes arrays over it would pile them up. The next use subscribes again.
    if ((this.holders === 0 || this.#usedAt !== this.engine.wrapped) && this.#isIdle()) {
      this.#unsubscribe();
      return;
    }
    if (runner.queue.isLaunching || this.#isWriting) return;
    if (this.#capture !== this.engine.capture) this.#joinCapture();
    if (access !== "read") this.#saveReaders();
    if (access === "export") this.node.volatile = true;
    if (runner.isWarning) return;
    runner.queue.flush();
    // Core does not know of a write that could not be launched, and would give the old values.
    const { error } = this.node.detail as Block;
    if (error === this.#reported || access === "close") return;
    this.#reported = error;
    throw error;
  }

  #prepare(subject: string): void {
    if (this.#spoiled !== undefined) throw new TypeError(`${subject}: ${this.#spoiled}`);
    if (this.shared?.closed) throw new TypeError(`${subject}: the buffer that the array shares is closed.`);
    if (this.shared !== undefined) this.#subscribe(this.shared);
    if (this.#capture !== this.engine.capture) this.#joinCapture();
  }

  /** An array from before the capture is an input of the graph, so it gets memory now, and keeps it. */
  #joinCapture(): void {
    const { engine } = this;
    this.#capture = engine.capture;
    if (engine.capture === undefined) return;
    outsideCapture(() => {
      engine.runner.evaluate([this.node]);
      this.#saveReaders();
    });
    this.listen();
  }

  #endCapture(failed: boolean): void {
    if (this.holders === 0) return;
    if (this.node.kind === "stored" && !failed) {
      this.listen();
      return;
    }
    this.#spoiled = failed
      ? "the array was made inside a capture that failed."
      : "the array was made inside gpu.capture, and the graph does not store it. Return it from the captured function.";
    this.node.held = false;
    if (this.node.kind !== "stored") this.engine.runner.release(this.node);
  }
}
