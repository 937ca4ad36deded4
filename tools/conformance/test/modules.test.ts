import { readFileSync } from "node:fs";
import { describeWith, runNode } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { refuted } from "../src/assertions.ts";
import { planOf } from "../src/cases.ts";
import { headersOf } from "../src/headers.ts";
import { standInNeeds } from "../src/stand-in.ts";
import { bindings, MAJORS, moduleNames } from "./support/bindings.ts";

/** Node's resolver runs these hooks, which print the address of every module. */
const HOOKS = `
  import { writeSync } from "node:fs";
  export function load(url, context, next) { writeSync(1, url + "\\n"); return next(url, context); }`;

describe.each(MAJORS)("CUDA %i", (major) => {
  test.each([
    ["driver", "DriverError"],
    ["cusolver", "CusolverError"],
  ])(
    "importing %s loads no other library's bindings, no addon and no library of NVIDIA's",
    async (imported, error) => {
      const { stdout, stderr } = await runNode(`
      import { register } from "node:module";
      register("data:text/javascript," + encodeURIComponent(${JSON.stringify(HOOKS)}));
      await import("@cuda-node/bindings-${major}/${imported}");
      console.error(process.report.getReport().sharedObjects.filter((path) => /cuda|nvidia/.test(path)).join());`);
      expect(stderr.trim()).toBe("");
      const files = stdout.split("\n").filter((url) => url.includes("/bindings-"));
      const text = files.map((url) => readFileSync(new URL(url), "utf8")).join("");
      const errors = moduleNames(major).flatMap((name) =>
        Object.keys(bindings(major, name)).filter(
          (key) => /^(?!Cuda|Function)[A-Z]\w*Error$/.test(key) && text.includes(`Error: ${key},`),
        ),
      );
      expect(new Set(errors)).toEqual(new Set([error]));
    },
  );
});

test.each(MAJORS.flatMap((major) => moduleNames(major).map((name) => [name, major])))(
  "no export of %s %i keeps its prefix or shadows the language's own",
  (name, major) => {
    const module = bindings(major, name);
    const prefixed =
      /^(cu|cuda|cuFile|cudla|nccl|nvml|nvrtc|nvvm|nvJitLink|nvFatbin|cublas|cufft|curand|cusolver|cusparse)[A-Z]/;
    expect(
      Object.keys(module).filter((key) => typeof module[key] === "function" && prefixed.test(key)),
    ).toEqual([]);
    expect(Object.keys(module).filter((key) => /^[A-Z]/.test(key) && key in globalThis)).toEqual([]);
  },
);

test.each(MAJORS)("each maths library of CUDA %i has the version that its own macro gives", (major) => {
  for (const name of ["cublas", "cufft", "curand", "cusolver", "cusparse"]) {
    const module = bindings(major, name);
    expect(module.HEADER_VERSION, name).toBe(module[`${name.toUpperCase()}_VERSION`]);
  }
});

describeWith(standInNeeds, "against the real headers", () => {
  test.each(MAJORS)("each struct of NVML %i gets the version that its macro gives", (major) => {
    const headers = headersOf(major, "nvml");
    const versions = [...planOf(headers).types.records].flatMap(([name, { codec }]) => {
      const [, version] = /^[^[]*\[\[null, 0, \$\.constant\(\$\.u32, (\d{8})\)/.exec(codec) ?? [];
      return version ? `${name.replace(/_t$/, "")} == ${version}` : [];
    });
    expect(versions.length).toBeGreaterThan(40);
    expect(refuted(headers, versions)).toEqual([]);
  });
});
