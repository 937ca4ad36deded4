import { commonCpp } from "../operations/bigints.ts";
import { Refusal } from "../text/refusal.ts";
import { bare, codeAs, integerOf } from "../values/scalars.ts";
import { cppOf, float, isFlawed } from "../values/types.ts";
import { misfit, type Scalar, type Value } from "../values/value.ts";
import { asAggregate, entriesOf } from "./aggregates.ts";
import { quoted } from "./lines.ts";
import type { Pass } from "./pass.ts";

/** As many as the GPU's printf takes. */
const MOST_VALUES = 32;

function formatOf(value: Scalar): [format: string, code: string] {
  const { type, code } = value;
  if (type.kind === "address") throw misfit("something that can be printed", value);
  if (type.kind === "bool") return ["%s", `${code} ? "true" : "false"`];
  if (type.kind === "float" || isFlawed(type))
    return [cppOf(type) === "float" ? "%.7g" : "%.16g", codeAs(value, float("plain"))];
  const cpp = commonCpp(type);
  if (!cpp.includes("long")) return ["%.16g", `(double)${code}`];
  return [cpp === "long long" ? "%lld" : "%llu", integerOf(value, cpp)];
}

/** Prints a line, with spaces between the values. */
export function print(pass: Pass, values: readonly Value[]): void {
  const codes: string[] = [];
  const show = (value: Value): string => {
    pass.step();
    if (value.is === "text") return value.parts.map(show).join("");
    if (value.is === "scalar") {
      const [format, code] = formatOf(value);
      codes.push(bare(code));
      return format;
    }
    const whole = asAggregate(pass, value);
    if (whole?.shape === "tuple")
      return `[${entriesOf(whole)
        .map(([, item]) => show(item))
        .join(", ")}]`;
    if (whole?.shape === "object")
      return `{ ${entriesOf(whole)
        .map(([key, item]) => `${key.replaceAll("%", "%%")}: ${show(item)}`)
        .join(", ")} }`;
    if (value.is !== "host" || typeof value.value === "function")
      throw misfit("something that can be printed", value);
    return String(value.value).replaceAll("%", "%%").replaceAll("\0", "");
  };
  const format = `${values.map(show).join(" ")}\n`;
  if (codes.length > MOST_VALUES)
    throw new Refusal(`t.print takes at most ${MOST_VALUES} values. Print them in several lines.`);
  pass.emit(`printf(${[quoted(format), ...codes].join(", ")});`);
}
