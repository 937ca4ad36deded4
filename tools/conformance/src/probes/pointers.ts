// Pointers to values, arrays and the caller's memory.
import { isPointer } from "@cuda-node/generator/src/model.ts";
import * as misuse from "./misuse.ts";
import type { Place } from "./place.ts";
import { never, type Quantity } from "./quantities.ts";
import { answerItems, giveItems, omitItems, readOnly } from "./records.ts";
import { answerAddress, giveAddress } from "./scalars.ts";
import { answerPattern, givePattern, type Probe, type Script } from "./script.ts";

/** Notes that the bindings supply the memory behind a pointer, and has C check its alignment. */
function provide(place: Place, script: Script): void {
  script.provided.add(place.key);
  if (isPointer(place.type)) script.check(`POINTS(${place})`);
}

/** Has C supply the memory behind a pointer, unless the bindings do. */
function own(place: Place, count: number, script: Script): void {
  if (!script.provided.has(place.key)) script.supply(`ALLOCATE(${place}, ${count})`);
}

export function pointer(target: Probe): Probe {
  return {
    type: target.type && { pointer: target.type },
    tags: target.tags,
    give(place, script) {
      provide(place, script);
      return target.give(place.target(target.type), script);
    },
    answer(place, script) {
      own(place, 1, script);
      return target.answer(place.target(target.type), script);
    },
  };
}

export function output(target: Probe): Probe {
  return {
    ...pointer(target),
    omit(place, script) {
      provide(place, script);
      target.omit?.(place.target(target.type), script);
    },
  };
}

export const lastingPointer = output;

export function nullable(probe: Probe): Probe {
  return {
    ...probe,
    give(place, script) {
      script.nullable.add(place.path.join());
      if (!script.sparse) return probe.give(place, script);
      script.check(`HOLDS(${place} == NULL)`);
      return null;
    },
    answer: (place, script) => (script.sparse ? null : probe.answer(place, script)),
  };
}

function listOf(item: Probe, count: Quantity, checked: boolean): Probe {
  const lengthAt = (place: Place, script: Script): number =>
    Math.max(
      0,
      count.settle(place, script, () => (script.sparse ? 0 : 3)),
    );
  return {
    tags: item.tags,
    give(place, script) {
      const length = lengthAt(place, script);
      count.expect(place, script);
      if (length > 0) provide(place, script);
      if (length > 0 && checked) script.refuses(place, misuse.SHORT, misuse.LONG);
      return giveItems(place, item, length, script);
    },
    answer(place, script) {
      const length = lengthAt(place, script);
      count.report(place, script);
      own(place, length, script);
      return answerItems(place, item, length, script);
    },
  };
}

export const list = (item: Probe, count: Quantity): Probe => listOf(item, count, false);
export const sizedList = (item: Probe, count: Quantity): Probe => listOf(item, count, true);
export const ownList = (item: Probe, count: Quantity): Probe => readOnly(listOf(item, count, false));

export function paddedList(item: Probe, most: number): Probe {
  return {
    give(place, script) {
      script.check(`HOLDS(!${place}[2] && !${place}[${most - 1}])`);
      return giveItems(place, item, 2, script);
    },
    answer: never,
  };
}

export function largestSize(most: number): Probe {
  return {
    give: never,
    answer(place, script) {
      const size = script.seed();
      script.supply(`${place}[0] = 1, ${place}[${most - 1}] = ${size}`);
      return size;
    },
  };
}

type Filler = (place: Place, length: number, script: Script) => unknown;

function room(capacity: Quantity, length: Quantity | undefined, fill: Filler, item?: Probe): Probe {
  return {
    tags: item?.tags,
    give: never,
    omit(place, script) {
      const most = capacity.settle(place, script);
      capacity.expect(place, script);
      if (!item) return;
      // Until the negotiation is over there may be no room to check.
      const { checks, answers } = script.code;
      const start = checks.length;
      omitItems(place, item, most, script);
      answers.unshift(...checks.splice(start));
    },
    answer(place, script) {
      const most = capacity.settle(place, script);
      const used = length?.settle(place, script, () => most - 1) ?? most;
      length?.report(place, script);
      script.supply(`POINTS(${place})`);
      return fill(place, used, script);
    },
  };
}

export const listRoom = (item: Probe, capacity: Quantity, length?: Quantity): Probe =>
  room(capacity, length, (place, used, script) => answerItems(place, item, used, script), item);
export const byteRoom = (capacity: Quantity, length?: Quantity): Probe =>
  room(capacity, length, (place, used, script) => answerPattern(`${place}`, used, false, script));
export const textRoom = (capacity: Quantity, length?: Quantity): Probe =>
  room(capacity, length, (place, used, script) => answerPattern(`${place}`, used - 1, true, script));

function lent(count: Quantity, fill: Filler): Probe {
  return {
    give: never,
    answer(place, script) {
      const length = count.settle(place, script);
      count.report(place, script);
      own(place.target(), length, script);
      return fill(place.target(), length, script);
    },
  };
}

export const lentList = (item: Probe, count: Quantity): Probe =>
  lent(count, (place, length, script) => answerItems(place, item, length, script));
export const lentBytes = (count: Quantity): Probe =>
  lent(count, (place, length, script) => answerPattern(`${place}`, length, false, script));

export function hostMemory(extent: Quantity, writable: boolean): Probe {
  return {
    give(place, script) {
      script.refuses(place, misuse.NOT_MEMORY, ...(script.borrows ? [] : [misuse.KEPT_ARRAY]));
      if (!script.borrows || script.sparse) return giveAddress(place, script);
      const length = extent.settle(place, script);
      const memory = givePattern(`${place}`, length, false, script);
      script.refuses(place, misuse.SHORT);
      if (writable) {
        const written = answerPattern(`${place}`, length, false, script);
        script.effects.push(() => [memory, written]);
      }
      return memory;
    },
    answer: answerAddress,
  };
}

export const image: Probe = {
  give(place, script) {
    const form = script.vary("code", ["text", "bytes", "long text", "address"]);
    script.refuses(place, misuse.NOT_CODE);
    if (form === "address") return giveAddress(place, script);
    if (form === "bytes") script.check(`HOLDS(((const char *)${place})[40] == 0)`);
    return givePattern(`${place}`, form === "long text" ? 5000 : 40, form !== "bytes", script);
  },
  answer: never,
};

export function sizedImage(count: Quantity, countsZero: boolean): Probe {
  return {
    give(place, script) {
      const [text, length] = script.vary("code", [
        [true, 40],
        [false, 40],
        [false, 5000],
      ] as const);
      count.settle(place, script, () => length + Number(text && countsZero));
      count.expect(place, script);
      script.refuses(place, misuse.NOT_CODE);
      return givePattern(`${place}`, length, text, script);
    },
    answer: never,
  };
}

export function keptImage(count: Quantity): Probe {
  return {
    give(place, script) {
      const length = count.settle(place, script);
      count.expect(place, script);
      script.refuses(place, misuse.NOT_BYTES);
      return givePattern(`${place}`, length, false, script);
    },
    answer: never,
  };
}
