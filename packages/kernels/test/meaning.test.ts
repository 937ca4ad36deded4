// Programs that the random ones seldom or never reach. Each is compared with itself as plain JavaScript.
import { pointer } from "@cuda-node/core";
import { expect, test } from "vitest";
import { kernel } from "../src/index.ts";
import { Failure, memoryOf, thread } from "./reference.ts";
import { fromText, gpu, minified, range } from "./support.ts";

const PROGRAMS = {
  "a loop's test sees the counter at its end": "for (let i = 0; x[i] / 2 < 99 && i < n; i++) out[0] += 1;",
  "a loop's update sees the counter at its end": "for (let i = 0; i < n; i++, out[0] += x[i]);",
  "a loop starts under a condition": "let i = -1; for (n > 3 && (i = 0); i < 3; i++) out[0] += x[i];",
  "a variable grows after the loop that assigns it":
    "let k = 0; for (const v of x) if (v > n) k = 5; k += 1; out[k] = 1;",
  "a loop indexes a tuple": "const w = [3, 4, 5]; for (let i = 0; i < n; i++) out[0] += w[i];",
  "nested loops with copies have labels":
    "for (let i = 0; i < n; i++) { const m = x[i] & 3; for (let j = 0; j < m; j++) { if (x[j + m] & 1) continue; out[j] += 1; } }",
  "a spread is taken before a later argument changes it":
    "const p = [n, 1], o = { a: n, b: 1 }; out[0] = Math.max(...p, (p[1] = 50, 0)); out[1] = { ...o, c: o.b++ }.b;",
  "destructuring reads each item as it comes to it":
    "const p = [n, 20]; [p[1], p[0]] = p; out[0] = p[0]; out[1] = p[1];",
  "a method keeps the memory that it was taken from": "let m = x; out[0] = m.subarray((m = out, 1))[2];",
  "a helper returns local memory early":
    "const make = (t, v) => { const a = t.local('i32', 4); a[v & 3] = v; if (v > 2) return a; a[0] = 9; return a; };" +
    "const a = make(t, n), b = make(t, n + 1); for (let i = 0; i < 4; i++) out[i] = a[i] * 100 + b[i];",
  "local memory is zeroed at each turn":
    "for (let i = 0; i < 3; i++) { const a = t.local('i32', 4); a[n & 3] += i; out[i] = a[n & 3]; }",
  "a choice does not divide where it is not chosen":
    "const d = n & 7, v = d !== 0 ? 100 % d + 16777217 : t.f32(n); out[0] = v; out[1] = d === 0;",
  "a choice is tested before it is rounded":
    "const v = n > 2 ? 1e-60 : t.f32(0); out[0] = Boolean(v); out[1] = Number.isInteger(v);",
  "bigints past 128 bits keep their low bits":
    "const a = BigInt(n & 3) + 1n; out[0] = Number(BigInt.asIntN(8, ((a << 200n) + 5n - (1n << 200n)) & 0xffn));",
  "a negated product of two 64-bit numbers has a remainder":
    "const a = t.u64(n); out[0] = Number(-a * (a - 1n & 0xffffffffffffffffn) % 1000003n); out[1] = Number(-a / 7n % 99n);",
  "a loose comparison of constants leaves out dead code":
    "const N = 3; if (N != 3) out[0] = [1][4]; out[1] = N == 3n;",
  "a switch falls through, with its default in the middle":
    "switch (n) { case 1: out[0] = 1; default: out[1] = 1; case 3: { out[2] = 1; break; } case 8: const k = n * 2; out[3] = k; }",
  "patterns have defaults, holes and rests":
    "const f = (a, b = a + 1, ...c) => a + b + c.length, [p, , q = 7, ...r] = [n, 0], { u, v = 2, ...w } = { u: 1, z: n };" +
    "out[0] = f(p) + f(1, 2, 3, 4) + q + r.length + u + v + w.z + (w.y?.z ?? 5);",
  "a helper changes its caller's object, and takes a function":
    "const twice = (f, o) => { f(o); f(o); }, o = { at: [n, 1] }; twice((p) => { p.at[1] += p.at[0]++; }, o); out[0] = o.at[0]; out[1] = o.at[1];",
  "a first value may follow the declaration, as a minifier writes it":
    "var size, p; n > 0 && (size = 4, p = { a: t.local('i32', size), b: n }, p.b++, out[0] = p.b + p.a.length);",
  "a first value outlasts the block that gives it":
    "let a, b, c; do { a = n * 2; } while (n > 99); if (n > 0) b = n + 1; else return; found: { c = a + b; if (c > 9) break found; out[1] = 1; } out[0] = a + b + c;",
  "a missing argument is filled in":
    "const f = (a, b) => { b ??= a + 1; return a * b; }; out[0] = f(n) + f(n, 2);",
  "a sum that a test has bounded is checked again once its variable changes":
    "const a = t.local('i32', 4); let k = n; if (k + 1 >= 0 && k + 1 < 4) for (let i = 0; i < 2; i++, k += 3) out[i] = a[k + 1];",
  "a loop's test adds once more than its body":
    "const a = t.local('i32', 6); let s = 0; for (let i = 0; i < 3; i++) { a[s] = n; for (let j = 0; s++, j < 2; j++); } out[0] = a[0];",
  "a step that is not always taken does not bound the turns":
    "const a = t.local('i32', 4); let s = 0; for (let i = 0; i < 3; s > n && i++) a[s++] = 1; out[0] = s;",
  "a wrapped index whose dividend is negative": "for (let i = -2; i < 3; i++) out[0] += x[(n + i) % 8];",
  "a rounded float may be -0, huge or NaN":
    "for (let i = 0; i < 4; i++) { const k = Math.floor(t.f32(n) * [-0, 0.5, 2 ** 31, NaN][i]); out[i] = x[k > 9 ? k % 7 : k >= 0 ? k : 1] + Math.sign(1 / k); }",
  "what precedes a rounding happens once":
    "const k = (out[1]++, Math.floor(t.f32(n) * 2 ** 30)); out[0] = x[Math.abs(k) % 7];",
  "a value that a rounding's statement changes is changed once":
    "let s = 0; const k = Math.floor(t.f32(n + s++) * 2 ** 30); out[0] = x[Math.abs(k) % 7] + s;",
  "both sides make one call, with a boolean, a bigint or a number":
    "const p = n > 3; out[0] = p ? Number(p) : Number(BigInt(n)); if (n & 1) out[1] = p; else out[1] = x[n & 7]; out[2] = -(p ? n < 8 : n);",
  "both sides make one call, with memory of different types":
    "const sum = (m, i) => m[0] + m[i], a = t.local('u8', 4); a[1] = 300; out[0] = n > 2 ? sum(x, n) : sum(a, n); (n < 1 ? a : out)[3] += 257; out[1] = a[3];",
  "both sides make one call, with tuples of different lengths or different functions":
    "const all = (p) => { let s = 0; for (const v of p) s += v; return s; }, twice = (f, v) => f(f(v));" +
    "out[0] = n > 2 ? all([n, x[2]]) : all([7]); out[1] = n > 1 ? twice(Math.abs, n) : twice((v) => v * 3, n);",
  "both sides make one call, which changes their objects":
    "const step = (o) => { o.at.x += 5; }, p = { at: { x: 1 } }, q = { at: { x: 20 } }, r = { at: { x: 300 } }, next = (o) => ++o.x;" +
    "if (n > 7) step(p); else if (x[n & 7] > 5) step(q); else step(r); out[0] = p.at.x; out[1] = q.at.x; out[2] = r.at.x;" +
    "out[3] = n > 2 ? next({ x: n }) : next({ x: x[4] });",
  "a constant that is one of two objects sees their changes":
    "const p = [1], q = [20], r = n > 2 ? p : q; p[0] += 3; r[0] *= 2; out[0] = r[0]; out[1] = p[0]; out[2] = q[0];",
  "a side that may be undefined takes a default, and is false":
    "const f = (a = 9) => a, v = n > 2 ? undefined : n; out[0] = f(v); out[1] = v === undefined; if (v) out[2] = 1;",
  "memories swap":
    "let [a, b] = [x, out]; for (let i = 0; i < n; i++) { b[i & 3] = a[i & 3] + 1; [a, b] = [b, a]; }",
};

const CASES = Object.entries(PROGRAMS).flatMap(([name, body]) => [
  [name, body, (text) => text],
  [`${name}, minified`, body, minified],
]);

test.for(CASES)("%s", async ([, body, rewrite]) => {
  const text = `(t, x, out, n) => { ${body} }`;
  const fn = fromText(rewrite(text));
  // Plain JavaScript does not check a tuple.
  const reference = fromText(text.replace("w[i]", "w[x.subarray(0, 3)[i], i]"));
  using ready = await kernel([pointer("i32"), pointer("i32"), "i32"], fn).load(gpu);
  for (const n of [-1, 0, 1, 3, 7, 8, 9]) {
    const given = [range(8, (i) => 3 * i), range(8, () => 0)].map((values) => Int32Array.from(values));
    using x = gpu.from(given[0]);
    using out = gpu.from(given[1]);
    ready.launch({ threads: 1 }, x, out, n);
    try {
      reference(thread, ...given.map(({ buffer }) => memoryOf("i32", 8, buffer)), n);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      await expect(out.read(), `n = ${n}`).rejects.toThrow(error.message);
      continue;
    }
    expect([await x.read(), await out.read()], `n = ${n}`).toEqual(given);
  }
});

test("a sum stays in 32 bits if its loop's turns allow", () => {
  const { source } = kernel([pointer("u8"), "i32"], (_, x, n) => {
    let [sum, count] = [0, 0];
    for (let i = 0; i < 5; i++) for (let j = 5; j > 0; j--) sum += x[i * j];
    for (let i = 0; i < n; i++) if (x[i]) count++;
    x[0] = sum + count;
  });
  expect(source).toMatch(/ int sum_ = 0;\s+(int|unsigned) count_ = 0u?;/);
});

test("a rounded float is an integer in the usual copy of its statements", () => {
  const { source } = kernel([pointer("f32"), "i32"], (_, x, n) => {
    x[0] = x[Math.floor(x[1]) * n + 1];
  });
  expect(
    source
      .slice(source.indexOf("__global__"))
      .split(/^ +general_:/m)
      .map((part) => part.includes("double")),
  ).toEqual([false, true]);
});

test.for(["(i + n) % n", "Math.min(Math.max(i, 0), n - 1)", "i & (n - 1)"])(
  "a loop checks %s once, before it starts",
  (index) => {
    const { source } = kernel(
      [pointer("f32"), "u16"],
      fromText(`(t, x, n) => { if (n > 0) for (let i = -5; i < 99; i++) x[${index}] = 1; }`),
    );
    expect(source).toMatch(/^ +x\[\w+\] = 1.0f;/m);
  },
);

test("a counter stays in 32 bits where its ranges allow", () => {
  const { source } = kernel([pointer("i32"), "i32"], (_, x, n) => {
    let last = 0;
    for (let i = 0; i < n; i++) last = i & 255;
    last += 1;
    x[0] = last;
  });
  expect(source).toMatch(/ (int|unsigned) last_ = 0u?;\s+int i_ = 0;/);
});
