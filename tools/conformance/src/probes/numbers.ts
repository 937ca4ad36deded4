// Numbers that may be the host's or the device's.
import { isPointer } from "@cuda-node/generator/src/model.ts";
import * as misuse from "./misuse.ts";
import type { Place } from "./place.ts";
import { formula, never, type Quantity } from "./quantities.ts";
import { address } from "./scalars.ts";
import { answerPattern, givePattern, type Probe, type Script } from "./script.ts";

/** By `cudaDataType`: the typed array, the C type of a part where a number can be one, and how many parts it has. */
const TYPES = {
  0: [Float32Array, "float", 1],
  1: [Float64Array, "double", 1],
  2: [Uint16Array, undefined, 1],
  4: [Float32Array, "float", 2],
  5: [Float64Array, "double", 2],
  10: [Int32Array, "int", 1],
  12: [Uint32Array, undefined, 1],
  24: [BigInt64Array, undefined, 1],
} as const;
const UNKNOWN = [Uint8Array, undefined, 16] as const;

export const fixed = (value: number): Quantity => formula([], () => value);
/** Outside its own case, a function of the test library leaves its answer at zero: the host, or `float`. */
export const asked = (): Quantity => fixed(0);
/** A made-up handle was not made for the host. */
export const sideOf = (): Quantity => fixed(1);
export const sidedHandle = (): Probe => address;
/** Made-up compute types are small, and so are data types themselves. */
export const gemmScalarType = (computeType: number): number => computeType;

function giveOne(place: Place, part: string, parts: number, script: Script): unknown {
  const [x, y] = [script.seed(), -script.seed()];
  const asObject = parts === 2 && script.vary("complex", [true, false]);
  script.check(`HOLDS(((const ${part} *)${place})[0] == ${x})`);
  if (parts === 2) script.check(`HOLDS(((const ${part} *)${place})[1] == ${asObject ? y : 0})`);
  return asObject ? { x, y } : x;
}

export function hostOrDevice(type: Quantity, length: Quantity, side: Quantity, writable: boolean): Probe {
  return {
    give(place, script) {
      if (side.settle(place, script) !== 0) return address.give(place, script);
      const dataType = type.settle(place, script, () => script.vary("type", [0, 1, 4, 5, 10]));
      const [Values, part, parts] = TYPES[dataType as keyof typeof TYPES] ?? UNKNOWN;
      const [count, size] = [length.settle(place, script), parts * Values.BYTES_PER_ELEMENT];
      if (isPointer(place.type) && place.type.pointer !== "void")
        script.check(`HOLDS(sizeof *${place} == ${size})`);
      script.refuses(place, misuse.NOT_HOST_NUMBERS);
      if (part && !writable && count === 1 && script.vary("numbers", [true, false]))
        return giveOne(place, part, parts, script);
      const { buffer } = (givePattern(`${place}`, count * size, false, script) as Uint8Array).slice();
      if (writable) {
        const written = answerPattern(`${place}`, count * size, false, script);
        script.effects.push(() => [new Uint8Array(buffer), written]);
      }
      return new Values(buffer);
    },
    answer: never,
  };
}
