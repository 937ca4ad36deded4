import * as linker from "@cuda-node/bindings-13/nvjitlink";
import { registersOf } from "../corpus/matrix-cases.ts";

/** NVIDIA's assembler's complaints about a module, each with its line. It needs no GPU. */
export function complaintsAbout(ptx: string, architecture = 90): [line: number, complaint: string][] {
  const handle = linker.create([`-arch=sm_${Math.max(90, architecture)}`, "-O0", "-no-cache"]);
  try {
    linker.addData(handle, linker.nvJitLinkInputType.PTX, ptx, "test.ptx");
    return [];
  } catch {
    const found = linker.getErrorLog(handle).matchAll(/(?:line (\d+); |ptxas )(?:error|fatal) *: (.*)/g);
    return Array.from(found, ([, line, complaint]) => [Number(line ?? 0), complaint]);
  } finally {
    linker.destroy(handle);
  }
}

const REGISTERS = ".reg .pred p; .reg .b16 r16; .reg .b32 r32; .reg .b64 r64; .reg .b128 r128;";

/** A module in which statement `i` is on line `i + 2`. */
export function moduleOf(statements: readonly string[], architecture: number): string {
  const head = `.version 9.4 .target sm_${architecture} .address_size 64`;
  return `${head} .entry k() { ${REGISTERS}\n${statements.join("\n")}\n}`;
}

/** T and U are the opcode's types, W twice T, and V a vector of T. */
const OPERANDS: readonly (readonly [RegExp, string])[] = [
  [/^(mul|mad)\..*wide/, "W T T W"],
  [/^(mad|fma|sad|dp|vabs|prmt|fns)/, "T T T T"],
  [/^(add|sub|mul|div|rem|min|max|and|or|xor|copysign|bmsk|szext)/, "T T T"],
  [/^sh[lr]/, "T T r32"],
  [/^shf\./, "T T T r32"],
  [/^(popc|clz|bfind)/, "r32 T"],
  [/^bfe/, "T T r32 r32"],
  [/^bfi/, "T T T r32 r32"],
  [/^lop3/, "T T T T 1"],
  [/^testp/, "p T"],
  [/^selp/, "T T T p"],
  [/^setp.*x2/, "p|p T T"],
  [/^setp/, "p T T"],
  [/^set/, "T U U"],
  [/^cvt\..*x2.*\.f32/, "T U U"],
  [/^cvt\./, "T U"],
  [/^ldu?\./, "V [r64]"],
  [/^(st|red)\./, "[r64] V"],
  [/^atom.*\.cas/, "T [r64] T T"],
  [/^atom/, "V [r64] V"],
  [/^cp.*mbarrier|^mbarrier.inval/, "[r64]"],
  [/^cp.*wait_group/, "1"],
  [/^cp.*(commit_group|wait_all)/, ""],
  [/^cp/, "[r64] [r64] 16"],
  [/^mbarrier.init/, "[r64] 1"],
  [/^mbarrier.*noComplete/, "r64 [r64] 1"],
  [/^mbarrier.arrive/, "r64 [r64]"],
  [/^mbarrier.*parity/, "p [r64] r32"],
  [/^mbarrier.*wait/, "p [r64] r64"],
  [/^mbarrier/, "r32 r64"],
  [/^isspacep/, "p r64"],
  [/^prefetch/, "[r64]"],
  [/^(createpolicy|nanosleep|activemask)/, "T"],
  [/^(fence|membar|ret|exit|trap)/, ""],
  [/^bar.*red/, "T 0 p"],
  [/^bar.*arrive/, "0 32"],
  [/^bar/, "1"],
  [/^shfl/, "T T T T T"],
  [/^vote/, "T p r32"],
  [/^(match|redux)/, "r32 T r32"],
  [/^/, "T T"],
];

function bitsOf(type = ""): number {
  const [, bits, pair] = /(\d+)(x2)?$/.exec(type.replace(/e\dm\d/, "f8")) ?? [];
  return Math.max(16, Number(bits) * (pair ? 2 : 1));
}

const vector = (length: number, name = "r32") => `{${Array(length).fill(name)}}`;

function texelOperands(opcode: string): string {
  const length = /\.1d/.test(opcode) ? 1 : /\.(2d|a1d)/.test(opcode) ? 2 : 4;
  const place = `[r64, ${vector(length)}]`;
  const values = vector(Number(/\.v(\d)/.exec(opcode)?.[1] ?? 1), `r${bitsOf(opcode)}`);
  const slope = vector(/1d/.test(opcode) ? 1 : /2d/.test(opcode) ? 2 : 4);
  if (opcode.startsWith("sust")) return `${place}, ${values}`;
  const more = opcode.includes("grad") ? [slope, slope] : opcode.includes("level") ? ["r32"] : [];
  return [values, place, ...more].join(", ");
}

function matrixOperands(opcode: string): string {
  const rows = vector(Number(/\.x(\d)/.exec(opcode)?.[1] ?? 1));
  const moved = { ldmatrix: `${rows}, [r64]`, stmatrix: `[r64], ${rows}`, movmatrix: "r32, r32" }[
    opcode.split(".")[0]
  ];
  if (moved) return moved;
  const operands = registersOf(opcode).map(({ count, bits }) => vector(count, `r${bits}`));
  if (opcode.includes("store")) return `[r64], ${operands}`;
  return opcode.includes("load") ? `${operands}, [r64]` : operands.join(", ");
}

/** An instruction with operands that fit its opcode. */
export function statementFor(opcode: string): string {
  if (/^(tex|tld4|suld|sust)/.test(opcode)) return `${opcode} ${texelOperands(opcode)};`;
  if (/^(w?mma|\w+matrix)/.test(opcode)) return `${opcode} ${matrixOperands(opcode)};`;
  const types = opcode.split(".").filter((word) => /^(pred|([bsuf]|bf|tf|e\dm)\d+(x2)?)$/.test(word));
  const [T, U] = types.map((type) => (type === "pred" ? "p" : `r${bitsOf(type)}`));
  const lanes = Number(/\.v(\d)/.exec(opcode)?.[1] ?? 0);
  const names = { T, U, W: `r${2 * bitsOf(types[0])}`, V: lanes ? `{${Array(lanes).fill(T)}}` : T };
  const pattern = OPERANDS.find(([opcodes]) => opcodes.test(opcode))?.[1] ?? "";
  const operands = pattern.split(" ").map((each) => names[each] ?? each);
  if (/^mul.*wide/.test(opcode)) operands.pop();
  if (/^set.*\.(and|or|xor)\./.test(opcode)) operands.push("p");
  if (opcode.includes("cache_hint")) operands.push("r64");
  return `${opcode} ${operands.join(", ")};`;
}
