// A launch costs little more than its checks, so each kernel gets straight-line code for the usual
// values. Only numbers are written into that code, never a name or anything else of the user's.
import type { Layout } from "../elements/layout.ts";
import { PointerLayout } from "../elements/pointer-layout.ts";
import { REGION } from "../elements/region.ts";
import type { ArgumentSlot } from "./slots.ts";

export type Pack = (values: readonly unknown[]) => void;

/** What the generated code needs of a packer. */
export interface Packing {
  readonly context: object;
  readonly slots: readonly ArgumentSlot[];
  readonly bytes: Uint8Array;
  readonly reads: (object | undefined)[];
  readonly writes: (object | undefined)[];
  readCount: number;
  writeCount: number;
  write(index: number, value: unknown): void;
}

/** V8 does not optimise very long functions, and inlines only so much into one. */
const RUNS_PER_FUNCTION = 16;
const MOST_USUAL_RUNS = 64;
/** The driver pushes our code out of the cache, so one copy of it in a loop is quicker than several in line. */
const POINTER_LOOP_FROM = 4;
/** From this many parameters of one type in a row, a loop is optimised sooner and stays in the cache. */
const LOOP_FROM = 24;

/** Parameters of one type, with no gaps between them. */
interface Run {
  readonly first: number;
  readonly count: number;
}

const INTEGER = 'typeof value === "number" && (value | 0) === value';

/** Lists the buffer in `region` among what the launch reads or writes. */
function listing(pointer: string): string {
  return `if (${pointer}.writesAccepted) writes[packer.writeCount++] = region.resource;
    else reads[packer.readCount++] = region.resource;`;
}

/** When a value can be stored as it is, and how. `offset` and `pointer` are the code for its place and layout. */
function shortcut(
  layout: Layout,
  offset: string,
  pointer: string,
): [test: string, store: string] | undefined {
  const [low, high] = [`words[${offset} >> 2]`, `words[(${offset} >> 2) + 1]`];
  if (layout instanceof PointerLayout) {
    return [
      `typeof value === "object" && value !== null && (region = value[REGION]) !== undefined &&
       region.layout === ${pointer}.accepted && ((address = region.addressLow) & ${layout.alignmentMask}) === 0 &&
       region.obstacle(context) === undefined`,
      `${low} = address; ${high} = region.addressHigh;
       ${listing(pointer)}`,
    ];
  }
  switch (layout.kind === "scalar" && layout.name) {
    case "f32":
      return ['typeof value === "number"', `floats[${offset} >> 2] = value;`];
    case "f64":
      return ['typeof value === "number"', `doubles[${offset} >> 3] = value;`];
    case "i32":
      return [INTEGER, `${low} = value;`];
    case "u32":
      return ['typeof value === "number" && value >>> 0 === value', `${low} = value;`];
    case "i64":
      return [INTEGER, `${low} = value; ${high} = value >> 31;`];
    case "u64":
      return [`${INTEGER} && value >= 0`, `${low} = value; ${high} = 0;`];
    case "i8":
    case "u8":
    case "char":
      return ['typeof value === "number" && (value & 127) === value', `bytes[${offset}] = value;`];
    case "bool":
      return ['typeof value === "boolean"', `bytes[${offset}] = value ? 1 : 0;`];
    default:
      return undefined;
  }
}

/** `step` is given the code for a parameter's index, offset and layout. */
function forEachOf(
  { layout, offset }: ArgumentSlot,
  { first, count }: Run,
  step: (index: string, place: string, pointer: string) => string,
): string {
  if (count === 1) return step(`${first}`, `${offset}`, `layout${first}`);
  const body = step("i", `(${offset} + ${layout.size} * (i - ${first}))`, "slots[i].layout");
  return `for (let i = ${first}; i < ${first + count}; i++) { ${body} }`;
}

/** Stores the length of the buffer in `region` wherever the kernel takes it. */
function lengthsCode({ layout, lengthsAt }: ArgumentSlot): string {
  const unit = (layout as PointerLayout).target?.size ?? "region.layout.size";
  const store = (at: number): string =>
    `value = Math.floor(region.byteLength / ${unit}); words[${at >> 2}] = value; words[${(at >> 2) + 1}] = value / 2 ** 32;`;
  return lengthsAt.map(store).join(" ");
}

function codeFor(slot: ArgumentSlot, run: Run): string {
  const { layout } = slot;
  return forEachOf(slot, run, (index, place, pointer) => {
    const [test, store] = shortcut(layout, place, pointer) ?? ["false", ""];
    return `value = values[${index}]; if (${test}) { ${store} ${lengthsCode(slot)} } else packer.write(${index}, value);`;
  });
}

function runsOf(slots: readonly ArgumentSlot[]): Run[] {
  const runs: Run[] = [];
  for (let first = 0; first < slots.length; ) {
    const { layout, offset, lengthsAt } = slots[first];
    const continues = (slot: ArgumentSlot | undefined, step: number): boolean =>
      slot?.layout.name === layout.name &&
      slot.lengthsAt.length === 0 &&
      slot.offset === offset + step * layout.size &&
      maskOf(slot.layout) === maskOf(layout);
    let count = 1;
    while (lengthsAt.length === 0 && continues(slots[first + count], count)) count++;
    if (count < LOOP_FROM) count = 1;
    runs.push({ first, count });
    first += count;
  }
  return runs;
}

function maskOf(layout: Layout): number | undefined {
  return layout instanceof PointerLayout ? layout.alignmentMask : undefined;
}

/** Gives nothing where the process forbids making code from text. */
function generate<T>(
  packer: Packing,
  runs: readonly Run[],
  parameters: string,
  body: string,
  given = {},
): T | undefined {
  const source = `"use strict";
    const [packer, REGION, { ${Object.keys(given).join(", ")} }] = arguments;
    const { context, slots, reads, writes, bytes } = packer;
    const [words, floats, doubles] = [Int32Array, Float32Array, Float64Array].map((View) => new View(bytes.buffer));
    ${runs.map(({ first }) => `const layout${first} = slots[${first}].layout;`).join("\n")}
    return function pack(${parameters}) { let value, region, address; ${body} };`;
  try {
    return new Function(source)(packer, REGION, given);
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}

/** Functions that together store every argument. What they do not expect goes to `packer.write`. */
export function packsFor(packer: Packing): Pack[] {
  const all = runsOf(packer.slots);
  const packs = Array.from({ length: Math.ceil(all.length / RUNS_PER_FUNCTION) }, (_, part) => {
    const runs = all.slice(part * RUNS_PER_FUNCTION, (part + 1) * RUNS_PER_FUNCTION);
    const steps = runs.map((run) => codeFor(packer.slots[run.first], run));
    return generate<Pack>(packer, runs, "values", steps.join("\n"));
  });
  if (packs.every((pack) => pack !== undefined)) return packs;
  return packer.slots.map((_, index) => (values) => packer.write(index, values[index]));
}

/** Stores a buffer's address at a word of the packed bytes, or gives `false`. */
export type TakeBuffer<Place> = (
  value: unknown,
  layout: PointerLayout,
  words: Int32Array,
  word: number,
  place: Place,
) => boolean;

/** Stores every argument, or gives `false` at one that it does not expect. It runs none of the user's code. */
export type UsualPack<Place> = (place: Place, ...values: readonly unknown[]) => boolean;

/**
 * Nothing if a parameter has no usual values. The arguments come one by one, so the engine need make no array of them.
 * With `lists`, it also fills in the packer's `reads` and `writes`.
 */
export function usualPackFor<Place>(
  packer: Packing,
  takeBuffer: TakeBuffer<Place>,
  lists: boolean,
): UsualPack<Place> | undefined {
  const { slots } = packer;
  if (slots.some(({ layout }) => !shortcut(layout, "", ""))) return undefined;
  const runs = runsOf(slots).filter(({ first }) => !(slots[first].layout instanceof PointerLayout));
  if (runs.length > MOST_USUAL_RUNS) return undefined;
  const numbers = runs.map((run) =>
    forEachOf(slots[run.first], run, (index, place) => {
      const [test, store] = shortcut(slots[run.first].layout, place, "") as string[];
      return `value = values[${index}]; if (${test}) { ${store} } else return false;`;
    }),
  );
  const pointers = slots.flatMap(({ layout, offset }, index) =>
    layout instanceof PointerLayout ? { layout, index, word: offset >> 2 } : [],
  );
  const take = (index: string | number, pointer: string, word: string | number): string =>
    `if (!takeBuffer(values[${index}], ${pointer}.layout, words, ${word}, place)) return false;`;
  const isPlain = !lists && slots.every(({ lengthsAt }) => lengthsAt.length === 0);
  const note = (index: number, pointer: string): string =>
    isPlain
      ? ""
      : `region = values[${index}][REGION];
         if (region !== undefined) { ${lengthsCode(slots[index])} ${lists ? listing(`${pointer}.layout`) : ""} }
         else if (${slots[index].lengthsAt.length > 0}) return false;`;
  const buffers =
    pointers.length < POINTER_LOOP_FROM || !isPlain
      ? pointers.map(
          ({ index, word }, i) => take(index, `pointers[${i}]`, word) + note(index, `pointers[${i}]`),
        )
      : [
          `for (let i = 0; i < ${pointers.length}; i++) { value = pointers[i]; ${take("value.index", "value", "value.word")} }`,
        ];
  const body = `if (values.length !== ${slots.length}) return false; ${[...numbers, ...buffers].join("\n")} return true;`;
  return generate(packer, [], "place, ...values", body, { takeBuffer, pointers });
}
