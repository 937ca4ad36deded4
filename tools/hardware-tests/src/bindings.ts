// The bindings of the major under test, wrapped so that each call which succeeds is noted.
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";
import type * as Driver12 from "@cuda-node/bindings-12/driver";
import type * as Runtime12 from "@cuda-node/bindings-12/runtime";
import type * as CuFile from "@cuda-node/bindings-13/cufile";
import type * as Driver from "@cuda-node/bindings-13/driver";
import type * as Nvml from "@cuda-node/bindings-13/nvml";
import type * as Nvrtc from "@cuda-node/bindings-13/nvrtc";
import type * as Runtime from "@cuda-node/bindings-13/runtime";
import type * as Utils from "@cuda-node/bindings-13/utils";
import { afterAll, expect, type TestContext, test } from "vitest";
import { type Declared, declaredFunctions, type Library, plainName } from "./models.ts";

export const major = Number(process.env.CUDA_NODE_MAJOR ?? 13);

const require = createRequire(import.meta.url);
export const succeeded: Declared[] = [];

export function noted<Module>(library: Library): Module {
  const declared = declaredFunctions(major, library);
  const entries = Object.entries(require(`@cuda-node/bindings-${major}/${library}`)).map(([name, value]) => {
    const found = declared.get(plainName(name));
    if (!found || typeof value !== "function") return [name, value];
    const call = (...args: unknown[]): unknown => {
      const result = value(...args);
      succeeded.push(found);
      return result;
    };
    return [name, Object.assign(call, { toString: () => String(value) })];
  });
  return Object.fromEntries(entries);
}

// Both majors have CUDA 13's types here. Where a signature differs, tests use the twins below.
export const driver = noted<typeof Driver>("driver");
export const runtime = noted<typeof Runtime>("runtime");
export const nvml = noted<typeof Nvml>("nvml");
export const cufile = noted<typeof CuFile>("cufile");
export const nvrtc: typeof Nvrtc = require(`@cuda-node/bindings-${major}/nvrtc`);
export const utils: typeof Utils = require(`@cuda-node/bindings-${major}/utils`);
export const driver12 = driver as unknown as typeof Driver12;
export const runtime12 = runtime as unknown as typeof Runtime12;

/** A test that also fails unless a function of the header group `group` succeeds in it. */
export function covers(group: string, title: string, body: (context: TestContext) => unknown): void {
  test(`${group}: ${title}`, async (context) => {
    const before = succeeded.length;
    await body(context);
    expect(succeeded.slice(before).map((call) => call.group)).toContain(group);
  });
}

/** The `code` of what `call` throws, or "success". */
export function outcomeOf(call: () => unknown): string {
  try {
    call();
    return "success";
  } catch (error) {
    if (error instanceof driver.CudaError) return error.code;
    throw error;
  }
}

afterAll(() => {
  const log = process.env.CUDA_NODE_TEST_CALL_LOG;
  if (log) appendFileSync(log, [...new Set(succeeded)].map(({ cName }) => `${major} ${cName}\n`).join(""));
});
