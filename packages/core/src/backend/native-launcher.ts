import { addon } from "@cuda-node/native/internal";
import type { Bindings13, Launcher, Sides, StreamHandle } from "./port.ts";

// The argument slots of cuLaunchKernel, then the list that its `extra` points to, then the size in that list.
const [KERNEL, GRID, BLOCK, SHARED_MEMORY, STREAM, EXTRA, LIST, SIZE, WORDS] = [
  0, 1, 4, 7, 8, 10, 11, 16, 17,
];
const [BUFFER_POINTER, BUFFER_SIZE] = [1n, 2n];

/**
 * Even the bindings' few checks and stores cost about a tenth of a launch. Here the call stays laid out,
 * and the driver reads the packed bytes in place.
 */
export class NativeLauncher implements Launcher {
  readonly launch: () => number;
  /** The driver reads it by address. */
  readonly packed: Uint8Array;
  readonly #words = new BigUint64Array(WORDS);
  readonly #halves = new Uint32Array(this.#words.buffer);

  constructor(driver: Bindings13, kernel: bigint, packed: Uint8Array) {
    const words = this.#words;
    const addressOfWord = (index: number): bigint => addon().addressOf(words) + BigInt(8 * index);
    this.packed = packed;
    words[KERNEL] = kernel;
    if (packed.length > 0) {
      words[EXTRA] = addressOfWord(LIST);
      words.set([BUFFER_POINTER, addon().addressOf(packed), BUFFER_SIZE, addressOfWord(SIZE)], LIST);
      words[SIZE] = BigInt(packed.length);
    }
    this.launch = addon().bindToBlock(
      driver.functionAddress("launchKernel"),
      "i(i,i,i,i,i,i,i,i,i,i,i)",
      words,
    );
  }

  configure(grid: Sides, block: Sides, sharedMemory: number, stream: StreamHandle): void {
    this.#setSides(GRID, grid);
    this.#setSides(BLOCK, block);
    this.#halves[2 * SHARED_MEMORY] = sharedMemory;
    this.#words[STREAM] = stream;
  }

  #setSides(slot: number, { x, y, z }: Sides): void {
    const halves = this.#halves;
    halves[2 * slot] = x;
    halves[2 * slot + 2] = y;
    halves[2 * slot + 4] = z;
  }
}
