// An index that is linear in a loop's counter is in range throughout if it is at both ends. Such a loop gets a second
// copy without those checks, which the compiler can unroll and vectorise as it does C++.
import {
  capped,
  codeOf,
  combined,
  constantForm,
  exactly,
  rangeOf,
  replaced,
  type Spread,
  UNKNOWN,
} from "../values/forms.ts";
import { fits, hull, overlap, span, WIDEST } from "../values/range.ts";
import { isRanged } from "../values/types.ts";
import type { Form, Leaf, Scalar } from "../values/value.ts";
import type { Facts } from "./facts.ts";
import type { Copied } from "./lines.ts";
import type { Extreme, IndexCheck, OpenLoop, Pass } from "./pass.ts";

/** The variable that a loop counts with, and the least and greatest values that its body can see, in either order. */
export interface Counter {
  readonly name: string;
  readonly ends: readonly [Form, Form];
}

const MOST_PARTS = 64;
const MOST_TESTS = 64;
/** Each level of copies doubles the code inside it. */
const MOST_HEIGHT = 2;
/** The name of a part that no outer loop may take for unchanging. */
const OPAQUE = "?";

/** The test, unless the ranges prove it. */
function testOf({ form, side }: Extreme, length: Form): string[] {
  const { lo, hi } = rangeOf(form);
  const mayBeLow = side !== "high" && lo < 0n;
  if (side === "low" || hi < rangeOf(length).lo) return mayBeLow ? [`${codeOf(form)} >= 0`] : [];
  return [`${mayBeLow ? "(unsigned long long)" : ""}${codeOf(form)} < ${codeOf(length)}`];
}

/** Rewrites forms so that they can be worked out before one loop. */
export class Hoister {
  readonly #pass: Pass;
  readonly #assigned: ReadonlySet<string>;
  /** How many names there were before the loop. */
  readonly #older: number;
  /** What holds where it starts. */
  readonly #entry: Facts | undefined;

  constructor(pass: Pass, { memo }: OpenLoop, older: number, entry: Facts | undefined) {
    this.#pass = pass;
    this.#assigned = new Set(Array.from(memo.assigned, ({ name }) => name));
    this.#older = older;
    this.#entry = entry;
  }

  #atEntry(leaf: Leaf): Leaf {
    const { name, range, declared = range } = leaf;
    const known = name === undefined ? undefined : this.#entry?.rangeOf(name);
    return { ...leaf, declared, range: known && isRanged(known) ? overlap(declared, known) : declared };
  }

  /** The form's bounds, if they are linear in the counter and nothing else in them varies. */
  #spread(form: Form, counter?: Leaf): Spread {
    let parts = 0;
    const visit = (part: Form): Spread => {
      if (++parts > MOST_PARTS) return UNKNOWN;
      if ("sign" in part) return combined(part.sign, visit(part.a), visit(part.b));
      if ("caps" in part) return capped(part, part.caps.map(visit), part.dividend && visit(part.dividend));
      const { name, definition } = part;
      if (name !== undefined && name === counter?.name) return exactly(counter, true);
      if (name === OPAQUE || (name !== undefined && this.#assigned.has(name))) return UNKNOWN;
      const isInside = name !== undefined && (this.#pass.names.get(name) ?? -1) >= this.#older;
      return isInside ? (definition ? visit(definition) : UNKNOWN) : exactly(this.#atEntry(part), false);
    };
    return visit(form);
  }

  /** The form, if nothing in it varies. */
  at(form: Form): Form | undefined {
    const { lows, highs } = this.#spread(form);
    return lows && lows === highs && fits(rangeOf(lows[0]), WIDEST) ? lows[0] : undefined;
  }

  /** The counter of a loop with this test, whose only assignment to it is `stepped`. `first` is the value that it starts with. */
  counter(
    order: Scalar["order"],
    name: string,
    stepped: Scalar,
    first: Form | undefined,
  ): Counter | undefined {
    const { form } = stepped;
    if (order === undefined || form === undefined || !("sign" in form) || form.sign === "*") return undefined;
    if (!("code" in form.a) || form.a.name !== name || rangeOf(form.b).lo < 1n) return undefined;
    const [own, other] = form.sign === "+" ? [order.low, order.high] : [order.high, order.low];
    const limit = own.name === name && other.form ? this.at(other.form) : undefined;
    if (limit === undefined) return undefined;
    const start = (first && this.at(first)) ?? form.a;
    let last: Form = order.isStrict
      ? { sign: form.sign === "+" ? "-" : "+", a: limit, b: constantForm(1n) }
      : limit;
    const [step, distance] = [rangeOf(form.b), { sign: "-", a: last, b: start } as const];
    const [from, reach] = [rangeOf(start), rangeOf(distance)];
    if (step.lo === step.hi && step.lo > 1n && fits(reach, WIDEST)) {
      const code = `(${codeOf(start)} + ${codeOf(distance)} / ${step.lo} * ${step.lo})`;
      const all = rangeOf(last);
      last =
        reach.lo === reach.hi
          ? { sign: "+", a: start, b: constantForm((reach.lo / step.lo) * step.lo) }
          : { code, range: span(from.lo, from.hi, all.lo, all.hi), name: OPAQUE };
    }
    return { name, ends: [start, last] };
  }

  /** What must be tested at the loop's two ends. */
  #extremes({ form, side }: Extreme, { name, ends }: Counter): Extreme[] | undefined {
    const counter = { code: name, name, range: hull(...ends.map(rangeOf)) };
    const { lows, highs, dividends } = this.#spread(form, counter);
    if ((side !== "high" && !lows) || (side !== "low" && !highs)) return undefined;
    const on = (own: Extreme["side"], forms: readonly Form[] = []): Extreme[] =>
      forms.flatMap((each) => ends.map((end) => ({ form: replaced(each, counter, end), side: own })));
    const bounds = [...on("low", side === "high" ? [] : lows), ...on("high", side === "low" ? [] : highs)];
    const all = [...(lows === highs ? on(side, lows) : bounds), ...on("low", dividends)];
    // Bounds that are too loose ever to pass would keep the loop's other checks too.
    const mayPass = (each: Extreme): boolean => each.side !== "low" || rangeOf(each.form).hi >= 0n;
    return all.every((each) => fits(rangeOf(each.form), WIDEST) && mayPass(each)) ? all : undefined;
  }

  #hoisted({ number, indices, length }: IndexCheck, counter: Counter): IndexCheck | undefined {
    const own = indices.map((index) => this.#extremes(index, counter));
    const size = this.at(length);
    return size && !own.includes(undefined)
      ? { number, indices: own.flat() as Extreme[], length: size }
      : undefined;
  }

  /** Gives the loop its tests, which may replace those of the loops inside it. It returns the checks that they make. */
  hoist(loop: OpenLoop, counter: Counter, line: Copied): IndexCheck[] {
    const checks = loop.checks.flatMap((check) => this.#hoisted(check, counter) ?? []);
    const absorbed = loop.inner.filter((inner) => {
      const all = inner.checks.map((check) => this.#hoisted(check, counter));
      return !all.includes(undefined) && checks.push(...(all as IndexCheck[])) > 0;
    });
    const tests = new Set(
      checks.flatMap(({ indices, length }) => indices.flatMap((index) => testOf(index, length))),
    );
    if (checks.length === 0 || tests.size > MOST_TESTS || loop.height >= MOST_HEIGHT + absorbed.length)
      return [];
    for (const inner of absorbed) inner.line.tests = [];
    line.tests = tests.size > 0 ? [...tests] : ["true"];
    line.checks = checks.map(({ number }) => number);
    return checks;
  }
}
