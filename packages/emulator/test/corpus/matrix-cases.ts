// Each form of `mma` and `wmma`, on seeded matrices.
import { type Case, input, output, type Values } from "./case.ts";
import { edgeValues } from "./edge-values.ts";
import { expand } from "./instruction-cases.ts";
import { Random } from "./random.ts";

const WARPS = 8;
/** The room for each warp's operand or result, and the words of it that a lane of `mma` has. */
const BYTES = 4096;
const LANE_BYTES = BYTES / 32;

const MMA = `
  {m16n8k8,m16n8k16}.row.col.{f16.f16.f16.f16,f32.f16.f16.f32,f32.bf16.bf16.f32}
  {m16n8k4,m16n8k8}.row.col.f32.tf32.tf32.f32
  m16n8k32.row.col.f32.{e4m3,e5m2}.{e4m3,e5m2}.f32
  {m8n8k4,m16n8k4,m16n8k8,m16n8k16}.row.col.f64.f64.f64.f64
  m8n8k4.row.col.{rz,rm,rp}.f64.f64.f64.f64
  {m8n8k16,m16n8k16,m16n8k32}.row.col.{s32.s8.u8,satfinite.s32.u8.s8}.s32
  {m8n8k32,m16n8k32,m16n8k64}.row.col.{s32.s4.u4,satfinite.s32.u4.s4}.s32
  {m8n8k128,m16n8k128,m16n8k256}.row.col.s32.b1.b1.s32.{xor,and}.popc`;

const WMMA = `
  {row.col,col.row}.{m16n16k16,m32n8k16,m8n32k16}.{f16.f16,f32.f32,f32.bf16.bf16.f32,s32.s8.s8.s32}
  row.row.m16n16k16.{f32.f16,f16.f32,s32.u8.u8.s32.satfinite}
  {row.col,col.row}.{m16n16k8.f32.tf32.tf32.f32,m8n8k4.f64.f64.f64.f64}
  row.col.m8n8k32.s32.{s4.s4,u4.u4}.s32
  {xor,and}.popc.row.col.m8n8k128.s32.b1.b1.s32`;

function bitsOf(type: string): number {
  return type[0] === "e" ? 8 : Number(/\d+/.exec(type)?.[0]);
}

/** The type and the registers of each matrix that an instruction names, in the order of its operands. */
export function registersOf(opcode: string) {
  const [m, n, k] = /m(\d+)n(\d+)k(\d+)/.exec(opcode)?.slice(1).map(Number) ?? [];
  const named = opcode.split(".").filter((word) => /^([bsuf]|[bt]f|e\dm)\d+$/.test(word));
  const types = named.length === 2 ? [named[0], "f16", "f16", named[1]] : named;
  const roles = /\.([abcd])\./.exec(opcode)?.[1] ?? "dabc";
  return types.map((type, at) => {
    const role = roles[at];
    const isPadded = opcode.startsWith("wmma") && type === "f16" && role < "c";
    const elements = isPadded ? 16 : (role === "a" ? m * k : role === "b" ? k * n : m * n) / 32;
    const bits = Math.max(32, bitsOf(type));
    return { role, type, bits, count: (elements * bitsOf(type)) / bits };
  });
}

function kernelFor(opcode: string): string {
  const matrices = registersOf(opcode);
  const [layoutA, layoutB] = opcode.match(/row|col/g) ?? [];
  const shape = /m\d+n\d+k\d+/.exec(opcode);
  const names = matrices.map(({ role, count }) => Array.from({ length: count }, (_, at) => `${role}${at}`));
  const moves = matrices.map(({ role, type, bits }, at) => {
    const start = at === 0 ? "out" : `in+${(at - 1) * WARPS * BYTES}`;
    if (opcode.startsWith("wmma")) {
      const form = `${role}.sync.aligned.${role === "b" ? layoutB : layoutA}.${shape}.${type}`;
      return at === 0
        ? `wmma.store.${form} [out], {${names[at]}};`
        : `wmma.load.${form} {${names[at]}}, [${start}];`;
    }
    const each = (name: string, index: number) =>
      at === 0
        ? `st.b${bits} [out+${(index * bits) / 8}], ${name};`
        : `ld.b${bits} ${name}, [${start}+${(index * bits) / 8}];`;
    return names[at].map(each).join(" ");
  });
  const [thread, step] = opcode.startsWith("wmma") ? ["shr.u32 t, t, 5;", BYTES] : ["", LANE_BYTES];
  return `.version 8.4
    .target sm_90
    .address_size 64
    .visible .entry form(.param .u64 results, .param .u64 operands) {
      .reg .b64 in, out; .reg .b32 t;
      ${matrices.map(({ role, bits, count }) => `.reg .b${bits} ${role}<${count}>;`).join(" ")}
      mov.u32 t, %tid.x; ${thread}
      ld.param.u64 in, [operands]; mad.wide.u32 in, t, ${step}, in;
      ld.param.u64 out, [results]; mad.wide.u32 out, t, ${step}, out;
      ${moves.slice(1).join("\n")}
      ${opcode} ${names.map((list) => `{${list}}`).join(", ")};
      ${moves[0]}
    }`;
}

/** Floats are near 1, so that sums cancel and round. With `edges`, one in sixteen is at an edge of its type. */
function matrixOf(type: string, edges: boolean, random: Random): Uint8Array {
  const bytes = random.bytes(WARPS * BYTES);
  if (type === "s32")
    return new Uint8Array(
      new Int32Array(bytes.buffer).map((x, at) => (at % 3 ? x : (x >> 20) ^ (2 ** 31))).buffer,
    );
  const exponentBits = { f16: 5, bf16: 8, tf32: 8, f32: 8, f64: 11, e4m3: 4, e5m2: 5 }[type];
  if (!exponentBits) return bytes;
  const size = bitsOf(type) / 8;
  const shift = BigInt(8 * size - 1 - exponentBits);
  const count = bytes.length / size;
  const special = edges && size > 1 ? edgeValues(type.replace("tf", "f"), count / 16, random) : undefined;
  const [picks, fractions] = [random.bytes(count), new BigUint64Array(random.bytes(8 * count).buffer)];
  for (let at = 0; at < count; at++) {
    const exponent = BigInt(2 ** (exponentBits - 1) - 5 + (picks[at] & 7));
    let bits =
      (BigInt(picks[at] >> 7) << BigInt(8 * size - 1)) |
      (exponent << shift) |
      (fractions[at] >> (64n - shift));
    if (edges && (picks[at] & 0x78) === 0) bits = special?.[at >> 4] ?? fractions[at];
    for (let byte = 0; byte < size; byte++)
      bytes[at * size + byte] = Number((bits >> BigInt(8 * byte)) & 255n);
  }
  return bytes;
}

function casesFor(opcode: string): Case[] {
  const [result, ...operands] = registersOf(opcode);
  const source = { name: opcode, language: "ptx", text: kernelFor(opcode) } as const;
  const results = (): Values =>
    new (result.type === "f64" ? Float64Array : Uint32Array)((WARPS * BYTES * 8) / result.bits);
  return (result.type === "s32" || opcode.startsWith("wmma") ? [false] : [false, true]).map((edges) => ({
    ...{
      name: edges ? `${opcode} at the edges` : opcode,
      source,
      kernel: "form",
      grid: [1, 1, 1],
      block: [32 * WARPS, 1, 1],
    },
    arguments() {
      const random = new Random(opcode);
      return [
        output(results()),
        input(Buffer.concat(operands.map(({ type }) => matrixOf(type, edges, random)))),
      ];
    },
  }));
}

const forms = (list: string) => list.trim().split(/\s+/).flatMap(expand);

export const MATRIX_CASES: readonly Case[] = [
  ...forms(MMA).map((form) => `mma.sync.aligned.${form}`),
  ...forms(WMMA).map((form) => `wmma.mma.${form.replace(/row|col/, "sync.aligned.$&")}`),
].flatMap(casesFor);
