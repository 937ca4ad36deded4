// Operands that are names but not ordinary registers.
import { WORD } from "../machine/arithmetic/scratch.ts";
import { RESERVED_SHARED } from "../machine/layout.ts";
import { place } from "../machine/memory-access.ts";
import type { Routine, Variable } from "../ptx/syntax.ts";
import type { Builder } from "./builder.ts";
import type { Words } from "./js.ts";
import { js, ZERO } from "./js.ts";
import { Unsupported } from "./unsupported.ts";

const CLOCK = [js`(t.block.clock|0)`, js`(t.block.clock/${WORD}|0)`];

const SPECIAL_REGISTERS = new Map<string, Words>([
  ["%tid.x", [js`t.x`]],
  ["%tid.y", [js`t.y`]],
  ["%tid.z", [js`t.z`]],
  ["WARP_SZ", [js`32`]],
  ["%laneid", [js`t.lane`]],
  ["%warpid", [js`t.warp`]],
  ["%smid", [ZERO]],
  ["%lanemask_eq", [js`(1<<t.lane)`]],
  ["%lanemask_lt", [js`(~(-1<<t.lane))`]],
  ["%lanemask_le", [js`(~(-2<<t.lane))`]],
  ["%lanemask_ge", [js`(-1<<t.lane)`]],
  ["%lanemask_gt", [js`(-2<<t.lane)`]],
  ["%dynamic_smem_size", [js`t.block.launch.dynamicSharedBytes`]],
  ["%clock", CLOCK],
  ["%clock64", CLOCK],
  ["%globaltimer", CLOCK],
  // Cooperative groups reads these two for the workspace of a cooperative launch, which is absent.
  ["%envreg1", [ZERO]],
  ["%envreg2", [ZERO]],
]);

const PLACE = ["%ctaid", "%ntid", "%nctaid"].flatMap((name) => [..."xyz"].map((axis) => `${name}.${axis}`));

const OTHER_SPECIAL_REGISTER =
  /\.|^%(n?cluster|is_explicit|nwarpid|nsmid|gridid|clock_hi|pm\d|envreg|globaltimer|\w+_smem_|current_graph)/;

export function specialRegister(builder: Builder, name: string): Words | undefined {
  if (name === "%reserved_smem_offset_1") return addressWords(builder, RESERVED_SHARED, 0);
  if (PLACE.includes(name)) return [js`${builder.constant(place)}[${PLACE.indexOf(name)}]`];
  const words = SPECIAL_REGISTERS.get(name);
  if (words) return words;
  if (OTHER_SPECIAL_REGISTER.test(name)) throw new Unsupported(`the register ${name}`);
  return undefined;
}

/** The address of a function, or of a variable within its own space. */
export function addressWords(builder: Builder, declaration: Variable | Routine, offset: number): Words {
  if (declaration.kind === "variable") {
    if (declaration.type.endsWith("ref")) throw new Unsupported("texture and surface references");
    if (declaration.space === "shared") {
      const known = builder.code.layout?.offsets.get(declaration);
      if (known !== undefined) return [js`${(known + offset) | 0}`];
      return [js`(t.block.launch.shared.offsets.get(${builder.constant(declaration)})+${offset}|0)`];
    }
    const inFrame = builder.frame.get(declaration);
    const start = inFrame === undefined ? builder.slots.get(declaration) : js`f.base+${inFrame}`;
    if (start) return [js`(${start}+${offset}|0)`];
    const parameter = builder.kernelParameters.get(declaration);
    if (parameter !== undefined) return [js`${(parameter + offset) | 0}`];
  }
  const address = builder.linkage.addressOf(declaration);
  if (address === undefined) throw new Unsupported(`${declaration.name}, which the module does not define`);
  return [js`${(address + offset) | 0}`, js`${Math.floor((address + offset) / WORD)}`];
}
