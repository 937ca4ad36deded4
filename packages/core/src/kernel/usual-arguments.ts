import { PointerLayout } from "../elements/pointer-layout.ts";
import { DeviceBuffer } from "../memory/buffers/device-buffer.ts";
import { useAtOnce } from "../queue/submit.ts";
import type { Timeline } from "../queue/timeline.ts";
import { numberPackFor } from "../signature/fast-pack.ts";
import type { Packer } from "../signature/packer.ts";
import type { LoadedModule } from "./function.ts";

/**
 * Packs and orders numbers and plain buffers in one pass. The driver's launch leaves little of core in the
 * processor's caches, so what counts is how much code and data the next one touches.
 */
export class UsualArguments {
  readonly #packNumbers: (values: readonly unknown[]) => boolean;
  readonly #module: LoadedModule;
  readonly #count: number;
  readonly #words: Int32Array;
  readonly #pointers: { readonly index: number; readonly word: number; readonly layout: PointerLayout }[];

  /** Nothing for a kernel with other parameters. */
  static of(packer: Packer, module: LoadedModule): UsualArguments | undefined {
    const packNumbers = numberPackFor(packer);
    return packNumbers && new UsualArguments(packer, module, packNumbers);
  }

  private constructor(
    packer: Packer,
    module: LoadedModule,
    packNumbers: (values: readonly unknown[]) => boolean,
  ) {
    this.#packNumbers = packNumbers;
    this.#module = module;
    this.#count = packer.slots.length;
    this.#words = new Int32Array(packer.bytes.buffer);
    this.#pointers = packer.slots.flatMap(({ layout, offset }, index) =>
      layout instanceof PointerLayout ? { index, word: offset >> 2, layout } : [],
    );
  }

  /** Like packing and then `takePositionAtOnce`. `false` leaves all to those, which also word the errors. */
  take(values: readonly unknown[], timeline: Timeline): boolean {
    if (values.length !== this.#count || !this.#packNumbers(values)) return false;
    const words = this.#words;
    const pointers = this.#pointers;
    const position = ++timeline.submitted;
    for (let i = 0; i < pointers.length; i++) {
      const { index, word, layout } = pointers[i];
      const extent = DeviceBuffer.extentOf(values[index]);
      if (extent === undefined || extent.layout !== layout.accepted || extent.viewClosed) return false;
      const { resource, addressLow } = extent;
      if (resource.context !== timeline.context || resource.hooks !== undefined) return false;
      if ((addressLow & layout.alignmentMask) !== 0) return false;
      if (!useAtOnce(resource, timeline, position, layout.writesAccepted)) return false;
      words[word] = addressLow;
      words[word + 1] = extent.addressHigh;
    }
    const { resource, hasVariables } = this.#module;
    return resource.hooks === undefined && useAtOnce(resource, timeline, position, hasVariables);
  }
}
