import fc from "fast-check";
import { expect, test } from "vitest";
import { array, Device, pointer, struct } from "../../src/index.ts";

const LEAVES = Object.entries({
  bool: "bool",
  i8: "signed char",
  u16: "unsigned short",
  i32: "int",
  u64: "unsigned long long",
  f16: "__half",
  f32: "float",
  f64: "double",
  u8x2: "uchar2",
  i8x3: "char3",
  i16x4: "short4",
  f32x2: "float2",
  f32x3: "float3",
  u32x4: "uint4",
  f64x2: "double2",
  i64x3: "longlong3",
  f16x2: "__half2",
})
  .map(([type, c]) => ({ type, c }))
  .concat({ type: pointer("f32"), c: "float*" });

/** Structs that may hold earlier ones, each as a `struct()` and as C++. */
function randomStructs(count) {
  const field = fc.record({
    pick: fc.nat(1000).map((n) => (n * 7919) % 1000),
    length: fc.constantFrom(0, 0, 0, 1, 3),
  });
  const recipe = fc.record({
    fields: fc.array(field, { minLength: 1, maxLength: 7 }),
    alignment: fc.constantFrom(0, 0, 0, 32),
  });
  const made = [];
  for (const [index, { fields, alignment }] of fc.sample(recipe, { seed: 2024, numRuns: count }).entries()) {
    const choices = [...LEAVES, ...made.filter(({ type }) => type.size <= 64).slice(-4)];
    const chosen = fields.map(({ pick, length }, i) => ({
      name: `m${i}`,
      length,
      ...choices[pick % choices.length],
    }));
    const entries = chosen.map(({ name, type, length }) => [name, length ? array(type, length) : type]);
    const members = chosen.map(({ name, c, length }) => `${c} ${name}${length ? `[${length}]` : ""};`);
    made.push({
      c: `S${index}`,
      type: struct(Object.fromEntries(entries), alignment ? { alignment } : undefined),
      definition: `struct ${alignment ? "alignas(32)" : ""} S${index} { ${members.join(" ")} };`,
    });
  }
  return made;
}

/** A value whose every leaf differs from its neighbours. */
function fill(type, next) {
  if (type.kind === "struct")
    return Object.fromEntries(Object.entries(type.fields).map(([name, each]) => [name, fill(each, next)]));
  if (type.kind === "array") return Array.from({ length: type.length }, () => fill(type.element, next));
  if (type.kind === "pointer") return BigInt(next()) << 36n;
  const [lane, length] = type.split("x");
  if (length) return Array.from({ length: Number(length) }, () => fill(lane, next));
  return type === "bool" ? next() % 2 === 0 : /[iu]64/.test(type) ? BigInt(next()) << 33n : next();
}

test("random structs agree with the compiler, and survive being arguments and elements", async () => {
  const gpu = Device.get();
  const structs = randomStructs(40);
  const kernels = structs.map(({ c, type, definition }) => {
    const offsets = Object.keys(type.fields).map((name) => `(char*)&out->${name} - (char*)out`);
    const facts = [`sizeof(${c})`, `alignof(${c})`, ...offsets].map((fact, i) => `facts[${i}] = ${fact};`);
    return `${definition}\n__global__ void k${c}(char shift, ${c} value, ${c}* out, int* facts) { out[1] = value; ${facts.join(" ")} }`;
  });
  using module = await gpu.compile(`#include <cuda_fp16.h>\n${kernels.join("\n")}`);
  let counter = 0;
  for (const { c, type } of structs) {
    const expected = [type.size, type.alignment, ...Object.values(type.offsets)];
    const value = fill(type, () => (counter++ % 100) + 1);
    using out = gpu.zeros(type, 2);
    using facts = gpu.zeros("i32", expected.length);
    module.kernels[`k${c}`].launch({ threads: 1 }, 1, value, out, facts);
    expect([...(await facts.read())]).toEqual(expected);
    expect((await out.read()).get(1)).toEqual(value);
  }
});

test("packed and over-aligned structs arrive whole", async () => {
  const gpu = Device.get();
  using module = await gpu.compile(`
    #pragma pack(push, 1)
    struct Packed { char c; double d; };
    #pragma pack(pop)
    struct alignas(64) Wide { int first, rest[31]; };
    __global__ void k(char c, Packed packed, Wide wide, int last, double* out) { *out = packed.d + wide.first + wide.rest[30] + last; }`);
  using out = gpu.zeros("f64", 1);
  const Packed = struct({ c: "i8", d: "f64" }, { packed: true });
  const Wide = struct({ first: "i32", rest: array("i32", 31) }, { alignment: 64 });
  const rest = Int32Array.from({ length: 32 }, (_, i) => i - 1).subarray(1);
  for (const kernel of [module.kernels.k, module.kernel("k", ["i8", Packed, Wide, "i32", pointer("f64")])]) {
    out.fill(0);
    kernel.launch({ threads: 1 }, 1, { c: 1, d: 0.5 }, { first: 200, rest }, 4, out);
    expect((await out.read())[0]).toBe(234.5);
  }
});
