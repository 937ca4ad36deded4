// What a routine names: all that a load needs to know of its body, and much quicker to find than its translation.
import { RESERVED_SHARED } from "../machine/layout.ts";
import { lookUp, type Operand, type Routine, type Scope } from "../ptx/syntax.ts";
import type { Linkage } from "./linkage.ts";

export function findReferences(routine: Routine, linkage: Linkage): void {
  const code = linkage.codeOf(routine);
  const visit = (operand: Operand, scope: Scope): void => {
    if (operand.kind === "address") visit(operand.base, scope);
    else if ("items" in operand) for (const item of operand.items) visit(item, scope);
    if (operand.kind !== "name") return;
    const found = lookUp(scope, operand.name);
    operand.declaration = found;
    if (found?.kind === "variable" && found.space === "shared") code.shared.add(found);
    else if (found?.kind === "routine") linkage.addressOf(found);
    else if (operand.name === "%reserved_smem_offset_1") code.shared.add(RESERVED_SHARED);
  };
  for (const { opcode, operands, scope } of routine.body ?? []) {
    if (!opcode.startsWith("call")) {
      for (const operand of operands) visit(operand, scope);
      continue;
    }
    const target = operands.find(({ kind }) => kind !== "list");
    const callee = target?.kind === "name" ? lookUp(scope, target.name) : undefined;
    if (callee?.kind !== "routine") code.callsPointers = true;
    else if (callee.body) code.callees.add(linkage.codeOf(callee));
  }
}
