// biome-ignore-all lint: these functions are wrong on purpose.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { pointer, struct } from "@cuda-node/core";
import { expect, test } from "vitest";
import { deviceFunction, kernel, ndarray } from "../src/index.ts";
import { gpu, refusalOf } from "./support.ts";

const FILE = relative(process.cwd(), import.meta.filename);
const LINES = readFileSync(import.meta.filename, "utf8").split("\n");
const radius = 3;
const Pair = struct({ key: "i32", value: "f32" });
const SIGNATURE = [pointer("f32"), "i32", pointer(Pair), ndarray("f32", 2, { const: true })];

const plain = (v) => v * radius;
const factorial = (v) => (v < 2 ? 1 : v * factorial(v - 1));
const bound = plain.bind(null);
const buffer = gpu.zeros("f32", 4);
const table = [1, 2];
const listed = { uses: () => ({ plain, factorial, bound, buffer, table }) };

// The function, the code that the error shows, and its advice.
// biome-ignore format: a row's code must be on the line of its function.
const REFUSALS = [
  [(_, x) => void (x[0] = radius), "radius", "List it in { uses: () => ({ radius }) }"],
  [(_, x) => void (x[0] = pointer.length), "pointer", "List it in { uses: () => ({ pointer }) }"],
  [(_, x) => void (x[1] = bound(1)), "bound(1)", "Write it as a plain function"],
  [(_, x) => void (x[0] = buffer[0]), "buffer[0]", "Pass a buffer or an array as an argument"],
  [(_, x) => void (x[0] = buffer.length), "buffer.length", "Pass a buffer or an array as an argument"],
  [(_, x) => void (table[0] = x[0]), "table[0] = x[0]", "Pass a buffer to the kernel"],
  [(_, x) => void (x[0] = Math.random()), "Math.random()", "np.random"],
  [(_, x) => console.log(x[0]), "console", "t.print"],
  [(_, x, n) => void (x[0] = new Float32Array(n)[0]), "new Float32Array(n)", "t.local(type, length)"],
  [(_, x) => void (x[0] = Array.of(1)[0]), "Array", "t.local(type, length)"],
  [(_, x) => void (x[0] = "text"), `x[0] = "text"`, "needs a number"],
  [(_, x, n) => void (x[0] = `${n}`.length), "`${n}`.length", "Use numbers"],
  [(_, x) => void (x[0] = typeof x), "typeof x", "fixed when it is translated"],
  [(_, x) => { for (const key in x) x[key] = 0; }, "for (const key in x)", "Write for...of"],
  [(_, x) => { if (x[0]) throw x; }, "throw x", "write a flag"],
  [(_, x) => { try { x[0] = 1; } finally { x[1] = 1; } }, "try {", "write a flag"],
  [async (_, x) => x, "async (_, x) => x", "t.syncThreads()"],
  [(_, x) => x.forEach(() => 0), "x.forEach", "it has [index], length and subarray"],
  [(_, x, n) => [n, 1].map((v) => x[v]), "[n, 1].map", "Write a loop"],
  [(_, x, n) => void (x[0] = n + 1n), "n + 1n", "Number(x)"],
  [(_, x, n) => [x, n > 0 ? 1 : 1n], "[x, n > 0 ? 1 : 1n]", "Convert one"],
  [(_, x, n) => void (x[0] = Number((BigInt(n) << 200n) / 3n)), "(BigInt(n) << 200n) / 3n", "BigInt.asUintN(64, x)"],
  [(_, x, n) => { x[0] = (function f(v) { return v && f(v - 1); })(n); }, "f(v - 1)", "Write a loop"],
  [function (_, x) { x[0] = arguments[2]; }, "arguments", "a rest parameter"],
  [(_, x, n) => { let v; if (n) v = 1; x[0] = v; }, "v", "Give it one where it is declared"],
  [(_, x, n) => { let last; for (const v of x) { x[n] = last ?? 0; last = v; } }, "last", "Give it one where it is declared"],
  [(_, x, n) => { const p = [1, 2]; p[n] = x[0]; }, "p[n] = x[0]", "t.local(type, length)"],
  [(_, x) => { const p = { a: 1 }; p.b = x[0]; }, "p.b = x[0]", "where the object is made"],
  [(_, x, n) => { const p = [1]; let q = [2]; if (n) q = p; p[0] = 3; x[0] = q[0]; }, "q = p", "{ ...p } or [...p]"],
  [(_, x, n, pairs) => { const p = pairs[n]; p.value = x[0]; }, "p.value = x[0]", "x[i] = p"],
  [(_, x, n, pairs) => void (pairs[n] = { key: x[0] }), "pairs[n] =", "the fields key, value"],
  [(_, x, n, __, a) => void (x[0] = a[n]), "a[n]", "a.get(i, j)"],
  [(_, x, n, __, a) => void (x[0] = a.get(n)), "a.get(n)", "2 axes"],
  [(_, x, n, __, a) => a.set(n, n, x[0]), "a.set(n, n, x[0])", "Leave out { const: true }"],
  [(t, _, n) => t.shared("f32", n), `t.shared("f32", n)`, "`sharedMemory`"],
  [(t) => [t.shared("f32", 8000), t.shared("u8", 20001)], `t.shared("u8", 20001)`, "`sharedMemory`"],
  [(t) => [t.shared("f32"), t.shared("u8")], `t.shared("u8")`, "subarray(start, end)"],
  [(t) => t.local("float", 4), `t.local("float", 4)`, "f32"],
  [(t, x, n) => { let last = x; for (let i = 0; i < n; i++) last = t.local("f32", 4); return last; }, "last = t.local(", "Make it before the loop"],
  [(t) => t.atomicAdd(t.local("i32", 1), 0, 1), "t.atomicAdd(", "Assign to it"],
  [(t, x) => t.atomicOr(x, 0, 1), "t.atomicOr(x, 0, 1)", "memory of integers"],
  [(t, x, n) => t.shuffle(x[0], 0, n), "t.shuffle(x[0], 0, n)", "constant power of two"],
  [(t) => t.synchronize(), "t.synchronize()", "has no `synchronize`"],
  [(x) => void (x[0] = 1), "x[0] = 1", "a kernel's first parameter"],
  [(t, x, n) => t.reduce(x[0], (a, b) => a + b * n), "n", "Pass it as an argument"],
  [(_, x, n) => { const by = (k) => (v) => v * k; let f = by(2); if (n) f = by(3); x[0] = f(1); }, "f = by(3)", "can vary only"],
  [(t, x, n) => t.reduce(n > t.index.x ? x[0] : 1n), "t.reduce(n >", "Convert one"],
  [(_, x, n) => { const f = (v) => { if (v) return 1; }; x[0] = f(n); }, "(v) => {", "Return one on every path"],
  [(t, _, n) => { let text = `${n}`; text = `${n++}`; t.print(text); }, "text", "straight to t.print"],
  [(_, x, n, __, a, more) => [x, n, a, more], "(_, x, n, __, a, more)", "Give each a type"],
];

test.for(REFUSALS.map((row, at) => [row[1], at]))(
  "%s is refused, with its place and what to write",
  ([, at]) => {
    const [fn, code, advice] = REFUSALS[at];
    const { message, diagnostics } = refusalOf(kernel(SIGNATURE, fn, listed));
    const line = LINES.indexOf("const REFUSALS = [") + 2 + at;
    const [problem, place, shown] = message.split("\n");
    expect(problem).toContain(advice);
    expect(place).toContain(code);
    expect(place.endsWith(` at ${FILE}:${line}`), place).toBe(true);
    expect(shown).toContain(`${line} | ${LINES[line - 1].trim().slice(0, 60)}`);
    expect(diagnostics).toMatchObject([{ severity: "error", file: FILE, line }]);
  },
);

test("a helper's refusal shows the calls that led to it", () => {
  const lineOf = (start) => `${FILE}:${LINES.findIndex((line) => line.trim().startsWith(start)) + 1}`;
  const middle = deviceFunction((v) => plain(v + 1), listed);
  const outer = (_, x) => middle(x[2]);
  const { message } = refusalOf(kernel(SIGNATURE, outer, { uses: () => ({ middle }) }));
  expect(message.split("\n")).toEqual([
    expect.stringContaining("Make the helper with deviceFunction(fn, { uses: () => ({ radius }) })"),
    `  in radius at ${lineOf("const plain")}`,
    expect.stringContaining("| const plain = (v) => v * radius;"),
    `  from plain(v + 1) at ${lineOf("const middle")}`,
    `  from middle(x[2]) at ${lineOf("const outer")}`,
  ]);
});

test.for([
  [(_, x) => factorial(x[0]), listed, "cannot recurse. Write a loop"],
  [() => {}, { uses: () => table }, "`uses` needs to list names"],
  [Math.sin, undefined, "Write it as a plain function"],
  [class {}, undefined, "Write it as a plain function"],
])("%s is refused", ([fn, options, advice]) => {
  expect(refusalOf(kernel(SIGNATURE, fn, options)).message).toContain(advice);
});
