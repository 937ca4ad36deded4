import type { Context } from "../../queue/context.ts";

/**
 * Counts the bytes in unclosed buffers, and tells the garbage collector of those that only a major collection finds.
 *
 * V8 starts one whenever outside memory has grown by 64 MiB, so a loop that allocates and closes a large buffer
 * would start one each time. Bytes that were closed by hand therefore stay reported, up to a limit.
 */
export class Tally {
  /** All of the device's memory. */
  readonly total: number;
  unclosed = 0;
  pinned = 0;
  readonly #context: Context;
  #reported = 0;

  constructor(context: Context) {
    this.#context = context;
    this.total = context.driver.deviceTotalMem(context.device);
  }

  /**
   * `young` of the unclosed bytes are left out, and so is growth of less than `step`. A major collection makes the
   * buffers of the moment old, so telling of those would start the next one.
   */
  report(young: number, step: number): void {
    const bytes = Math.max(this.unclosed - young, 0);
    if (bytes > this.#reported && bytes < this.#reported + step) return;
    this.#reportAs(Math.min(Math.max(this.#reported, bytes), bytes + Math.floor(this.total / 8)));
  }

  /** A program that leaves old buffers to the collector needs it to hear of every byte. */
  collected(bytes: number): void {
    this.#reportAs(Math.max(this.#reported - bytes, 0));
  }

  #reportAs(bytes: number): void {
    if (bytes !== this.#reported) this.#context.port.services.reportMemory(bytes - this.#reported);
    this.#reported = bytes;
  }
}
