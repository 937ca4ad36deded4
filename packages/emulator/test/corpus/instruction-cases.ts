import { type Case, input, output, type Tolerance, type Values } from "./case.ts";
import { edgeValues } from "./edge-values.ts";
import { APPROXIMATE_FORMS, EXACT_FORMS } from "./instruction-forms.ts";
import { Random } from "./random.ts";

/** Approximate results are stored whole, so there are fewer of them. */
const THREADS = { exact: 1024, approximate: 128 };
const TYPE = /^(pred|[bsuf]\d+(x2)?|bf16(x2)?|e\dm\dx2)$/;

export function expand(pattern: string): string[] {
  const found = /\{(.*?)\}/.exec(pattern);
  return found
    ? found[1].split(",").flatMap((choice) => expand(pattern.replace(found[0], choice)))
    : [pattern];
}

function registerBits(type: string): number {
  return /64/.test(type) ? 64 : /(8|16|m\dx2)$/.test(type) ? 16 : 32;
}

/** A kernel that loads operand `i` of thread `t` from `in[i][t]`, runs the instruction and stores its result. */
function kernelFor(opcode: string, [result, ...sources]: string[], threads: number): string {
  const size = `b${registerBits(result)}`;
  const bytes = registerBits(result) / 8;
  const loads = sources.map((type, at) => {
    const bits = type === "memory" ? size : `b${registerBits(type)}`;
    const load = `.reg .${bits} s${at}; ld.global.${bits} s${at}, [in+${8 * threads * at}];`;
    return type === "pred" ? `${load} .reg .pred p${at}; setp.ne.b32 p${at}, s${at}, 0;` : load;
  });
  const cell = opcode.includes(".shared") ? "shared" : "global";
  const operands = sources.map((type, at) =>
    type === "memory" ? "[cell]" : /^0x/.test(type) ? type : `${type === "pred" ? "p" : "s"}${at}`,
  );
  if (!opcode.startsWith("red")) operands.unshift(result === "pred" ? "p" : "d");
  // What an instruction leaves in memory or in the carry flag is a second result.
  let [before, after] = ["", result === "pred" ? "selp.b32 d, 1, 0, p;" : ""];
  if (sources[0] === "memory") {
    before = `mov.u64 cell, ${cell === "shared" ? "cells" : "out"};
      mad.wide.u32 cell, t, ${cell === "shared" ? 8 : 0}, cell; st.${cell}.${size} [cell], s0;`;
    after = `ld.${cell}.${size} e, [cell];`;
  } else if (opcode.includes(".cc")) {
    before = "shl.b32 c, t, 31; add.cc.u32 c, c, c;";
    after = `addc.u${8 * bytes} e, 0, 0;`;
  }
  return `.version 8.3
    .target sm_90
    .address_size 64
    .visible .entry form(.param .u64 results, .param .u64 operands) {
      .shared .align 8 .b8 cells[${8 * threads}];
      .reg .b64 in, out, cell; .reg .b32 t, c; .reg .pred p; .reg .${size} d, e;
      mov.u32 t, %tid.x; mov.${size} d, 0; mov.${size} e, 0;
      ld.param.u64 in, [operands]; mad.wide.u32 in, t, 8, in;
      ld.param.u64 out, [results]; mad.wide.u32 out, t, ${bytes}, out;
      ${loads.join("\n")}
      ${before}
      ${opcode} ${operands.join(", ")};
      ${after}
      st.global.${size} [out], d;
      ${before ? `st.global.${size} [out+${bytes * threads}], e;` : ""}
    }`;
}

function resultsFor(type: string, count: number): Values {
  if (type === "f64") return new Float64Array(count);
  if (type === "f32") return new Float32Array(count);
  return new Uint16Array((count * registerBits(type)) / 16);
}

function operandsFor(types: readonly string[], threads: number, random: Random): BigUint64Array {
  const all = new BigUint64Array(types.length * threads);
  for (const [at, type] of types.entries()) {
    if (type === "angle") {
      const angles = new Uint32Array(random.floats(threads).map((each) => each * 3.14).buffer);
      all.set(Array.from(angles, BigInt), at * threads);
    } else if (!type.startsWith("0x")) all.set(edgeValues(type, threads, random), at * threads);
  }
  // Some lanes get equal operands, which chance alone would not give to wide types.
  if (types[0] === types[1]) all.copyWithin(threads, 0, threads / 32);
  return all;
}

function caseFor(form: string, tolerance?: Tolerance): Case {
  const [opcode, ...signature] = form.split(" ");
  const [T, U] = opcode.split(".").filter((part) => TYPE.test(part));
  const types = signature.map((type) => ({ T, U })[type] ?? type);
  const threads = tolerance ? THREADS.approximate : THREADS.exact;
  const name = [opcode, ...types.filter((type) => type.startsWith("0x"))].join(" ");
  const sources = types.slice(1).map((type) => (type === "memory" ? T : type));
  return {
    ...{ name, kernel: "form", grid: [1, 1, 1], block: [threads, 1, 1], tolerance },
    source: { name, language: "ptx", text: kernelFor(opcode, types, threads) },
    arguments: () => [
      output(resultsFor(types[0], tolerance ? threads : 2 * threads)),
      input(operandsFor(sources, threads, new Random(name))),
    ],
  };
}

export const INSTRUCTION_CASES: readonly Case[] = [
  ...EXACT_FORMS.trim()
    .split(/\n\s*/)
    .flatMap(expand)
    .map((form) => caseFor(form)),
  ...APPROXIMATE_FORMS.flatMap(([pattern, tolerance]) =>
    expand(pattern).map((form) => caseFor(form, tolerance)),
  ),
];
