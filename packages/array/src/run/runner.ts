import type { Device } from "@cuda-node/core";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { TooLarge } from "../emit/kernel.ts";
import { BLOCKS_PER_MULTIPROCESSOR } from "../emit/schedule.ts";
import { Block, VECTOR_BYTES } from "../graph/block.ts";
import { NO_INPUTS, type Node, nodesUnder, setBounds } from "../graph/node.ts";
import { because, causeOf, isProfiled } from "../graph/origin.ts";
import { cutThrough } from "../plan/cut.ts";
import { isProduct, productsAmong } from "./products.ts";
import { Planner, type Step } from "./program.ts";
import { Queue } from "./queue.ts";
import { causeOfStep } from "./traffic.ts";

/** More roots than this are planned in several lots, so that planning stays linear. */
const MOST_ROOTS = 64;
/** Enough for the partial results of one block of most reductions. */
const PARTIAL_BYTES = 1024;

interface Common {
  readonly block: Block;
  readonly partials: bigint;
  readonly counters: bigint;
}

/** Stores nodes on one device. */
export class Runner {
  readonly gpu: Device;
  readonly queue: Queue;
  /** How many bytes laziness may keep alive beyond what running each call at once would. */
  readonly slack: number;
  /** All the bytes that it has ever allocated or been given. */
  allocated = 0;
  capturing = false;
  /** Whether an array is telling others over the same memory that it is about to write. */
  isWarning = false;
  readonly #planner: Planner;
  #allocatedWhenIdle = 0;
  /** The most blocks of a long reduction. */
  readonly #mostBlocks: number;
  #commonMemory: Common | undefined;

  constructor(gpu: Device) {
    const { multiprocessors, totalMemory } = gpu.properties;
    this.gpu = gpu;
    this.queue = new Queue(gpu);
    this.#mostBlocks = multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    this.slack = totalMemory / 16;
    this.#planner = new Planner(multiprocessors);
  }

  /** Counts new memory. Waiting work keeps all of its memory alive, so it may not wait for too much. */
  noteMemory(bytes: number): void {
    if (this.queue.isEmpty) this.#allocatedWhenIdle = this.allocated;
    else if (this.allocated + bytes - this.#allocatedWhenIdle > this.slack) this.queue.flush();
    this.allocated += bytes;
  }

  /** Memory with whatever it held before, unless `cleared`. */
  allocate(type: NumberType, size: number, cleared = false): Block {
    const bytes = Math.ceil((size * type.size) / VECTOR_BYTES) * VECTOR_BYTES;
    this.noteMemory(bytes);
    const { gpu } = this;
    const length = bytes / type.size;
    // A captured result can be read before its graph has ever run.
    const buffer = cleared
      ? gpu.zeros(type.name, length)
      : this.capturing
        ? gpu.alloc(type.name, length)
        : gpu.allocUnsafe(type.name, length);
    // Each launch of a graph fills it anew, so one that failed must not spoil the next.
    if (this.capturing) buffer.clearFailure();
    return new Block(buffer, true, true);
  }

  /** Closes a block after the work that is waiting. */
  free({ owner, exclusive }: Block): void {
    if (!exclusive) return;
    if (this.queue.isEmpty) owner.close();
    else this.queue.after(() => owner.close());
  }

  /** The launches that `evaluate` would make for roots with no product under them, and the nodes that their slots mean. */
  plan(roots: readonly Node[]): { nodes: Node[]; steps: Step[] } {
    const nodes = nodesUnder(roots);
    return { nodes, steps: this.#planner.stepsFor(nodes, roots) };
  }

  /** Queues the work that stores the nodes, and carries out those that are writes. */
  evaluate(given: readonly Node[]): void {
    const roots = given.length === 1 && given[0].kind !== "stored" ? given : pendingAmong(given);
    if (roots.length > MOST_ROOTS) {
      for (let first = 0; first < roots.length; first += MOST_ROOTS)
        this.evaluate(roots.slice(first, first + MOST_ROOTS));
    } else if (roots.length > 0) {
      const nodes = nodesUnder(roots);
      for (let i = 0; i < nodes.length; i++) {
        if (nodes[i].kind !== "product") continue;
        this.#storeProducts(nodes, roots);
        this.evaluate(roots);
        return;
      }
      try {
        const steps = this.#planner.stepsFor(nodes, roots);
        const blocks = new Array<Block | undefined>(nodes.length);
        for (let i = 0; i < steps.length; i++) this.#run(steps[i], nodes, blocks);
      } catch (error) {
        if (!(error instanceof TooLarge)) throw error;
        this.#evaluateInParts(roots, error);
      }
    }
  }

  /** Lets go of what only this node needed, if no array and no other node needs it. */
  release(node: Node): void {
    if (node.readers > 0 || node.held) return;
    if (node.kind === "stored") this.free(node.detail);
    else this.#dropInputs(node);
  }

  #storeProducts(nodes: readonly Node[], roots: readonly Node[]): void {
    for (const { node, product, inputs } of productsAmong(nodes, roots)) {
      const block = this.allocate(node.type, node.size);
      if (isProfiled())
        because(causeOf(`${product.name} product`, node.origin), () => product.run(inputs, block))();
      else product.run(inputs, block);
      for (const input of node.inputs) input.computed ||= isProduct(input);
      this.#settle(node, block);
    }
  }

  #evaluateInParts(roots: readonly Node[], error: TooLarge): void {
    const parts = roots.length > 1 ? roots.map((root) => [root]) : [cutThrough(nodesUnder(roots)), roots];
    if (parts[0].length === 0) throw new RangeError(error.message);
    for (const part of parts) this.evaluate(part);
  }

  /** `blocks` has what this plan has allocated for the nodes that are not stored. */
  #run(step: Step, nodes: (Node | undefined)[], blocks: (Block | undefined)[]): void {
    const { kernel, config, variables, outputs, spent, temporaries } = step;
    for (let i = 0; i < outputs.length; i++) {
      const { kind, type, size } = nodes[outputs[i]] as Node;
      if (kind !== "write") blocks[outputs[i]] = this.allocate(type, size);
    }
    const values = step.fixed.slice();
    let scratch: Block | undefined;
    for (let i = 0; i < variables.length; i++) {
      const { place, from, detail } = variables[i];
      if (from === "constant") values[place] = (nodes[detail] as Node).detail;
      else if (from === "block") values[place] = blocks[detail] ?? (nodes[detail] as Node).detail;
      else if (from === "offset") values[place] = offsetOf(nodes[detail] as Node);
      else if (from === "scratch") {
        if (this.capturing || detail > this.#mostBlocks * PARTIAL_BYTES)
          scratch = this.allocate(TYPES.u8, detail);
        values[place] = scratch ?? this.#common().partials;
      } else
        values[place] = this.capturing
          ? this.allocate(TYPES.u32, this.#mostBlocks, true)
          : this.#common().counters;
    }
    this.queue.launch(
      kernel,
      config,
      values,
      isProfiled() ? causeOfStep(step, nodes as Node[], blocks) : undefined,
    );
    if (scratch !== undefined) this.free(scratch);
    for (let i = 0; i < outputs.length; i++) {
      const slot = outputs[i];
      if (temporaries.includes(slot)) continue;
      this.#settle(nodes[slot] as Node, blocks[slot]);
      blocks[slot] = undefined;
    }
    for (let i = 0; i < spent.length; i++) {
      const temporary = blocks[spent[i]];
      if (temporary !== undefined) this.free(temporary);
      const node = nodes[spent[i]] as Node;
      node.computed = node.inputs.length > 0;
      // The collector may then take a long plan's early results while its later steps allocate.
      nodes[spent[i]] = undefined;
    }
  }

  /**
   * The counters and the partial results of long reductions. Kernels leave the counters at zero, so all of the stream's
   * can share this memory. It goes by address, since core would otherwise pass one kernel's fault on to the next.
   */
  #common(): Common {
    if (this.#commonMemory === undefined) {
      const block = this.allocate(TYPES.u8, this.#mostBlocks * (PARTIAL_BYTES + TYPES.u32.size), true);
      const { address } = block.buffer;
      this.#commonMemory = {
        block,
        partials: address,
        counters: address + BigInt(this.#mostBlocks * PARTIAL_BYTES),
      };
    }
    return this.#commonMemory;
  }

  #settle(node: Node, block: Block | undefined): void {
    this.#dropInputs(node);
    if (block === undefined) return;
    const stored = node as Node<"stored">;
    stored.kind = "stored";
    stored.detail = block;
    setBounds(stored);
    stored.volatile = false;
  }

  #dropInputs(node: Node): void {
    const { inputs } = node;
    node.inputs = NO_INPUTS;
    node.count = 0;
    for (let i = 0; i < inputs.length; i++) {
      const input = inputs[i];
      input.readers--;
      const place = i === 0 ? (input.parts?.lastIndexOf(node) ?? -1) : -1;
      if (place >= 0) input.parts?.splice(place, 1);
      this.release(input);
    }
  }
}

function offsetOf(node: Node): number {
  return (node.kind === "write" ? node.detail.view : (node as Node<"view">).detail).offset;
}

function pendingAmong(nodes: readonly Node[]): Node[] {
  const pending: Node[] = [];
  for (let i = 0; i < nodes.length; i++) if (nodes[i].kind !== "stored") pending.push(nodes[i]);
  return pending.length > 1 ? [...new Set(pending)] : pending;
}
