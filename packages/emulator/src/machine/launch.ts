import type { AddressSpace, MemoryBlock } from "./address-space.ts";
import { type Dim3, KernelFault, MachineError, Status, Trap } from "./errors.ts";
import { Heap } from "./heap.ts";
import type { Kernel } from "./kernel.ts";
import { coordinatesOf, type Layout } from "./layout.ts";
import { forgetMemory } from "./memory-access.ts";
import { LaunchWatch, Race } from "./races/watch.ts";
import type { Print, Surroundings } from "./surroundings.ts";
import type { TextureObjects } from "./textures/texture.ts";
import { ThreadBlock } from "./thread-block.ts";

export interface LaunchOptions {
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly dynamicSharedBytes?: number;
  /** Packed at the offsets in `kernel.parameters`. The launch keeps a copy. */
  readonly parameters: Uint8Array;
  /** Whether the kernel may touch a block, such as another device's. By default it may touch all. */
  readonly canAccess?: (block: MemoryBlock) => boolean;
  /** Receives what `printf` writes (stdout) and the message of a failed `assert` (stderr). */
  readonly print?: Print;
  /** What `malloc` takes from. By default there is nothing to take. */
  readonly heap?: Heap;
  /** The textures and surfaces that the kernel may name. */
  readonly objects?: TextureObjects;
  /** The bytes of stack that recursion may use in each thread. By default there are none. */
  readonly stackLimit?: number;
  /** Asked each time that a block which may be waiting for others meets: whether another block goes first. */
  readonly yields?: () => boolean;
}

/** Blocks start only while those before them are slow to end, so that one can wait for a later one. */
const MAX_RESIDENT_THREADS = 65536;
const MAX_RESIDENT_BLOCKS = 256;

/**
 * One run of a kernel. It does nothing until it is advanced, and is abandoned by dropping it. The limits
 * of the device (the sizes of grid, block and shared memory) are the caller's to check.
 */
export class Launch implements Surroundings {
  readonly kernel: Kernel;
  /** Set when the kernel has stopped on a fault. */
  fault: KernelFault | undefined;
  readonly memory: AddressSpace;
  readonly device: number;
  readonly heap: Heap;
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly parameters: Uint8Array;
  readonly shared: Layout;
  readonly dynamicSharedBytes: number;
  readonly stackBytes: number;
  readonly canAccess: Surroundings["canAccess"];
  readonly objects: TextureObjects | undefined;
  readonly print: Print | undefined;
  readonly watch: LaunchWatch | undefined;
  clock = 0;
  readonly #blocks: number;
  readonly #maxResident: number;
  /** The first is the one that runs. */
  readonly #resident: ThreadBlock[] = [];
  readonly #yields: LaunchOptions["yields"];
  #started = 0;

  /** Throws a `MachineError` (NOT_SUPPORTED) if the kernel has a `refusal`. */
  constructor(kernel: Kernel, options: LaunchOptions) {
    const { refusal, stackBytes } = kernel.needs();
    if (refusal) throw new MachineError(Status.NOT_SUPPORTED, refusal);
    if (options.parameters.length < kernel.parameterBytes) {
      const sizes = `${kernel.parameterBytes} bytes of parameters, got ${options.parameters.length}`;
      throw new MachineError(Status.INVALID_VALUE, `${kernel.name} needs ${sizes}.`);
    }
    const threads = volume(options.block);
    this.kernel = kernel;
    this.memory = kernel.module.memory;
    this.device = kernel.module.device;
    this.heap = options.heap ?? new Heap(0);
    this.shared = kernel.shared;
    this.dynamicSharedBytes = options.dynamicSharedBytes ?? 0;
    this.stackBytes = Math.max(options.stackLimit ?? 0, stackBytes);
    this.canAccess = options.canAccess;
    this.objects = options.objects;
    this.print = options.print;
    this.#yields = options.yields;
    this.grid = options.grid;
    this.block = options.block;
    this.parameters = options.parameters.slice(0, kernel.parameterBytes);
    this.watch =
      kernel.accesses &&
      new LaunchWatch({
        grid: this.grid,
        block: this.block,
        accesses: kernel.accesses,
        writable: this.#writable(),
      });
    this.#blocks = threads === 0 ? 0 : volume(options.grid);
    this.#maxResident = Math.min(MAX_RESIDENT_BLOCKS, MAX_RESIDENT_THREADS / threads);
  }

  /** Whether it has ended, normally or on a fault. */
  get done(): boolean {
    return this.fault !== undefined || (this.#started === this.#blocks && this.#resident.length === 0);
  }

  /**
   * Runs about `work` instructions, and returns `done`. A million take a few milliseconds. Work is counted,
   * never timed, so the same calls always give the same run.
   */
  advance(work: number): boolean {
    const until = this.clock + Math.max(1, work);
    this.kernel.module.enter();
    try {
      while (!this.done && this.clock < until) this.#step(until);
    } catch (error) {
      if (!(error instanceof Trap)) throw error;
      const [block] = this.#resident.splice(0);
      // A value that was never written may well be what caused the trap.
      const trap = error instanceof Race ? error : (block.unwritten() ?? error);
      this.fault = new KernelFault(
        trap,
        this.kernel.name,
        block.index,
        coordinatesOf(trap instanceof Race ? trap.thread : block.current.serial, this.block),
      );
    } finally {
      forgetMemory();
    }
    if (this.done) this.watch?.end();
    return this.done;
  }

  #writable(): Set<MemoryBlock | undefined> | undefined {
    const offsets = this.kernel.writtenParameters();
    if (!offsets) return undefined;
    const blocks = new Set<MemoryBlock | undefined>();
    for (const offset of offsets) {
      let address = 0;
      for (let at = offset + 7; at >= offset; at--) address = 256 * address + this.parameters[at];
      blocks.add(this.memory.find(address));
    }
    return blocks;
  }

  #step(until: number): void {
    if (this.#resident.length === 0) this.#admit();
    const block = this.#resident[0];
    const outcome = block.run(until, this.#yields);
    if (outcome === "ended") {
      if (this.#started < this.#blocks) block.start(this.#nextIndex());
      else this.#resident.shift()?.retire();
    } else if (outcome === "slow") {
      this.#resident.shift();
      if (this.#started < this.#blocks && this.#resident.length + 1 < this.#maxResident) this.#admit();
      this.#resident.push(block);
    }
  }

  #admit(): void {
    const block = ThreadBlock.for(this, this.kernel.code);
    block.start(this.#nextIndex());
    this.#resident.push(block);
  }

  #nextIndex(): Dim3 {
    return coordinatesOf(this.#started++, this.grid);
  }
}

function volume([x, y, z]: Dim3): number {
  return x * y * z;
}
