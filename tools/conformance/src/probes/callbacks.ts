import { type CPointer, type CSignature, spell } from "@cuda-node/generator/src/model.ts";
import { absorb } from "./attributes.ts";
import * as misuse from "./misuse.ts";
import type { Place } from "./place.ts";
import { never } from "./quantities.ts";
import { answerAddress, giveAddress } from "./scalars.ts";
import type { Probe, Script } from "./script.ts";

type Parameter = null | { readonly value: Probe } | { readonly target: Probe };

export function nativeCallback(distance: number): Probe {
  return {
    give(place, script) {
      script.refuses(place, misuse.NOT_CALLBACK);
      return {
        address: giveAddress(place, script),
        userData: giveAddress(absorb(place, distance, script), script),
      };
    },
    answer: (place, script) => ({
      address: answerAddress(place, script),
      userData: answerAddress(place.neighbour(distance), script),
    }),
  };
}

/** Has C call the function from another thread, and returns the arguments that JavaScript must get. */
function callBack(
  place: Place,
  userData: Place,
  parameters: readonly Parameter[],
  script: Script,
): unknown[] {
  const signature = place.target().type as CSignature;
  const wanted: unknown[] = [];
  const passed = parameters.map((parameter, index) => {
    if (parameter === null) return `${userData}`;
    const { type } = signature.parameters[index];
    const held = "value" in parameter ? type : (type as CPointer).pointer;
    const variable = place.variable(`argument${script.bits(24)}`, held);
    script.supply(`${spell(held)} ${variable} = {0}`);
    wanted.push(("value" in parameter ? parameter.value : parameter.target).answer(variable, script));
    return "value" in parameter ? `${variable}` : `&${variable}`;
  });
  script.supply(
    `call_from_thread(${place}, (uintptr_t[6]){${passed.map((value) => `(uintptr_t)${value}`)}})`,
  );
  return wanted;
}

export function notification(distance: number, parameters: readonly Parameter[]): Probe {
  const native = nativeCallback(distance);
  return {
    ...native,
    give(place, script) {
      script.refuses(place, misuse.NULL_CALLBACK);
      if (script.sparse) return native.give(place, script);
      const wanted = callBack(place, absorb(place, distance, script), parameters, script);
      const calls: unknown[][] = [];
      script.effects.push(() => [calls, [wanted]]);
      return (...values: unknown[]) => void calls.push(values);
    },
  };
}

export const sizeCallback: Probe = {
  give(place, script) {
    script.refuses(place, misuse.NOT_CALLBACK);
    if (script.sparse) return giveAddress(place, script);
    script.check(`HOLDS(${place}(96) == 96ULL << 33)`);
    return (blockSize: number) => blockSize * 2 ** 33;
  },
  answer: never,
};
