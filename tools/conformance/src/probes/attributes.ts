// Values behind a `void*`: attributes, options and a kernel's arguments.
import type { CType } from "@cuda-node/generator/src/model.ts";
import * as misuse from "./misuse.ts";
import type { Place } from "./place.ts";
import { never, type Quantity } from "./quantities.ts";
import { answerItems } from "./records.ts";
import { answerAddress, giveAddress, u32 } from "./scalars.ts";
import { answerPattern, givePattern, type Probe, type Script } from "./script.ts";

type Table = Readonly<Record<number, Probe>>;

const tagsOf = (table: Table): number[] => Object.keys(table).map(Number);
const typed = (place: Place, probe: Probe): Place => place.as(probe.type as CType);

export function attribute(table: Table): Probe {
  const selected = (script: Script): Probe => table[script.tag as number];
  return {
    tags: tagsOf(table),
    give: (place, script) => selected(script).give(typed(place, selected(script)), script),
    answer: (place, script) => selected(script).answer(typed(place, selected(script)), script),
  };
}

export function attributeSize(table: Table): Probe {
  return {
    tags: tagsOf(table),
    give: never,
    omit: (place, script) => script.check(`HOLDS(${place} == ${table[script.tag as number].size})`),
    answer: never,
  };
}

export function attributeOrList(table: Table, lists: readonly number[]): Probe {
  const isList = (script: Script): boolean => lists.includes(script.tag as number);
  return {
    tags: [...tagsOf(table), ...lists],
    give: never,
    omit(place, script) {
      const [size, needed] = [absorb(place, 8, script), place.neighbour(16).target()];
      if (isList(script)) script.code.negotiation.push(`${needed} = 8; if (${size} == 0) return 0;`);
      script.supply(`HOLDS(${size} == ${isList(script) ? 8 : table[script.tag as number].size})`);
    },
    answer(place, script) {
      if (!isList(script)) return attribute(table).answer(place.target(), script);
      return answerItems(place.as({ pointer: "uint32_t" }), u32, 2, script);
    },
  };
}

/** Asks for all of a table's attributes at once. */
export function attributeValues(table: Table, distance: number, count: Quantity): Probe {
  const tags = tagsOf(table);
  return {
    prepare(place, script) {
      count.settle(place, script, () => tags.length);
      for (const [index, tag] of tags.entries())
        script.settle(place.neighbour(distance).item(index), () => tag);
    },
    give: never,
    answer: (place, script) =>
      tags.map((tag, index) => table[tag].answer(typed(place.item(index).target(), table[tag]), script)),
  };
}

export function attributeSizes(table: Table): Probe {
  return {
    give: never,
    omit(place, script) {
      for (const [index, { size }] of Object.values(table).entries())
        script.check(`HOLDS(${place}[${index}] == ${size})`);
    },
    answer: never,
  };
}

export const deviceSet: Probe = {
  type: { array: "int", length: 128 },
  size: 512,
  give: never,
  answer(place, script) {
    // The driver pads with CU_DEVICE_INVALID, and CU_DEVICE_CPU is -1.
    script.supply(`for (int i = 0; i < 128; i++) ${place}[i] = i < 3 ? i - 1 : -2`);
    return [-1, 0, 1];
  },
};

/** cuDLA is asked for the number of tensors first, in a call of the same function. */
export function tensorAttribute(descriptor: Probe): Probe {
  const members = ["numInputTensors", "numOutputTensors", "inputTensorDesc", "outputTensorDesc"];
  return {
    tags: [0, 1, 2, 3],
    give: never,
    answer(place, script) {
      const tag = script.tag as number;
      const member = place.target().field(members[tag], 0);
      if (tag < 2) return u32.answer(member, script);
      script.code.first.push(
        `if (${place.neighbour(-8)} == ${tag - 2}) { ${place}->${members[tag - 2]} = 2; return 0; }`,
      );
      return answerItems(member, descriptor, 2, script);
    },
  };
}

/** Marks the neighbour that a probe checks along with its own place. */
export function absorb(place: Place, distance: number, script: Script): Place {
  script.settle(place.neighbour(distance), () => 0);
  return place.neighbour(distance);
}

interface OptionRules {
  readonly buffers?: Readonly<Record<number, number>>;
  readonly kept?: boolean;
}

export function options(distance: number, count: Quantity, { buffers = {}, kept }: OptionRules): Probe {
  return {
    give(place, script) {
      script.refuses(place, misuse.NOT_OBJECT, misuse.UNKNOWN_KEY);
      if (script.sparse) return null;
      const values = absorb(place, distance, script);
      const logs = kept ? [] : Object.entries(buffers);
      const length = count.settle(place, script, () => 3 + 2 * logs.length);
      count.expect(place, script);
      const option = (key: string | number): string => `OPTION(${place}, ${values}, ${length}, ${key})`;
      const given: Record<string, unknown> = { 100: script.seed(), 101: true, 102: script.bits(64) };
      for (const [key, value] of Object.entries(given)) {
        script.check(`SAME_ADDRESS(${option(key)}, ${BigInt(value as number)}ULL)`);
      }
      for (const [key, sizeKey] of logs) {
        given[key] = new Uint8Array(50);
        script.check(`SAME_ADDRESS(${option(sizeKey)}, 50)`);
        const written = answerPattern(option(key), 50, false, script);
        script.effects.push(() => [given[key], written]);
      }
      return given;
    },
    answer: never,
  };
}

function giveList(place: Place, script: Script): unknown[] {
  const value = script.bits(64);
  script.check(`HOLDS(*(uint64_t *)${place}[1] == ${value}ULL)`);
  return [givePattern(`${place}[0]`, 5, false, script), value, givePattern(`${place}[2]`, 24, false, script)];
}

function givePacked(place: Place, extra: Place, script: Script): unknown {
  // CU_LAUNCH_PARAM_BUFFER_POINTER, the block, CU_LAUNCH_PARAM_BUFFER_SIZE, the size's address, the end.
  script.check(`HOLDS(!${place} && ${extra}[0] == (void *)1 && ${extra}[2] == (void *)2 && !${extra}[4])`);
  script.check(`HOLDS(*(size_t *)${extra}[3] == 27)`);
  return givePattern(`${extra}[1]`, 27, false, script);
}

export function kernelArguments(hasExtra: boolean): Probe {
  return {
    give(place, script) {
      const extra = hasExtra ? absorb(place, 8, script) : undefined;
      const form = script.vary("arguments", ["list", "native", "none", ...(extra ? ["packed"] : [])]);
      script.refuses(place, misuse.NOT_ARGUMENTS);
      if (form === "packed") return givePacked(place, extra as Place, script);
      if (form === "native")
        return { kernelParams: giveAddress(place, script), extra: extra ? giveAddress(extra, script) : 0n };
      if (extra) giveAddress(extra, script, 0n);
      if (form === "list") return giveList(place, script);
      giveAddress(place, script, 0n);
      return null;
    },
    answer: (place, script) => ({
      kernelParams: answerAddress(place, script),
      extra: hasExtra ? answerAddress(place.neighbour(8), script) : 0n,
    }),
  };
}
