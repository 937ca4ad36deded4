// Numbers that tie one argument or field to another.
import type { Place } from "./place.ts";
import type { Probe, Script } from "./script.ts";

export interface Quantity {
  /** Its value in this call, which is `preferred` unless something else has settled it. */
  settle(from: Place, script: Script, preferred?: () => number): number;
  /** Has C check that value, or set it. */
  expect(from: Place, script: Script): void;
  report(from: Place, script: Script): void;
}

export function sibling(distance: number): Quantity {
  const placeOf = (from: Place): Place => from.neighbour(distance).target();
  function settle(from: Place, script: Script, preferred = () => 3 + (script.seed() % 3)): number {
    return script.settle(placeOf(from), preferred);
  }
  return {
    settle,
    expect(from, script) {
      const place = placeOf(from);
      if (!script.negotiated.has(place.key)) script.check(`HOLDS(${place} == ${settle(from, script)})`);
    },
    report: (from, script) => script.supply(`WRITABLE(${placeOf(from)}) = ${settle(from, script)}`),
  };
}

export function formula(terms: readonly Quantity[], compute: (...values: number[]) => number): Quantity {
  return {
    settle: (from, script) => compute(...terms.map((term) => term.settle(from, script))),
    expect() {},
    report() {},
  };
}

/** The end of the furthest row of a pitched copy, found by walking them all. */
export function reach(
  [x, y, z]: number[],
  [width, height, depth]: number[],
  pitch: number,
  rows: number,
): number {
  let end = 0;
  for (let layer = z; layer < z + depth; layer++) {
    for (let row = y; row < y + height; row++) end = Math.max(end, (layer * rows + row) * pitch + x + width);
  }
  return end;
}

/** For a probe that goes one way only. */
export function never(place: Place): never {
  throw new Error(`The plan moves ${place} in a direction that its codec does not have.`);
}

export function constant(_number: Probe, value: number): Probe {
  return {
    prepare: (place, script) => script.settle(place.target(), () => value),
    give: never,
    omit: (place, script) => script.check(`HOLDS(${place.target()} == ${value})`),
    answer: never,
  };
}

/** C has few items, or one more than it is first offered, in which case it asks for more room. */
export function negotiated(_number: Probe, first: number): Probe {
  return {
    prepare(place, script) {
      script.settle(place.target(), () => script.vary("demand", [3, first + 1]));
      script.negotiated.add(place.target().key);
    },
    give: never,
    omit(place, script) {
      const count = place.target();
      const wanted = script.settled.get(count.key);
      script.code.negotiation.push(
        `if (${count} < ${wanted}) { ${count} = ${wanted}; return ${script.tooSmall}; }`,
      );
      script.supply(`${count} = ${wanted}`);
    },
    answer: never,
  };
}
