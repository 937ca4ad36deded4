// The statements of a blocking function.
import type { PlannedArgument, PlannedFunction } from "../plan/functions.ts";
import type { LibraryPlan } from "../plan/index.ts";
import { bySlot, inputList, outputsOf, parameterName, releasedSlot, resultType } from "./signatures.ts";

/** How far above its slot a direct call's output lies, as in the marshalling layer's frame. */
const DIRECT_OUTPUTS = 256;
const DIRECT_INPUT = /^\$\.(i32|u32|i64|u64|size|address|f32|f64)$/;
const DIRECT_OUTPUT = /^\$\.output\((\$\.(?:i32|u32|i64|u64|size|address|f32|f64))\)$/;
const ATTRIBUTE = /^\$\.tagged\(\$\.sibling\((-?\d+), [$.\w]+\), \$\.output\(\$\.attribute\((\w+\(\))\)\)\)$/;
const CALL = ["const status = routine.call();", "if (status !== 0) routine.check(status);"];
const PACKED = "$.kernelArguments(true)";
const TEXT = "$.string";

/** Whether the function can fill the frame itself: nothing in it needs scratch memory or runs the caller's code. */
function isDirect(plan: LibraryPlan, fn: PlannedFunction): boolean {
  const packs = fn.arguments.some(({ codec }) => codec === PACKED);
  const simple = ({ name, codec, input, output, explains }: PlannedArgument): boolean => {
    if (packs && (codec === PACKED || name === "extra")) return true;
    if (input !== undefined) return output === undefined && (DIRECT_INPUT.test(codec) || codec === TEXT);
    return output !== undefined && !explains && (DIRECT_OUTPUT.test(codec) || ATTRIBUTE.test(codec));
  };
  return fn.hot && !fn.status && releasedSlot(plan, fn) === undefined && fn.arguments.every(simple);
}

/** A direct function's first lines, which send its less usual inputs through its plan. */
function guards(fn: PlannedFunction): string[] {
  const planned = `return routine.run(${inputList(fn)}) as ${resultType(fn)};`;
  return fn.arguments.flatMap((argument) => {
    const { codec, slot } = argument;
    if (codec === TEXT) return [`if (!$.putText(${8 * slot}, ${parameterName(argument)})) ${planned}`];
    if (codec === PACKED) {
      const given = `${8 * slot}, args, "${fn.name}: args"`;
      return [
        `if (ArrayBuffer.isView(args)) $.putPacked(${given});`,
        `else if (Array.isArray(args)) $.putListed(${given});`,
        `else ${planned}`,
      ];
    }
    const [, distance, table] = ATTRIBUTE.exec(codec) ?? [];
    if (!table) return [];
    const tag = parameterName(bySlot(fn)[slot + Number(distance) / 8]);
    return [`const scalar = $.scalarAttribute(${table}, ${tag});`, `if (!scalar) ${planned}`];
  });
}

function directBody(fn: PlannedFunction): string[] {
  const label = (argument: PlannedArgument): string => `"${fn.name}: ${parameterName(argument)}"`;
  const lines = guards(fn);

  for (const argument of bySlot(fn)) {
    const { codec, input, output, slot } = argument;
    if (output !== undefined) lines.push(`$.putOutput(${8 * slot});`);
    else if (input !== undefined && codec !== PACKED && codec !== TEXT) {
      lines.push(`${codec}.write(${8 * slot}, ${parameterName(argument)}, ${label(argument)});`);
    }
  }
  lines.push(...CALL);
  const outputs = outputsOf(fn);
  const read = ({ codec, slot, output }: PlannedArgument): string =>
    `${DIRECT_OUTPUT.exec(codec)?.[1] ?? "scalar"}.read(${DIRECT_OUTPUTS + 8 * slot}) as ${output}`;
  if (outputs.length === 1) lines.push(`return ${read(outputs[0])};`);
  else if (outputs.length > 1)
    lines.push(`return { ${outputs.map((o) => `${o.outputName}: ${read(o)}`).join(", ")} };`);
  else if (fn.notReady !== undefined) lines.push("return status === 0;");
  return lines;
}

const encodesTensorMap = (fn: PlannedFunction): boolean => fn.name.startsWith("tensorMapEncode");

/** Reads the arrays first, since reading one may run the caller's code, which may use the slots. */
function tensorMapBody(fn: PlannedFunction): string[] {
  const label = ({ name }: PlannedArgument): string => `"${fn.name}: ${name}"`;
  const arrays = fn.arguments.filter(({ items }) => items);
  const push = (array: PlannedArgument): string => {
    const { codec, length } = array.items as NonNullable<PlannedArgument["items"]>;
    const wanted = /^\w+$/.test(length) ? length : `Math.max(0, ${length})`;
    return `const ${array.name}At = $.push${codec.slice(2).toUpperCase()}(${array.name}, ${wanted}, ${label(array)});`;
  };
  const put = (argument: PlannedArgument): string => {
    const { items, output, slot, name, codec } = argument;
    if (output) return `const ${name} = $.putTensorMap(${8 * slot});`;
    return items
      ? `$.putPointer(${8 * slot}, ${name}At);`
      : `${codec}.write(${8 * slot}, ${name}, ${label(argument)});`;
  };
  const [{ name: map }] = outputsOf(fn);
  const steps = [
    `const ${arrays[0].items?.length} = $.lengthOf(${arrays[0].name}, ${label(arrays[0])});`,
    ...arrays.map(push),
    ...bySlot(fn).map(put),
    ...CALL,
    `return ${map};`,
  ];
  return [
    "const top = $.stackTop();",
    "try {",
    ...steps.map((step) => `  ${step}`),
    "} finally {",
    "  $.setStackTop(top);",
    "}",
  ];
}

export function bodyOf(plan: LibraryPlan, fn: PlannedFunction): string[] {
  if (encodesTensorMap(fn)) return tensorMapBody(fn);
  return isDirect(plan, fn) ? directBody(fn) : [`return routine.run(${inputList(fn)}) as ${resultType(fn)};`];
}
