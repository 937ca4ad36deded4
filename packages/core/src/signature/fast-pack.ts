// A launch costs little more than its checks, so each kernel gets straight-line code for the usual
// values. Only numbers are written into that code, never a name or anything else of the user's.
import { PointerLayout } from "../base/pointer-layout.ts";
import { REGION } from "../base/region.ts";
import type { Packer, Slot } from "./packer.ts";

export type Pack = (values: readonly unknown[]) => void;

/** V8 does not optimise very long functions, and inlines only so much into one. */
const SLOTS_PER_FUNCTION = 16;

const INTEGER = 'typeof value === "number" && (value | 0) === value';

/** When a value can be stored as it is, and how. */
function shortcut({ layout, offset }: Slot, index: number): [test: string, store: string] | undefined {
  const [low, high] = [`words[${offset / 4}]`, `words[${offset / 4 + 1}]`];
  if (layout instanceof PointerLayout) {
    return [
      `typeof value === "object" && value !== null && (region = value[REGION]) !== undefined &&
       region.layout === layout${index}.accepted && ((address = region.addressLow | 0) & ${layout.alignmentMask}) === 0 &&
       region.obstacle(context) === undefined`,
      `${low} = address; ${high} = region.addressHigh;
       if (layout${index}.writesAccepted) writes[packer.writeCount++] = region.resource;
       else reads[packer.readCount++] = region.resource;`,
    ];
  }
  switch (layout.kind === "scalar" && layout.name) {
    case "f32":
      return ['typeof value === "number"', `floats[${offset / 4}] = value;`];
    case "f64":
      return ['typeof value === "number"', `doubles[${offset / 8}] = value;`];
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

function generate(packer: Packer, indices: readonly number[]): Pack {
  const steps = indices.map((index) => {
    const [test, store] = shortcut(packer.slots[index], index) ?? ["false", ""];
    return `value = values[${index}]; if (${test}) { ${store} } else packer.write(${index}, value);`;
  });
  const source = `"use strict";
    const [packer, REGION] = arguments;
    const { context, reads, writes, bytes } = packer;
    const [words, floats, doubles] = [Int32Array, Float32Array, Float64Array].map((View) => new View(bytes.buffer));
    ${indices.map((index) => `const layout${index} = packer.slots[${index}].layout;`).join("\n")}
    return function pack(values) { let value, region, address; ${steps.join("\n")} };`;
  return new Function(source)(packer, REGION);
}

/** Functions that together store every argument. What they do not expect goes to `packer.write`. */
export function packsFor(packer: Packer): Pack[] {
  const indices = packer.slots.map((_, index) => index);
  try {
    return Array.from({ length: Math.ceil(indices.length / SLOTS_PER_FUNCTION) }, (_, part) =>
      generate(packer, indices.slice(part * SLOTS_PER_FUNCTION, (part + 1) * SLOTS_PER_FUNCTION)),
    );
  } catch (error) {
    // The process forbids making code from text.
    if (!(error instanceof EvalError)) throw error;
    return indices.map((index) => (values) => packer.write(index, values[index]));
  }
}
