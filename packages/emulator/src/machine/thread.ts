import { type Dim3, type Location, Status, Trap } from "./errors.ts";
import { POISON, WARP_SIZE } from "./layout.ts";
import type { CheckedAccess } from "./races/accesses.ts";
import type { Doubt } from "./races/doubts.ts";
import type { BlockWatch } from "./races/watch.ts";
import type { Surroundings } from "./surroundings.ts";

/**
 * A point where a thread waits for others.
 * - `barrier` and `arrive`: warps of the block, at barrier `a`, until `b` threads (0 for all) have come.
 * - `warp`: the lanes in `mask`.
 * - `converge`: whichever lanes of the warp are on their way to the same instruction.
 * - `rest` and `end`: nobody; the thread gives up its turn, or is done.
 */
export interface Meeting {
  readonly kind: "barrier" | "arrive" | "warp" | "converge" | "rest" | "end";
  readonly opcode: string;
  readonly location: Location;
  /** Sets the `result` and `flag` of all who came. */
  readonly exchange: ((threads: readonly Thread[]) => void) | undefined;
}

export const REST: Meeting = { kind: "rest", opcode: "", location: { ptxLine: 0 }, exchange: undefined };
export const END: Meeting = { kind: "end", opcode: "", location: { ptxLine: 0 }, exchange: undefined };

/** Runs from the frame's entry, and sets the next. Without a meeting, the thread goes on while it has fuel. */
export type Piece = (thread: Thread, frame: Frame) => Meeting | undefined;

/** A routine as JavaScript. */
export interface Executable {
  /** By entry. */
  readonly pieces: readonly Piece[];
  /** What a new frame's registers are a copy of. */
  readonly ints: readonly number[];
  readonly floats: readonly number[];
  /** How many doubts a frame has room for. */
  readonly doubts: number;
  /** Whether it never loops, calls or waits, so that a thread runs it in one go. */
  readonly isStraight: boolean;
  /** For the race checks: the offsets of the parameters that lead to all the global memory that it writes, if known. */
  readonly writtenParameters: ReadonlySet<number> | undefined;
}

/** A routine, as a thread that calls it sees it. */
export interface Callee {
  readonly routine: { readonly body?: { readonly length: number } };
  readonly location: Location;
  executable: () => Executable;
  frameBytes: number;
  /** About what a call of it takes of a GPU's stack, where arguments are in registers. */
  stackBytes: number;
}

export const FIRST_ENTRY = 1;

/** One call of a routine by a thread. */
export class Frame {
  entry = FIRST_ENTRY;
  readonly pieces: readonly Piece[];
  /** The registers that outlast a piece. */
  readonly ints: number[];
  readonly floats: number[];
  readonly doubts: Doubt[];
  /** The stack offset of its variables, and those of its results and arguments. */
  readonly base: number;
  readonly slots: readonly number[];
  /** The stack that a GPU would have used, up to and with this call. */
  readonly used: number;
  readonly caller: Frame | undefined;

  constructor(code: Callee, base: number, slots: readonly number[], caller: Frame | undefined) {
    const { pieces, ints, floats, doubts } = code.executable();
    this.pieces = pieces;
    this.ints = ints.slice();
    this.floats = floats.slice();
    this.doubts = doubts === 0 ? NO_DOUBTS : new Array(doubts).fill(0);
    this.base = base;
    this.slots = slots;
    this.used = (caller?.used ?? 0) + code.stackBytes;
    this.caller = caller;
  }
}

export interface PendingCopy {
  readonly site: CheckedAccess;
  readonly offset: number;
  readonly words: readonly number[];
  readonly group: number;
}

const NO_DOUBTS: Doubt[] = [];
const NO_WORDS: number[] = [];
const NO_STACK = new DataView(new ArrayBuffer(0));

/** A block, as its threads see it. */
export interface Block {
  readonly launch: Surroundings;
  readonly index: Dim3;
  /** Its index, its size and the grid's size, in the form that is quickest to read. */
  readonly place: Int32Array;
  readonly shared: DataView;
  readonly watch: BlockWatch | undefined;
  /** The instructions that the launch has run, including the present turn. */
  readonly clock: number;
  /** The thread that a trap is blamed on. */
  current: Thread;
  readonly threads: readonly Thread[];
  /** The serial of the current thread, and where a piece that runs one thread after another stops. */
  running: number;
  readonly until: number;
  /** Set by the instructions that a thread could wait for another block with. */
  polled: boolean;
}

export class Thread {
  readonly block: Block;
  /** Only checked code, and code that has found a shadow, may use it: without the checks there is none. */
  readonly watch: BlockWatch;
  /** Its number in the block. */
  readonly serial: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly lane: number;
  readonly warp: number;
  frame: Frame;
  meeting: Meeting | undefined = undefined;
  /** The passes that it has spent at a `converge` meeting. */
  waited = 0;
  /** The instructions that it may still run before others get a turn. */
  fuel = 0;
  /** Its local memory reaches this far. The bytes are made when they are first needed. */
  stackBytes = 0;
  #stack: DataView = NO_STACK;
  readonly #kernel: Callee;
  readonly #outermost: Frame;
  // What it brings to a meeting, and what it takes away.
  mask = 0;
  a = 0;
  b = 0;
  c = 0;
  result = 0;
  flag = 0;
  doubt: Doubt = 0;
  /** The words of its matrices, likewise. */
  brought: number[] = NO_WORDS;
  /** Its asynchronous copies that have yet to land, oldest first, and how many groups of them it has closed. */
  copies: PendingCopy[] | undefined = undefined;
  copyGroups = 0;

  constructor(block: Block, shape: Dim3, serial: number, kernel: Callee, frame?: Frame) {
    const width = shape[0];
    const height = shape[1];
    this.block = block;
    this.watch = block.watch as BlockWatch;
    this.#kernel = kernel;
    this.#outermost = frame ?? new Frame(kernel, 0, [], undefined);
    this.frame = this.#outermost;
    this.stackBytes = kernel.frameBytes;
    this.serial = serial;
    this.x = serial % width;
    this.y = Math.floor(serial / width) % height;
    this.z = Math.floor(serial / (width * height));
    this.lane = serial % WARP_SIZE;
    this.warp = Math.floor(serial / WARP_SIZE);
  }

  /** Drops what is left of its launch. */
  forget(): void {
    this.#stack = NO_STACK;
    this.doubt = 0;
    if (this.#outermost.doubts !== NO_DOUBTS) this.#outermost.doubts.fill(0);
  }

  get stack(): DataView {
    if (this.stackBytes > this.#stack.byteLength) {
      const grown = new Uint8Array(Math.max(this.stackBytes, 2 * this.#stack.byteLength)).fill(POISON);
      grown.set(new Uint8Array(this.#stack.buffer));
      this.#stack = new DataView(grown.buffer);
    }
    return this.#stack;
  }

  get ended(): boolean {
    return this.meeting === END;
  }

  /** Makes it ready for the next block. */
  rewind(): void {
    this.frame = this.#outermost;
    this.frame.entry = FIRST_ENTRY;
    this.stackBytes = this.#kernel.frameBytes;
  }

  call(code: Callee, base: number, slots: readonly number[]): void {
    const { stackBytes } = this.block.launch;
    this.frame = new Frame(code, base, slots, this.frame);
    this.fuel -= code.routine.body?.length ?? 0;
    if (code.frameBytes > 0) this.stackBytes = base + code.frameBytes;
    if (this.frame.used <= stackBytes) return;
    const problem = `the thread's stack overflowed: its calls need more than the limit of ${stackBytes} bytes`;
    throw new Trap(Status.ILLEGAL_ADDRESS, problem, code.location);
  }

  leave(): undefined {
    this.frame = this.frame.caller as Frame;
  }
}
