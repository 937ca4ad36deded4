// What the race checks need to know of a routine as a whole, from its first translation.
import { isDeepStrictEqual } from "node:util";
import type { Instruction } from "../ptx/syntax.ts";
import type { Register } from "./registers.ts";
import { fallsThrough, type Surveyed, type Touch } from "./step.ts";
import { Uses } from "./uses.ts";

/** Instructions whose results are offsets, not addresses. */
const SCALES = /^(mul|shl|shr|cvt|div|rem|neg|bfe)$/;
const BARRIERS = /^bar(rier)?\.(?!warp)/;

export class Survey {
  readonly uses: Uses;
  readonly #ops: readonly Surveyed[];
  readonly #beforeAtomics = new Map<Touch["space"], ReadonlySet<number>>();

  constructor(ops: readonly Surveyed[]) {
    this.#ops = ops;
    this.uses = new Uses(ops);
  }

  /** Whether a load stands beside another of the same space, as those of one struct do. */
  isAmongLoads(index: number): boolean {
    const { space } = this.#ops[index].touches[0];
    return this.#ops
      .slice(Math.max(index - 2, 0), index + 3)
      .some((op) => op.index !== index && op.name === "ld" && op.touches[0]?.space === space);
  }

  /** Whether what a load gives is only masked, given new bits, and stored where it was. */
  setsBitField({ operands: [, address] }: Instruction, loaded: Register | undefined): boolean {
    const readers = loaded ? this.uses.readersOf(loaded) : [];
    if (readers.length === 0 || readers.some(({ name }) => name !== "and" && name !== "bfi")) return false;
    const derived = new Set([loaded as Register]);
    let isStored = false;
    for (const register of derived) {
      for (const { name, instruction, steps } of this.uses.readersOf(register)) {
        if (name === "st") isStored ||= isDeepStrictEqual(instruction.operands[0], address);
        else if (/^(and|or|bfi)$/.test(name)) for (const each of steps[0].writes) derived.add(each);
      }
    }
    return isStored;
  }

  /** The offsets of the parameters that its writes to global memory take their addresses from, if all do. */
  writtenParameters(): Set<number> | undefined {
    if (this.#ops.some(({ name }) => name === "sust")) return undefined;
    const offsets = new Set<number>();
    const bases = new Set(
      this.#ops.flatMap(({ touches }) =>
        touches.flatMap(
          ({ space = "global", verb, base }) => (space === "global" && verb !== "read" && base) || [],
        ),
      ),
    );
    for (const base of bases) {
      for (const { name, steps, touches } of this.uses.writersOf(base)) {
        const [loaded] = touches;
        if (loaded && loaded.parameter === undefined) return undefined;
        if (loaded?.parameter !== undefined)
          offsets.add(loaded.parameter + 8 * steps[0].writes.indexOf(base));
        if (loaded || SCALES.test(name)) continue;
        const sources = steps.flatMap(({ reads }) => reads);
        // An address that is put together from two words could be any.
        if (name === "mov" && sources.length > 1) return undefined;
        for (const source of sources) if (source.bits === 64) bases.add(source);
      }
    }
    return offsets;
  }

  /** Whether an atomic in the same space, or a call, may follow an instruction before any barrier does. */
  precedesAtomic(index: number, space: Touch["space"]): boolean {
    const known = this.#beforeAtomics.get(space) ?? this.#findBeforeAtomics(space);
    this.#beforeAtomics.set(space, known);
    return known.has(index);
  }

  #findBeforeAtomics(space: Touch["space"]): Set<number> {
    const isAtomic = (touch: Touch) =>
      touch.verb === "atomic update" && (touch.space ?? space) === (space ?? touch.space);
    const found = new Set(
      this.#ops
        .filter(({ name, touches }) => name === "call" || touches.some(isAtomic))
        .map(({ index }) => index),
    );
    if (found.size === 0) return found;
    const earlier = this.#ops.map((): number[] => []);
    for (const { instruction, index, steps } of this.#ops) {
      if (BARRIERS.test(instruction.opcode)) continue;
      for (const { exit } of steps) if (exit?.kind === "jump") earlier[exit.target]?.push(index);
      const last = steps.at(-1);
      if (!last || fallsThrough(last) || last.exit?.kind === "pause") earlier[index + 1]?.push(index);
    }
    for (const index of found) for (const other of earlier[index]) found.add(other);
    return found;
  }
}
