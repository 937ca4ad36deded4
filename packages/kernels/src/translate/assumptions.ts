// Dividing by a parameter is slow if that may be 0, or if the thread's index may have more than 32 bits. A kernel that
// does so gets a second translation, for the usual launch in which neither is the case.
import { span } from "../values/range.ts";
import { whole } from "../values/types.ts";
import type { Bounds, Form } from "../values/value.ts";
import { type Rendered, textOfLines } from "./lines.ts";
import { relabel, rolled } from "./render.ts";

/** Two such numbers can be added in 32 bits. */
const MOST = (1n << 30n) - 1n;

export interface Assumptions {
  /** It is the same for every thread, so they all meet one copy of a barrier. */
  readonly test: string;
  readonly bounds: Bounds;
}

function namesIn(form: Form, depth = 8): string[] {
  if (depth === 0) return [];
  if ("caps" in form) return form.caps.flatMap((part) => namesIn(part, depth - 1));
  if ("sign" in form) return [form.a, form.b].flatMap((part) => namesIn(part, depth - 1));
  return form.definition ? namesIn(form.definition, depth - 1) : form.name ? [form.name] : [];
}

/** What would make the divisions in `code` quick, if any are slow. `parameters` are the kernel's C++ names. */
export function assumptionsFor(
  code: string,
  divisors: readonly Form[],
  parameters: readonly string[],
): Assumptions | undefined {
  const names = [...new Set(divisors.flatMap((form) => namesIn(form)))].filter((name) =>
    parameters.includes(name.split(".")[0]),
  );
  if (names.length === 0 || !/\bcn_(rest|quotient)\b/.test(code)) return undefined;
  const tests = names.map((name) => `${name} >= 1 && ${name} <= ${MOST}`);
  const small = whole(span(1n, MOST));
  return {
    test: [`(long long)gridDim.x * blockDim.x <= ${MOST}`, ...tests].join(" && "),
    bounds: [
      ["index_x", whole(span(0n, MOST))],
      ["grid_size_x", small],
      ...names.map((name) => [name, small] as const),
    ],
  };
}

/** The two copies under their test, unless they differ in their shared memory, which they must have in common. */
export function eitherBody(
  { test }: Assumptions,
  usual: readonly Rendered[],
  general: readonly Rendered[],
): Rendered[] | undefined {
  const isShared = ({ text }: Rendered): boolean => text.startsWith("__shared__");
  const shared = usual.filter(isShared);
  if (textOfLines(shared, false) !== textOfLines(general.filter(isShared), false)) return undefined;
  const inside = (lines: readonly Rendered[]): Rendered[] =>
    lines.filter((line) => !isShared(line)).map((line) => ({ ...line, depth: line.depth + 1 }));
  const first = [...shared, { text: `if (${test}) {`, depth: 1 }, ...inside(usual)];
  relabel(first, 0);
  const second = inside(rolled(general)).map((line) => ({
    ...line,
    text: line.text.replace(/"[^"]*"|\bcn_rest\b/g, (found) =>
      found === "cn_rest" ? "cn_rest_apart" : found,
    ),
  }));
  return [...first, { text: "} else {", depth: 1 }, ...second, { text: "}", depth: 1 }];
}
