import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { addon, DriverError, FunctionNotFoundError } from "@cuda-node/native/internal";
import * as $ from "@cuda-node/native/internal/marshal";
import fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "cuda-node-marshal-"));
const path = join(folder, "sample.so");
execFileSync("cc", ["-shared", "-fPIC", "-o", path, fileURLToPath(new URL("sample.c", import.meta.url))]);
afterAll(() => rmSync(folder, { recursive: true }));

const value = $.record("Value", 8, 8, {
  fields: [
    ["whole", 0, $.i32],
    ["real", 0, $.f64],
  ],
  union: { whole: [0], real: [1] },
});
const shape = $.record("Shape", 40, 8, {
  fields: [
    [null, 0, $.constant($.u32, 77)],
    ["kind", 4, $.u32],
    ["label", 32, $.fixedText(8)],
    ["items", 16, $.list($.i32, $.sibling(8, $.size))],
    ["value", 8, $.tagged($.sibling(-4, $.u32), value)],
  ],
});

const resource = $.record("Resource", 40, 8, {
  fields: [
    [null, 0, $.constant($.u32, 77)],
    ["type", 4, $.u32],
    ["count", 8, $.u32],
    ["_oversize", 8, $.fixedBytes(8)],
  ],
  union: { count: [1], _oversize: null },
  tag: 4,
});

/** `crossings` are in C's order; those whose places are in `late` are encoded last. */
function plan(c, crossings, { late = [], ...more } = {}) {
  const all = crossings.map((crossing, slot) => [slot, ...crossing]);
  const ordered = [...all.filter(([slot]) => !late.includes(slot)), ...late.map((slot) => all[slot])];
  return { c, shape: `i(${crossings.map(() => "i")})`, arguments: () => ordered, ...more };
}

const size = [$.output($.size), null, "size"];
const reversal = (toSize) => [
  $.hostMemory($.sibling(toSize, $.size), toSize === 16),
  toSize === 16 ? "to" : "from",
];
const count = $.output($.u32);
const listener = (life) => [
  $.notification(8, [null, { value: $.string }, { value: $.i32 }], () => life),
  "callback",
];

const library = new $.Library({
  name: "sample",
  load: () => ({ handle: addon().open(path, {}), path }),
  release: "1.2",
  Error: DriverError,
  statuses: { FINE: 0, WRONG: 1, SHORT: 2 },
  statusPrefix: "SAMPLE_",
  tooSmall: 2,
  plans: () => ({
    echo: plan("echo", [
      [$.pointer(shape), "shape"],
      [$.output(shape), null, "out"],
    ]),
    echoResource: plan("echo", [
      [$.pointer(resource), "resource"],
      [$.output(resource), null, "out"],
    ]),
    misalignment: plan("misalignment", [
      [$.string, "text"],
      [$.pointer($.record("Map", 128, 128, { fields: [] })), "map"],
      size,
    ]),
    reverse: plan("reverse", [reversal(16), reversal(8), [$.size, "size"]], { late: [0, 1], borrows: true }),
    reverseLater: plan("reverse", [reversal(16), reversal(8), [$.size, "size"]], { late: [0, 1] }),
    growing: plan(
      "growing",
      [
        [$.listRoom($.u32, $.sibling(8, count)), null, "items"],
        [$.negotiated(count, 0), null],
      ],
      { late: [0] },
    ),
    junk: plan("junk", [
      [$.output($.string), null, "text"],
      [$.i32, "status"],
    ]),
    twice: plan("twice", [listener($.UNTIL_RELEASED), [$.address, null], [$.i32, "status"]]),
    once: plan("twice", [listener($.ONCE), [$.address, null], [$.i32, "status"]]),
    ask: plan("ask", [[$.sizeCallback, "callback"], size]),
    launch: plan("launch", [
      [$.kernelArguments(true), "args"],
      [$.address, null],
      [$.output($.u64), null, "first"],
      size,
    ]),
    join: plan("join", [
      [$.list($.string, $.sibling(8, $.i32)), "texts"],
      [$.i32, null],
      [$.textRoom({ get: () => 200_000 }), null, "out"],
    ]),
    absent: plan("absent", []),
  }),
});

const call = (name, ...inputs) => library.routine(name).run(inputs);
const start = (name, ...inputs) => library.routine(name).start(inputs);

describe.each([
  ["a blocking call", async (...given) => call(...given)],
  ["a background call", start],
])("%s", (_title, make) => {
  test("returns the struct that it was given", async () => {
    const int = fc.integer();
    const tagged = fc.oneof(
      fc.record({ kind: fc.constant(0), value: fc.record({ whole: int }) }),
      fc.record({ kind: fc.constant(1), value: fc.record({ real: fc.double({ noNaN: true }) }) }),
    );
    const rest = fc.record({ items: fc.array(int), label: fc.string({ maxLength: 7 }) });
    const roundTrip = fc.asyncProperty(tagged, rest, async (union, others) => {
      const given = { ...union, ...others };
      // In the background, C's copy of the pointer would lead to that thread's memory.
      if (make === start) given.items = [];
      expect(await make("echo", given)).toEqual(given);
    });
    await fc.assert(roundTrip, { seed: 1, numRuns: 50 });
  });

  test("gives zero for omitted fields, whatever the last call left", async () => {
    await make("echo", { kind: 1, value: { real: 1.5 }, label: "abc" });
    expect(await make("echo", {})).toEqual({ kind: 0, value: { whole: 0 }, items: [], label: "" });
  });

  test("reads and writes typed arrays at their own offsets", async () => {
    const memory = Uint8Array.of(1, 2, 3, 4, 0, 0, 0, 0, 9);
    await make("reverse", 3, memory.subarray(5), new DataView(memory.buffer, 1));
    expect([...memory]).toEqual([1, 2, 3, 4, 0, 4, 3, 2, 9]);
  });

  test("passes every text of a list whole", async () => {
    const lists = ["grapheme-ascii", "grapheme"].map((unit) => fc.array(fc.string({ unit, maxLength: 40 })));
    const joins = fc.asyncProperty(fc.oneof(...lists), async (texts) => {
      expect(await make("join", texts)).toBe(texts.map((text) => `${text}|`).join(""));
    });
    const examples = [[["", "", ""]], [["a", "é", "b"]], [["a", "b".repeat(100_000), "c"]]];
    await fc.assert(joins, { seed: 1, numRuns: 50, examples });
  });

  test("reports a failure without decoding its junk", async () => {
    await expect(make("junk", 1)).rejects.toMatchObject({
      name: "DriverError",
      code: "SAMPLE_WRONG",
      status: 1,
      call: "junk",
    });
    await expect(make("junk", 4242)).rejects.toMatchObject({ code: "ERR_UNKNOWN_STATUS", status: 4242 });
  });

  test("passes kernel arguments packed, listed or not at all", async () => {
    expect(await make("launch", Uint32Array.of(0, 5, 1, 7).subarray(1))).toEqual({
      first: 2n ** 32n + 5n,
      size: 12,
    });
    expect(await make("launch", [2n ** 63n, Float32Array.of(1)])).toEqual({ first: 2n ** 63n, size: 0 });
    expect(await make("launch", null)).toEqual({ first: 0n, size: 0 });
  });
});

test.each([
  [{ kinds: 1 }, TypeError, 'echo: shape has an unknown field "kinds"'],
  [null, TypeError, "echo: shape needs an object (Shape), got null"],
  [new Map(), TypeError, "echo: shape needs an object"],
  [{ kind: -1 }, RangeError, "shape.kind needs an integer from 0 to 4294967295, got -1"],
  [{ items: [1, 2.5] }, RangeError, "shape.items[1] needs an integer"],
  [{ items: "12" }, TypeError, "shape.items needs an array"],
  [{ label: "éééé" }, RangeError, "shape.label needs at most 7 bytes, got 8"],
  [{ label: "a\0b" }, RangeError, "shape.label holds a zero character"],
  [{ kind: 1, value: { whole: 1 } }, TypeError, 'shape.value needs the member "real"'],
  [{ kind: 9, value: { whole: 1, real: 1.1 } }, TypeError, "shape.value needs only one of whole and real"],
  [{ items: new Array(2 ** 31) }, RangeError, "shape.items is too large"],
])("bad input %# is refused by name", (given, type, message) => {
  expect(() => call("echo", given)).toThrow(type);
  expect(() => call("echo", given)).toThrow(message);
});

test("a union's selected member overrides its raw bytes, and the rest of them stay", () => {
  const given = { type: 1, count: 9, _oversize: Uint8Array.of(1, 1, 1, 1, 5, 6, 7, 8) };
  expect(call("echoResource", given)).toEqual({ ...given, _oversize: Uint8Array.of(9, 0, 0, 0, 5, 6, 7, 8) });
});

test("a bad text in a list is refused by its place", () => {
  expect(() => call("join", ["a", "b", "c\0"])).toThrow("join: texts[2] holds a zero character");
  expect(() => call("join", ["a", 1, "c"])).toThrow("join: texts[1] needs a string, got 1");
});

test("refused calls leave no scratch memory behind", () => {
  const large = { items: Object.assign(new Array(500_000), ["no"]) };
  for (let i = 0; i < 20; i++) expect(() => call("echo", large)).toThrow("shape.items[0]");
});

test("a getter may make calls of its own", () => {
  const inner = () => call("echo", { kind: 1, value: { real: 6 }, items: [7, 8, 9], label: "inner" });
  const given = {
    label: "outer",
    items: [1, 2],
    get value() {
      return { whole: inner().value.real };
    },
  };
  expect(call("echo", given)).toEqual({ kind: 0, value: { whole: 6 }, items: [1, 2], label: "outer" });
});

test("a struct is aligned wherever the scratch memory has got to", () => {
  for (let length = 0; length < 160; length += 16)
    expect(call("misalignment", "x".repeat(length), {})).toBe(0);
});

test("host memory that is too short, or that C would keep, is refused", () => {
  const four = new Uint8Array(4);
  expect(() => call("reverse", 2 ** 32 + 4, four, four)).toThrow(
    "reverse: to needs at least 4294967300 bytes, got 4",
  );
  expect(() => call("reverseLater", 4, four, four)).toThrow("to needs an address");
});

test("a background call copies its input at once, and notices an output that was detached", async () => {
  const [to, from] = [new Uint8Array(2), Uint8Array.of(1, 2)];
  const copied = start("reverse", 2, to, from);
  from.fill(0);
  await copied;
  expect([...to]).toEqual([2, 1]);
  const lost = start("reverse", 2, to, from);
  structuredClone(to.buffer, { transfer: [to.buffer] });
  await expect(lost).rejects.toThrow("detached");
});

test("a list that grows between the question and the answer is read whole", () => {
  expect(call("growing")).toEqual([0, 10, 20, 30, 40]);
});

test("a callback runs later, with copies of its arguments, for as long as its life says", async () => {
  const [failed, once, kept] = [vi.fn(), vi.fn(), vi.fn()];
  expect(() => call("twice", failed, 1)).toThrow(DriverError);
  call("once", once, 0);
  call("twice", kept, 0);
  expect(kept).not.toHaveBeenCalled();
  while (kept.mock.calls.length < 2) await sleep(1);
  expect(kept.mock.calls).toEqual([
    ["first", -1],
    ["later", 2],
  ]);
  expect(once.mock.calls).toEqual([["first", -1]]);
  expect(failed).not.toHaveBeenCalled();
});

test.each([null, undefined, 0n, 5])("%s is not a callback", (callback) => {
  expect(() => call("twice", callback, 0)).toThrow("twice: callback needs a function");
});

test("a callback that C waits for may nest, and its exception reaches the caller", () => {
  expect(call("ask", (outer) => outer * call("ask", (inner) => inner * 100))).toBe(7 * 700);
  expect(() => call("ask", () => -1)).toThrow("The result of ask: callback needs an integer");
});

test("a missing function names the file and the release that has it", () => {
  expect(() => call("absent")).toThrow(FunctionNotFoundError);
  expect(() => call("absent")).toThrow(`absent is not in ${path}. Release 1.2 has it`);
});
