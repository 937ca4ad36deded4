// Numbers, addresses and strings. Each value uses its type's top bit, so a wrong width or sign shows.
import type { CType } from "@cuda-node/generator/src/model.ts";
import * as misuse from "./misuse.ts";
import type { Place } from "./place.ts";
import { never } from "./quantities.ts";
import type { Probe, Script } from "./script.ts";

type Value = number | bigint | boolean;

function literal(value: Value): string {
  if (typeof value === "number" && !Number.isInteger(value)) return String(value);
  return `${BigInt(value)}${BigInt(value) < 0 ? "LL" : "ULL"}`;
}

function scalar(
  type: CType,
  size: number,
  random: (script: Script) => Value,
  as: (settled: number) => Value,
  misuses: misuse.Misuse[],
): Probe {
  function valueAt(place: Place, script: Script): Value {
    const settled = script.settled.get(place.key);
    return settled === undefined ? random(script) : as(settled);
  }
  return {
    type,
    size,
    plain: true,
    give(place, script) {
      const value = valueAt(place, script);
      script.check(`SAME(${place}, ${size}, ${literal(value)})`);
      script.refuses(place, ...misuses);
      return value;
    },
    answer(place, script) {
      const value = valueAt(place, script);
      script.supply(`SET(${place}, ${size}, ${literal(value)})`);
      return value;
    },
  };
}

function integer(size: number, signed: boolean): Probe {
  const width = 8 * size;
  const as = size === 8 ? BigInt : Number;
  const least = signed ? -(2n ** BigInt(width - 1)) : 0n;
  const misuses = [size === 8 ? misuse.NOT_WIDE : misuse.NOT_NUMBER, misuse.FRACTION];
  misuses.push(misuse.outside(least, least + 2n ** BigInt(width) - 1n, as));
  if (!signed) misuses.push(misuse.NEGATIVE);
  const random = (script: Script): Value =>
    as(signed ? BigInt.asIntN(width, script.bits(width)) : script.bits(width));
  return scalar(`${signed ? "" : "u"}int${width}_t`, size, random, as, misuses);
}

const count = (type: string, ...misuses: misuse.Misuse[]): Probe =>
  scalar(type, 8, (script) => Number(script.bits(53)), Number, [
    misuse.NOT_WIDE,
    misuse.FRACTION,
    ...misuses,
  ]);
const floating = (type: string, size: number, digits: number): Probe =>
  scalar(type, size, (script) => -Number(script.bits(digits) | 1n) / 16, Number, [misuse.NOT_NUMBER]);
const truth = (type: string, size: number): Probe =>
  scalar(type, size, (script) => script.vary("truth", [true, false]), Boolean, [misuse.NOT_BOOLEAN]);

export const [i8, i16, i32, i64] = [1, 2, 4, 8].map((size) => integer(size, true));
export const [u8, u16, u32, u64] = [1, 2, 4, 8].map((size) => integer(size, false));
export const signedLong = i64;
export const unsignedLong = u64;
export const searchFlags = (): Probe => u64;
export const size = count("size_t", misuse.NEGATIVE);
export const signedSize = count("int64_t");
export const f32 = floating("float", 4, 24);
export const f64 = floating("double", 8, 53);
export const bool = truth("_Bool", 1);
export const bool32 = truth("uint32_t", 4);

export function giveAddress(place: Place, script: Script, value = script.bits(64)): bigint {
  script.check(`SAME_ADDRESS(${place}, ${literal(value)})`);
  return value;
}

export function answerAddress(place: Place, script: Script): bigint {
  const value = script.bits(64);
  script.supply(`SET_ADDRESS(${place}, ${literal(value)})`);
  return value;
}

export const address: Probe = {
  type: { pointer: "void" },
  size: 8,
  plain: true,
  give(place, script) {
    script.refuses(place, misuse.NOT_ADDRESS, misuse.NEGATIVE);
    return giveAddress(place, script);
  },
  answer: answerAddress,
};

export const string: Probe = {
  give(place, script) {
    const text = `größe 数 ${script.seed()}`;
    script.check(`HOLDS(${place} && strcmp(${place}, "${text}") == 0)`);
    script.refuses(place, misuse.NOT_TEXT, misuse.ZERO_IN_TEXT);
    return text;
  },
  answer(place, script) {
    const text = `größe 数 ${script.seed()}`;
    script.supply(`WRITABLE(${place}) = "${text}"`);
    return text;
  },
};

export const letter: Probe = {
  give(place, script) {
    script.check(`HOLDS(${place} == 'S')`);
    script.refuses(place, misuse.NOT_TEXT, misuse.LONG);
    return "S";
  },
  answer: never,
};

export const lastingString = string;

/** It also takes bytes, which the tests of NVRTC cover. */
export const source: Probe = string;
