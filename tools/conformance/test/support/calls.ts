// A process can hold only one driver, so each major runs these from a file of its own.
import { inspect } from "node:util";
import { describeWith } from "@cuda-node/testing";
import fc from "fast-check";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { type Case, casesOf, planOf } from "../../src/cases.ts";
import { headersOf } from "../../src/headers.ts";
import { type StandIn, standInNeeds } from "../../src/stand-in.ts";
import { buildTestLibrary } from "../../src/test-library.ts";
import { bindings, libraryNames, withSettings } from "./bindings.ts";

/** A status that every library has, and none takes as success. */
const FAILURE = 2;

/** A copy of `value` in which `change` has replaced what lies at `path`. */
function replaced(value, [key, ...rest], change) {
  if (key === undefined) return change(value);
  const copy = Array.isArray(value) ? [...value] : { ...value };
  copy[key] = replaced(value[key], rest, change);
  return copy;
}

/** What `action` throws or rejects with. Stack traces would take most of the time. */
async function outcomeOf(action) {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return await action();
  } catch (error) {
    return error;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Checks every case, so that one run lists all the functions at fault. */
async function checkAll(cases, check) {
  const faults = new Map();
  for (const played of cases) {
    try {
      await check(played);
    } catch (error) {
      const detail =
        error.message + (error.expected ? ` ${inspect([error.actual, error.expected], { depth: 8 })}` : "");
      if (!faults.has(played.fn)) faults.set(played.fn, `${played.fn.name}, case ${played.id}: ${detail}`);
    }
  }
  expect([...faults.values()]).toEqual([]);
}

function testLibrary(major, name) {
  let module: Record<string, unknown>;
  let standIn: StandIn;
  let cases: Case[];

  beforeAll(() => {
    const headers = headersOf(major, name);
    const plan = planOf(headers);
    cases = casesOf(plan);
    standIn = buildTestLibrary(headers, plan, cases);
    standIn.load();
    module = bindings(major, name);
    // Finding a driver function calls others, which must not be playing a case then.
    for (const fn of plan.functions) module.functionAddress(fn.name);
  }, 600_000);

  function call({ id, fn, promised, inputs }, status = 0) {
    standIn.takeLog();
    const settings = { STAND_IN_CASE: id, STAND_IN_STATUS: status };
    return withSettings(settings, () =>
      (promised ? module.promises : module)[fn.name](...Object.values(inputs)),
    );
  }

  async function checkCall(played) {
    const result = await call(played);
    const log = [...new Set(standIn.takeLog())].join("; ");
    const isElsewhere = played.promised || played.fn.recursive || played.fn.oneThread;
    if (log !== (isElsewhere ? "called elsewhere" : "called here"))
      throw new Error(log || "C was not called");
    expect(result).toEqual(played.result);
    for (const effect of played.script.effects) {
      await vi.waitFor(() => expect(effect()[0]).toEqual(effect()[1]), { interval: 1, timeout: 5000 });
    }
  }

  test("every function gets its arguments, and its outputs decode", async () => {
    const direct = cases.filter(({ promised }) => !promised);
    const exported = Object.keys(module).filter(
      (key) => /^[a-z]/.test(key) && typeof module[key] === "function",
    );
    expect(new Set([...direct.map(({ fn }) => fn.name), "functionAddress"])).toEqual(new Set(exported));
    await checkAll(direct, checkCall);
  });

  test("the test library notices an argument that is off by one", async () => {
    const handleOf = ({ inputs }) => Object.keys(inputs).find((key) => typeof inputs[key] === "bigint");
    const played = cases.find(handleOf);
    const inputs = replaced(played.inputs, [handleOf(played)], (handle) => handle ^ 1n);
    await expect(checkCall({ ...played, inputs })).rejects.toThrow(/ is -?\d+, not -?\d+/);
  });

  test("every promise form does the same on another thread", async () => {
    const promised = cases.filter((played) => played.promised);
    expect(new Set(promised.map(({ fn }) => fn.name))).toEqual(new Set(Object.keys(module.promises)));
    await checkAll(promised, checkCall);
  });

  test("every status throws the library's error, with the outputs that explain it", async () => {
    const failing = cases.filter(({ fn }) => fn.status !== "none" && fn.declared.returns !== "void");
    await checkAll(failing, async (played) => {
      const error = await outcomeOf(() => call(played, FAILURE));
      expect(error).toBeInstanceOf(module.CudaError);
      expect(error.constructor).toBe(module[error.name]);
      expect(error.name).not.toBe("CudaError");
      expect([error.status, error.call, error.details]).toEqual([FAILURE, played.fn.cName, played.details]);
    });
  });

  async function checkMisuse({ fn, promised, inputs, script }, { path, misuse }, seed) {
    const names = path.filter((key) => typeof key === "string");
    for (const spoil of fc.sample(misuse.spoil, { seed, numRuns: path.length === 1 ? 4 : 1 })) {
      const wrong = (good) => spoil(good) ?? (script.nullable.has(path.join()) ? Symbol("wrong") : null);
      const values = Object.values(replaced(inputs, path, wrong));
      const error = await outcomeOf(() => (promised ? module.promises : module)[fn.name](...values));
      const isMisuse = error instanceof TypeError || error instanceof RangeError;
      const named =
        isMisuse && error.message.includes(`: ${names[0]}`) && error.message.includes(names.at(-1));
      if (!named || standIn.takeLog().length > 0)
        throw new Error(`${misuse.kind} at ${path.join(".")} gave ${error}`);
    }
  }

  test("misuse throws and names the parameter before C is reached", async () => {
    const tried = new Set();
    await checkAll(cases, (played) =>
      withSettings({ STAND_IN_CASE: played.id }, async () => {
        standIn.takeLog();
        for (const wrong of played.script.misuses) {
          const site = `${played.fn.name} ${played.promised} ${wrong.path.join().replace(/,\d+/g, ",")} ${wrong.misuse.kind}`;
          if (!tried.has(site)) await checkMisuse(played, wrong, tried.add(site).size);
        }
      }),
    );
    expect(tried.size).toBeGreaterThan(cases.length / 2);
  });
}

export function testCalls(major) {
  describeWith(standInNeeds, `CUDA ${major} on the test library`, () => {
    // The driver comes first: the other libraries' promise forms ask it for the current context.
    describe.each(libraryNames(major))("%s", (name) => testLibrary(major, name));
  });
}
