// Writes loops whose indices are near the ends of their memory, where a check that is wrongly left out would show.
import type { Dice } from "./dice.ts";
import { LENGTH } from "./values.ts";

class IndexWriter {
  readonly #dice: Dice;
  /** Small whole numbers, some of which may be negative. */
  #names = ["n", "m", "q"];
  #count = 0;

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  #leaf(): string {
    const dice = this.#dice;
    return dice.below(5) ? dice.pick(this.#names.slice(dice.below(2) ? -2 : 0)) : `${dice.below(4)}`;
  }

  #size(): string {
    return this.#dice.pick(["n", "m", "2", "4", `${LENGTH}`, `${LENGTH + 1}`, "m_i32.length"]);
  }

  #sum(): string {
    const [a, b] = [this.#leaf(), this.#leaf()];
    return this.#dice.pick([a, a, `(${a} + ${b})`, `(${a} - ${b})`, `(${a} * ${b})`]);
  }

  #bounded(): string {
    const dice = this.#dice;
    const [value, size] = [dice.below(6) ? this.#sum() : "m_i8[n & 7]", this.#size()];
    return dice.pick([
      value,
      `(${value} % ${size})`,
      `((${value} + ${size}) % ${size})`,
      `(${value} & (${size} - 1))`,
      `Math.min(Math.max(${value}, 0), ${size} - 1)`,
      `Math.max(Math.min(${value}, ${size} - 1), 0)`,
      `Math.max(${value}, ${this.#leaf()})`,
      `Math.min(${value}, ${size})`,
    ]);
  }

  #index(): string {
    const [a, b, by] = [this.#bounded(), this.#bounded(), this.#leaf()];
    return this.#dice.pick([a, a, a, a, `${a} * ${by} + ${b}`, `${a} - ${b}`, `7 - ${a}`, `${a} * ${b}`]);
  }

  #declaring(write: (name: string, rest: () => string) => string, depth: number): string {
    const name = `v${this.#count++}`;
    return write(name, () => {
      const outer = this.#names;
      this.#names = [...outer, name];
      const text = this.block(depth - 1);
      this.#names = outer;
      return text;
    });
  }

  #statement(depth: number): string {
    const dice = this.#dice;
    const [sum, total] = [this.#sum(), dice.pick(["r", "s"])];
    const nested = (write: (name: string, rest: () => string) => string) => () =>
      this.#declaring(write, depth);
    // Only the ranges tell whether an index into `few` needs its check. A loop may run until it passes `q`, so that is capped.
    const simple = [
      2,
      () => `${total} += m_u8[${this.#index()}] & 1;`,
      () => `m_i32[${this.#index()}]++;`,
      () => `${total} ${dice.pick(["+=", "-="])} ${dice.pick(["1", "1", "2", sum, "r"])};`,
      () =>
        `if (${sum} >= 0 && ${sum} < ${4 + dice.below(2)}) { ${dice.pick(["", "", "q < 9 && q++;"])} few[${sum}]++; }`,
      () => `few[${total} >> ${dice.below(4)}]++;`,
    ];
    if (depth === 0) return dice.choose(...simple);
    const [start, end, step] = [
      dice.pick(["0", "0", "-1", sum]),
      dice.pick([this.#size(), "3"]),
      1 + dice.below(2),
    ];
    const real = dice.pick(["f", "g2", "m_f32[n & 7]", `t.f32(${sum}) / 2`, `${sum} * 0.75`]);
    return dice.choose(
      ...simple,
      6,
      nested(
        (k, rest) =>
          `for (let ${k} = ${start}; ${k} <${dice.pick(["", "="])} ${end}; ${k} += ${step}) { ${rest()} }`,
      ),
      2,
      nested((k, rest) => `for (let ${k} = ${end} - 1; ${k} >= ${start}; ${k} -= ${step}) { ${rest()} }`),
      nested((k, rest) => `{ const ${k} = ${this.#bounded()}; if (${k} < 9 && ${k} > -9) { ${rest()} } }`),
      4,
      nested((k, rest) => {
        const rounded = `Math.${dice.pick(["floor", "ceil", "trunc", "round"])}(${real})`;
        const first = dice.pick(["", "", "", "r++,", "m_i32[0]++,"]);
        return `{ const ${k} = (${first} ${rounded}); numbers[2] = 1 / ${k}; if (!(${k} < 9 && ${k} > -9)) return; m_u8[${k} & 7] += m_u8[Math.abs(${k}) % 8]; ${rest()} }`;
      }),
    );
  }

  block(depth: number): string {
    return Array.from({ length: 1 + this.#dice.below(2) }, () => this.#statement(depth)).join("\n");
  }
}

export function indexingBody(dice: Dice): string {
  return `{
let [n, m, q, r, s] = [${dice.pick(["a & 7", "a % 9"])}, ${dice.pick(["(b & 7) + 1", "b & 3"])}, d % 3, 0, 0];
const [few, g2] = [t.local("i32", 4), c * 0.5];
${new IndexWriter(dice).block(3)}
[numbers[0], numbers[1], numbers[3]] = [r, s, few[0] + 10 * few[1] + 100 * few[2] + 1000 * few[3]];
}`;
}
