// An index that is linear in a loop's counter is in range throughout if it is at both ends. Such a loop gets a second
// copy without those checks, which the compiler can unroll and vectorise as it does C++.
import { fits, type Range, ringRange, span, WIDEST } from "../values/range.ts";
import type { Form, Scalar } from "../values/value.ts";
import type { Copied } from "./lines.ts";
import type { IndexCheck, OpenLoop, Pass } from "./pass.ts";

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

function rangeOf(form: Form): Range {
  if ("code" in form) return form.range;
  const [a, b] = [rangeOf(form.a), rangeOf(form.b)];
  return fits(a, WIDEST) && fits(b, WIDEST)
    ? ringRange(form.sign, a, b)
    : span(WIDEST.lo - 1n, WIDEST.hi + 1n);
}

function codeOf(form: Form): string {
  const { lo, hi } = rangeOf(form);
  if (lo === hi) return `${lo}ll`;
  return "code" in form ? `(long long)${form.code}` : `(${codeOf(form.a)} ${form.sign} ${codeOf(form.b)})`;
}

function constantForm(value: bigint): Form {
  return { code: `${value}`, range: span(value) };
}

/** Rewrites forms so that they can be worked out before one loop. */
export class Hoister {
  readonly #pass: Pass;
  readonly #assigned: ReadonlySet<string>;
  /** How many names there were before the loop. */
  readonly #older: number;

  constructor(pass: Pass, { memo }: OpenLoop, older: number) {
    this.#pass = pass;
    this.#assigned = new Set(Array.from(memo.assigned, ({ name }) => name));
    this.#older = older;
  }

  /** The form with `end` for the counter, if it is linear in that and nothing else in it varies. */
  at(form: Form, counter?: string, end?: Form): Form | undefined {
    let parts = 0;
    const visit = (part: Form): [Form, isLinear: boolean] | undefined => {
      if (++parts > MOST_PARTS) return undefined;
      if ("code" in part) {
        const { name, definition } = part;
        if (name !== undefined && name === counter) return [end as Form, true];
        if (name === OPAQUE || (name !== undefined && this.#assigned.has(name))) return undefined;
        const isInside = name !== undefined && (this.#pass.names.get(name) ?? -1) >= this.#older;
        return isInside ? definition && visit(definition) : [part, false];
      }
      const [a, b] = [visit(part.a), visit(part.b)];
      if (a === undefined || b === undefined || (part.sign === "*" && a[1] && b[1])) return undefined;
      return [{ sign: part.sign, a: a[0], b: b[0] }, a[1] || b[1]];
    };
    const found = visit(form)?.[0];
    return found && fits(rangeOf(found), WIDEST) ? found : undefined;
  }

  /** The counter of a loop with this test, whose only assignment to it is `stepped`. `first` is the value that it starts with. */
  counter(
    order: Scalar["order"],
    name: string,
    stepped: Scalar,
    first: Form | undefined,
  ): Counter | undefined {
    const { form } = stepped;
    if (order === undefined || form === undefined || "code" in form || form.sign === "*") return undefined;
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

  #hoisted({ number, indices, length }: IndexCheck, { name, ends }: Counter): IndexCheck | undefined {
    const own = indices.flatMap((index) => ends.map((end) => this.at(index, name, end)));
    const size = this.at(length);
    return size && !own.includes(undefined) ? { number, indices: own as Form[], length: size } : undefined;
  }

  /** Gives the loop its tests, which may replace those of the loops inside it. It returns the checks that they make. */
  hoist(loop: OpenLoop, counter: Counter, line: Copied): IndexCheck[] {
    const checks = loop.checks.flatMap((check) => this.#hoisted(check, counter) ?? []);
    const absorbed = loop.inner.filter((inner) => {
      const all = inner.checks.map((check) => this.#hoisted(check, counter));
      return !all.includes(undefined) && checks.push(...(all as IndexCheck[])) > 0;
    });
    const tests = new Set(
      checks.flatMap(({ indices, length }) =>
        indices.flatMap((index) => {
          const { lo, hi } = rangeOf(index);
          return lo >= 0n && hi < rangeOf(length).lo
            ? []
            : [`(unsigned long long)${codeOf(index)} < ${codeOf(length)}`];
        }),
      ),
    );
    if (checks.length === 0 || tests.size > MOST_TESTS || loop.height >= MOST_HEIGHT + absorbed.length)
      return [];
    for (const inner of absorbed) inner.line.tests = [];
    line.tests = tests.size > 0 ? [...tests] : ["true"];
    line.checks = checks.map(({ number }) => number);
    return checks;
  }
}
