// What threads do together: shuffles, votes, and block-wide reductions and scans.
import { wrap32 } from "../operations/bits.ts";
import { truthOf } from "../operations/comparisons.ts";
import { binary } from "../operations/operators.ts";
import { Refusal } from "../text/refusal.ts";
import { fits, I32, I64, ringRange, SAFE, span, U32, U64, UNBOUNDED, WIDEST } from "../values/range.ts";
import { asNumber, asScalar, bare, codeAs, named, scalar } from "../values/scalars.ts";
import {
  BOOL,
  big,
  cppOf,
  float,
  grown,
  isRanged,
  isSameType,
  join,
  type ScalarType,
  whole,
} from "../values/types.ts";
import { isUndefined, misfit, type Scalar, type Value } from "../values/value.ts";
import { zip } from "./aggregates.ts";
import { hostFunction } from "./calls.ts";
import { assuming } from "./facts.ts";
import type { Pass } from "./pass.ts";

/** The lanes that take part, which by default are all that have not returned. */
export function maskOf(mask: Value | undefined): string {
  return mask === undefined || isUndefined(mask) ? "~0u" : wrap32(mask, U32).code;
}

/** The result of code that every lane must run at this point, and once. */
export function together(pass: Pass, type: ScalarType, code: string): Scalar {
  pass.collectives++;
  return pass.stable(scalar(type, code));
}

/** A lane that takes no part gives any bits, and a check must not be left out on the strength of them. */
function anyBits(type: ScalarType): ScalarType {
  if (type.kind === "whole") return { ...type, ...([I32, U32].find((range) => fits(type, range)) ?? WIDEST) };
  return type.kind === "bigint"
    ? big([I64, U64, type].find((range) => fits(type, range)) ?? UNBOUNDED)
    : type;
}

export function shuffle(
  pass: Pass,
  kind: "" | "_up" | "_down" | "_xor",
  [value, lane, width, mask]: readonly Value[],
): Value {
  const size = isUndefined(width) ? 32 : asNumber(width).constant;
  if (![1, 2, 4, 8, 16, 32].includes(size as number))
    throw new Refusal("A shuffle's width must be a constant power of two, up to 32.");
  const from = pass.stable(wrap32(lane), "lane").code;
  const move = `[=](unsigned cn_word) { return __shfl${kind}_sync(${maskOf(mask)}, cn_word, ${from}, ${size}); }`;
  return zip(pass, [value], ([part]) => {
    const type = anyBits(asScalar(part).type);
    return together(pass, type, `cn_move(${codeAs(part, type)}, ${move})`);
  });
}

export function vote(pass: Pass, name: "ballot" | "any" | "all", test: Value, mask: Value): Scalar {
  const code = `__${name}_sync(${maskOf(mask)}, ${bare(truthOf(test).code)})`;
  return name === "ballot" ? together(pass, whole(U32), code) : together(pass, BOOL, `(${code} != 0)`);
}

/** The type of a sum over a block. */
function summed(type: ScalarType): ScalarType {
  if (!isRanged(type)) return type;
  const range = ringRange("*", type, span(0n, 1025n));
  if (type.kind === "bigint") return big(range);
  return fits(range, SAFE) ? { ...type, ...range } : float("plain", true);
}

/** `t.reduce` and `t.scan`. The scalars of a value travel as the fields of one struct. */
export function acrossBlock(
  pass: Pass,
  name: "reduce" | "scan",
  given: Value,
  operator: Value,
  initial?: Value,
): Value {
  const isSum = isUndefined(operator);
  const combine =
    operator.is === "host" && typeof operator.value === "function"
      ? hostFunction(pass, operator.value)
      : operator;
  if (!isSum && combine.is !== "callable") throw misfit("a function of two values", operator);
  const inputs = (initial === undefined || isUndefined(initial) ? [given] : [given, initial]).map((input) =>
    zip(pass, [input], ([part]) => (isSum && part.type.kind === "bool" ? asNumber(part) : asScalar(part))),
  );
  let types: ScalarType[] = [];
  zip(pass, inputs, (parts) => {
    const type = parts.map((part) => part.type).reduce(join);
    types.push(isSum ? summed(type) : type);
    return parts[0];
  });
  const fieldsOf = (struct: string): Value => {
    let at = 0;
    return zip(pass, [inputs[0]], () => named(types[at], `${struct}.v${at++}`));
  };
  const partsOf = (value: Value): Scalar[] => {
    const parts: Scalar[] = [];
    zip(pass, [inputs[0], value], ([, part]) => parts[parts.push(part) - 1]);
    return parts;
  };
  const packed = (value: Value): string =>
    `{${partsOf(value)
      .map((part, at) => bare(codeAs(part, types[at])))
      .join(", ")}}`;
  const [struct, a, b, operation, total] = ["state", "a", "b", "combine", name].map((hint) =>
    pass.name(hint),
  );
  const { exit, facts } = pass;
  pass.exit = `return ${a};`;
  for (;;) {
    // What the last try learnt of `a` and `b` was for narrower types.
    pass.facts = assuming(facts);
    const [lines, result] = pass.capture(() => {
      const pair = [fieldsOf(a), fieldsOf(b)];
      return combine.is === "callable"
        ? combine.call(pair, true)
        : zip(pass, pair, ([x, y]) => binary(pass, "+", x, y));
    });
    const next = isSum ? types : partsOf(result).map((part, at) => grown(types[at], part.type));
    if (next.every((type, at) => isSameType(type, types[at]))) {
      pass.emit(`struct ${struct} { ${types.map((type, at) => `${cppOf(type)} v${at};`).join(" ")} };`);
      pass.emitBlock(`const auto ${operation} = [&](${struct} ${a}, ${struct} ${b}) -> ${struct}`, [
        ...lines,
        { text: `return ${packed(result)};` },
      ]);
      pass.emit(";");
      break;
    }
    types = next;
  }
  pass.exit = exit;
  pass.collectives++;
  pass.emit(
    `const ${struct} ${total} = cn_block_${name}(${inputs.map((input) => struct + packed(input)).join(", ")}, ${operation});`,
  );
  return fieldsOf(total);
}
