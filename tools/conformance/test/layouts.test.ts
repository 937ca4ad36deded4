import { isArray, isRecord, resolve } from "@cuda-node/generator/src/model.ts";
import { readModel } from "@cuda-node/generator/src/store.ts";
import { describeWith, program } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import {
  constantMacros,
  declaredEnums,
  declaredFields,
  layoutConditions,
  ownText,
  refuted,
  valueCondition,
} from "../src/assertions.ts";
import { allPrototypes } from "../src/declarations.ts";
import { GCC, headersOf, MINGW } from "../src/headers.ts";
import { standInNeeds } from "../src/stand-in.ts";
import { bindings, EVERY_LIBRARY, ON_WINDOWS } from "./support/bindings.ts";

/** This struct ends in reserved `long`s. It is only ever an output, and so gets more room than it needs. */
const SMALLER_ON_WINDOWS = {
  "runtime 13": [
    "sizeof(struct cudaPointerAttributes) == 88",
    "offsetof(struct cudaPointerAttributes, reserved) == 32",
  ],
  // Windows packs these. The first is not offered, and the second loses only the padding at its end.
  "cupti 13": [
    "sizeof(CUpti_ActivityFieldLayoutEntry) == 40",
    "offsetof(CUpti_ActivityFieldLayoutEntry, offset) == 16",
    "offsetof(CUpti_ActivityFieldLayoutEntry, size) == 24",
    "offsetof(CUpti_ActivityFieldLayoutEntry, alignment) == 32",
    "sizeof(CUpti_ActivityApiCbidOptions) == 32",
  ],
};

/** The C name of each member of each enum in the headers, with the value that the bindings give it. */
function enumValues(headers, module) {
  return declaredEnums(ownText(headers)).flatMap(({ names, members }) => {
    if (names.length === 0) return members.map((member) => [member, module[member]]);
    const exported = names.map((name) => module[name]).find(Boolean) ?? module[typedefOf(headers, names[0])];
    const keys = Object.keys(exported ?? {}).sort((a, b) => b.length - a.length);
    expect(keys, names[0]).toHaveLength(members.length);
    const prefixes = keys.flatMap((key) =>
      members[0].endsWith(key) ? members[0].slice(0, -key.length) : [],
    );
    const keyOf = (member, prefix) => (member.startsWith(prefix) ? member.slice(prefix.length) : member);
    const prefix = [...prefixes, ...members.map((member) => member.slice(0, -keys[0].length))].find(
      (candidate) => members.every((member) => keyOf(member, candidate) in exported),
    );
    return members.map((member) => [member, exported[keyOf(member, prefix ?? "")]]);
  });
}

const typedefOf = (headers, tag) =>
  new RegExp(`typedef\\s+enum\\s+${tag}\\s+(\\w+)`).exec(ownText(headers))?.[1];

function fieldNames(model, type) {
  const real = resolve(model, type);
  if (isArray(real)) return fieldNames(model, real.array);
  return isRecord(real) ? real.fields.flatMap((field) => [field.name, ...fieldNames(model, field.type)]) : [];
}

function valueConditions(headers, module) {
  const functions = new Set(allPrototypes(headers).map(({ symbol }) => symbol));
  const constants = constantMacros(headers, functions).map((name) => [name, module[name]]);
  return [...enumValues(headers, module), ...constants].map(([name, value]) => valueCondition(name, value));
}

describeWith(standInNeeds, "against the real headers", () => {
  test("the compiler refutes what is false", () => {
    const wrong = [
      "sizeof(CUuuid) == 15",
      "offsetof(CUDA_MEMCPY2D, srcY) == 4",
      valueCondition("CUDA_ERROR_NOT_READY", 601),
      valueCondition("CU_DEVICE_CPU", 2 ** 32 - 1),
      valueCondition("CU_DEVICE_CPU", 2n ** 64n - 1n),
      valueCondition("CU_STREAM_LEGACY", 2n),
      valueCondition("CU_STREAM_LEGACY", undefined),
    ];
    expect(refuted(headersOf(13, "driver"), ["sizeof(CUuuid) == 16", ...wrong])).toEqual(wrong);
  });

  describe.each(EVERY_LIBRARY)("%s %i", (name, major) => {
    let conditions: string[] | undefined;
    function refutedBy(compiler) {
      const headers = headersOf(major, name);
      conditions ??= [
        ...layoutConditions(readModel(major, name)),
        ...valueConditions(headers, bindings(major, name)),
      ];
      expect(conditions.length).toBeGreaterThan(5);
      return refuted(headers, conditions, compiler);
    }

    test("every struct and field that the headers declare is in the model", () => {
      const model = readModel(major, name);
      const missing = [...declaredFields(ownText(headersOf(major, name)))].flatMap(([record, fields]) => {
        const known = fieldNames(model, record);
        return fields.filter((field) => !known.includes(field)).map((field) => `${record}.${field}`);
      });
      expect(missing).toEqual([]);
    }, 600_000);

    test("every layout, enum value and constant holds on Linux", () => {
      expect(refutedBy(GCC)).toEqual([]);
    });

    if (!ON_WINDOWS.includes(name)) return;
    describeWith(program(MINGW), "through a cross compiler", () => {
      test("they hold on Windows too", () => {
        // CUPTI's packed structs need less alignment there, and more does no harm.
        const matters = (condition) => !condition.startsWith("_Alignof(CUpti_");
        expect(refutedBy(MINGW).filter(matters)).toEqual(SMALLER_ON_WINDOWS[`${name} ${major}`] ?? []);
      });
    });
  });
});
