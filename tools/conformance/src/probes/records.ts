// Structs, unions and the arrays inside them.
import * as misuse from "./misuse.ts";
import type { Place } from "./place.ts";
import type { Quantity } from "./quantities.ts";
import { ANYTHING, answerPattern, givePattern, type Probe, type Script } from "./script.ts";

type Field = readonly [name: string | null, offset: number, probe: Probe];

interface Layout {
  readonly fields: readonly Field[];
  readonly union?: Readonly<Record<string, readonly number[] | null>>;
  readonly tag?: number;
  readonly defaults?: string;
}

const READ_ONLY = new WeakSet<Probe>();

export function readOnly(probe: Probe): Probe {
  READ_ONLY.add(probe);
  return probe;
}

export function record(name: string, size: number, _align: number, layout: Layout): Probe {
  const { union = {} } = layout;
  const ownTags = [...new Set(Object.values(union).flatMap((tags) => tags ?? []))];
  const overlaps = (key: string | null): key is string => key !== null && key in union;

  /** The fields that others depend on come last, so that those others settle them first. */
  function fieldsAt(place: Place, script: Script): [string | null, Place, Probe][] {
    const fields = layout.fields.map(([key, offset, probe]): [string | null, Place, Probe] => [
      key,
      place.field(key, offset),
      probe,
    ]);
    for (const [, field, probe] of fields) probe.prepare?.(field, script);
    return fields.reverse();
  }

  function tagAt(place: Place, script: Script, direction: string): number | undefined {
    if (layout.tag === undefined) return ownTags.length > 0 ? script.tag : undefined;
    return script.settle(place.field(null, layout.tag), () =>
      script.choose(`${name} ${direction}`, place, ownTags),
    );
  }

  /** The member of the union that this call uses. */
  function memberAt(
    place: Place,
    script: Script,
    tag: number | undefined,
    direction: string,
  ): string | undefined {
    const members = Object.keys(union);
    if (tag !== undefined) return members.find((member) => union[member]?.includes(tag));
    return members.length > 0 ? script.choose(`${name} ${direction}`, place, members) : undefined;
  }

  return {
    type: name,
    size,
    tags:
      layout.tag === undefined ? [...ownTags, ...layout.fields.flatMap(([, , { tags }]) => tags ?? [])] : [],
    give(place, script) {
      const member = memberAt(place, script, tagAt(place, script, "in"), "in");
      const value: Record<string, unknown> = {};
      for (const [key, field, probe] of fieldsAt(place, script)) {
        const optional = probe.plain && !layout.defaults && !script.settled.has(field.key);
        if (overlaps(key) && key !== member) continue;
        if (key === null || READ_ONLY.has(probe)) probe.omit?.(field, script);
        else if (optional && script.sparse) script.check(`HOLDS(${field} == 0)`);
        else value[key] = probe.give(field, script);
      }
      script.refuses(place, misuse.NOT_OBJECT, misuse.UNKNOWN_KEY);
      return value;
    },
    omit(place, script) {
      for (const [key, field, probe] of fieldsAt(place, script))
        if (!overlaps(key)) probe.omit?.(field, script);
    },
    answer(place, script) {
      const tag = tagAt(place, script, "out");
      const member = memberAt(place, script, tag, "out");
      const value: Record<string, unknown> = {};
      for (const [key, field, probe] of fieldsAt(place, script)) {
        if (key === null) continue;
        if (!overlaps(key) || key === member) value[key] = probe.answer(field, script);
        else if (tag === undefined || union[key] === null) value[key] = ANYTHING;
      }
      return value;
    },
  };
}

export function tagged(tag: Quantity, probe: Probe): Probe {
  function within<Result>(place: Place, script: Script, action: () => Result): Result {
    const outer = script.tag;
    const tags = [...new Set(probe.tags)];
    // An argument's tags are all tried in each function, and a field's in one function at least.
    const key = `${place.path.length > 1 ? "" : script.functionName} ${place.path.at(-1)} ${tags}`;
    script.tag = tag.settle(place, script, () => script.choose(key, place, tags));
    const result = action();
    script.tag = outer;
    return result;
  }
  const wrapped: Probe = {
    prepare: (place, script) => probe.prepare && within(place, script, () => probe.prepare?.(place, script)),
    give: (place, script) => within(place, script, () => probe.give(place, script)),
    omit: (place, script) => within(place, script, () => probe.omit?.(place, script)),
    answer: (place, script) => within(place, script, () => probe.answer(place, script)),
  };
  return READ_ONLY.has(probe) ? readOnly(wrapped) : wrapped;
}

export function giveItems(place: Place, item: Probe, length: number, script: Script): unknown[] {
  script.refuses(place, misuse.NOT_ARRAY);
  return script.items(length, (index) => item.give(place.item(index), script));
}

export function omitItems(place: Place, item: Probe, length: number, script: Script): void {
  script.items(
    length,
    (index) => item.omit?.(place.item(index), script),
    () => undefined,
  );
}

export function answerItems(place: Place, item: Probe, length: number, script: Script): unknown[] {
  return script.items(
    length,
    (index) => item.answer(place.item(index), script),
    () => ANYTHING,
  );
}

/** How much of a fixed array an input uses. Without a count, it is all. */
function givenLength(place: Place, most: number, count: Quantity | undefined, script: Script): number {
  const length = count?.settle(place, script, () => (script.sparse ? 0 : most)) ?? most;
  count?.expect(place, script);
  if (length === most) script.refuses(place, misuse.LONG, ...(count ? [] : [misuse.SHORT]));
  return length;
}

function answeredLength(place: Place, most: number, count: Quantity | undefined, script: Script): number {
  const length =
    count?.settle(place, script, () => Math.min(most, script.vary("fill", [2, Infinity]))) ?? most;
  count?.report(place, script);
  return length;
}

export function fixedArray(item: Probe, most: number, count?: Quantity): Probe {
  return {
    tags: item.tags,
    give: (place, script) => giveItems(place, item, givenLength(place, most, count, script), script),
    omit: (place, script) => omitItems(place, item, most, script),
    answer: (place, script) => answerItems(place, item, answeredLength(place, most, count, script), script),
  };
}

export function fixedBytes(most: number, count?: Quantity): Probe {
  return {
    give(place, script) {
      script.check(`HOLDS(sizeof ${place} == ${most})`);
      script.refuses(place, misuse.NOT_BYTES);
      return givePattern(`${place}`, givenLength(place, most, count, script), false, script);
    },
    answer(place, script) {
      script.supply(`HOLDS(sizeof ${place} == ${most})`);
      return answerPattern(`${place}`, answeredLength(place, most, count, script), false, script);
    },
  };
}

export function fixedText(size: number): Probe {
  return {
    type: { array: "char", length: size },
    size,
    give(place, script) {
      script.check(`HOLDS(sizeof ${place} == ${size})`);
      script.refuses(place, misuse.NOT_TEXT, misuse.LONG);
      return givePattern(`${place}`, size - 1, true, script);
    },
    answer(place, script) {
      script.supply(`HOLDS(sizeof ${place} == ${size})`);
      return answerPattern(`${place}`, size - 1, true, script);
    },
  };
}
