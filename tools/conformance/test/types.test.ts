// The test library shows that each case's call gives its result. This shows that the types say the same.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { casesOf, planOf } from "../src/cases.ts";
import { headersOf } from "../src/headers.ts";
import { ANYTHING } from "../src/probes/script.ts";
import { standInNeeds } from "../src/stand-in.ts";
import { libraryNames, MAJORS } from "./support/bindings.ts";

const FOLDER = fileURLToPath(new URL("../build", import.meta.url));
const TSC = createRequire(import.meta.url).resolve("typescript/bin/tsc");

const PRELUDE = `
import type { Handle } from "@cuda-node/native";
declare const big: Handle<never>, bytes: Uint8Array, anything: never, callback: () => number;
declare function gives<Result>(result: Result): (value: Result) => void;`;

/** An expression of a value's type. Every bigint is one that fits all brands. */
function literal(value, tags = false) {
  if (value === ANYTHING) return "anything";
  if (typeof value === "bigint") return "big";
  if (typeof value === "function") return "callback";
  if (typeof value === "string") return '""';
  if (typeof value === "number") return tags ? String(value) : "1";
  if (value instanceof Uint8Array) return "bytes";
  if (ArrayBuffer.isView(value)) return `new ${value.constructor.name}()`;
  if (Array.isArray(value))
    return `[${value.slice(0, value.length > 32 ? 1 : 32).map((item) => literal(item, tags))}]`;
  if (typeof value !== "object" || value === null) return String(value);
  return `{${Object.entries(value).map(([key, item]) => `${key}: ${literal(item)}`)}}`;
}

function statement(module, { fn, promised, inputs, result }) {
  const generic = fn.arguments.some((argument) => argument.generic);
  const values = Object.values(inputs).map((value) => literal(value, generic));
  return `gives(${promised ? `await ${module}.promises` : module}.${fn.name}(${values}))(${literal(result)});`;
}

function typeErrors(name, lines) {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, name), [PRELUDE, ...new Set(lines)].join("\n"));
  const flags = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--lib",
    "es2023",
  ];
  return new Promise((resolve) => {
    execFile(process.execPath, [TSC, ...flags, name], { cwd: FOLDER }, (_error, stdout) => resolve(stdout));
  });
}

describeWith(standInNeeds, "the declared types", () => {
  test.each(MAJORS)(
    "of CUDA %i accept every case's arguments and describe its result",
    async (major) => {
      const lines = libraryNames(major).flatMap((name) => [
        `import * as ${name} from "@cuda-node/bindings-${major}/${name}";`,
        ...casesOf(planOf(headersOf(major, name))).map((played) => statement(name, played)),
      ]);
      // These would be errors of their own if the check let everything through.
      for (const wrong of [
        "gives(driver.deviceGetCount())(big);",
        "gives(driver.memAlloc(1))(1);",
        "gives(driver.memGetInfo())({ free: 1 });",
      ]) {
        lines.push(`// @ts-expect-error\n${wrong}`);
      }
      expect(await typeErrors(`cases-${major}.ts`, lines)).toBe("");
    },
    600_000,
  );
});
