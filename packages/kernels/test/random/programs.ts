// Writes random functions in the subset. One text serves the kernel and its reference, which alone rounds
// what is in «» to an f32, and alone has what is in ⟦⟧.

/** `num` is a number with no f32 or f64 in it. A `big` has at most 64 bits and a sign. */
type Kind = "num" | "f32" | "f64" | "big" | "bool";

export const MEMORIES = {
  bool: "bool",
  u8: "num",
  i8: "num",
  u16: "num",
  i16: "num",
  u32: "num",
  i32: "num",
  u64: "big",
  i64: "big",
  f8e4m3: "f32",
  f8e5m2: "f32",
  f16: "f32",
  bf16: "f32",
  f32: "f32",
  f64: "f64",
} as const;

/** The parameters, after a memory `m_<type>` of each type the logs `numbers` and `bigints`, and `grid`, a transposed view of `m_i32`. */
export const SCALARS = {
  a: "i32",
  b: "i32",
  c: "u32",
  d: "i8",
  e: "u16",
  f: "f32",
  g: "f64",
  h: "i64",
  k: "u64",
  p: "bool",
} as const;

export const LOG_LENGTH = 48;
export const LENGTH = 8;

export const NUMBERS = [
  ...[0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 10, 31, 32, 33, 127, 128, 255, 256, 65535, 65536, 2 ** 24 + 1],
  ...[2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 1, 2654435761, 2 ** 53 - 1, 2 ** 53],
];
export const FRACTIONS = [0.5, 1.5, 2.5, 0.1, 0.49999999999999994, 1e-40, 1e19, 1e300, 65520, Infinity, NaN];
export const BIGINTS = [0n, 1n, 2n, 3n, 7n, 255n, 2n ** 31n, 2n ** 32n + 1n, 2n ** 63n - 1n, 2n ** 63n];

export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  below(count: number): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x7feb352d);
    bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
    return Math.floor((((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32) * count);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** Runs one of the choices. A number before one is its weight. */
  choose(...choices: (number | (() => string))[]): string {
    const weight = (at: number) => (typeof choices[at - 1] === "number" ? choices[at - 1] : 1) as number;
    const all = choices.flatMap((each, at) => (typeof each === "number" ? [] : Array(weight(at)).fill(each)));
    return this.pick(all)();
  }
}

interface Name {
  readonly text: string;
  readonly role:
    | "value"
    | "variable"
    | "counter"
    | "memory"
    | "cursor"
    | "grid"
    | "tuple"
    | "object"
    | "helper";
  readonly kind: Kind;
  readonly parameters?: readonly Kind[];
}

const KINDS: Kind[] = ["num", "num", "num", "num", "num", "f32", "f64", "big", "bool"];
const COMPARISONS = ["<", "<=", ">", ">=", "===", "!==", "==", "!="];
const ROUNDINGS = ["floor", "ceil", "trunc", "round"];

class Writer {
  readonly #dice: Dice;
  #names: Name[] = [];
  #jumps: string[] = [];
  #result: Kind | undefined;
  #count = 0;
  #logged = 0;
  /** One index in this many may be anything. */
  readonly #care: number;

  constructor(dice: Dice) {
    this.#dice = dice;
    this.#care = dice.pick([3, 8, 1000]);
    for (const [text, type] of Object.entries(SCALARS))
      this.#names.push({ text, role: "variable", kind: MEMORIES[type] });
    this.#names.push({ text: "grid", role: "grid", kind: "num" });
    for (const [type, kind] of Object.entries(MEMORIES))
      this.#names.push({ text: `m_${type}`, role: "memory", kind });
  }

  #fresh(): string {
    return `v${this.#count++}`;
  }

  #declare(role: Name["role"], kind: Kind, text = this.#fresh()): string {
    this.#names.push({ text, role, kind });
    return text;
  }

  /** Later names are likelier, so that what is declared gets used. */
  #find(kind: Kind | undefined, ...roles: Name["role"][]): Name | undefined {
    const found = this.#names.filter(
      (each) => roles.includes(each.role) && (kind ?? each.kind) === each.kind,
    );
    return this.#dice.pick(this.#dice.below(2) ? found.slice(-3) : found);
  }

  #scoped(write: () => string, ...jumps: string[]): string {
    const [names, outer] = [this.#names, this.#jumps];
    [this.#names, this.#jumps] = [[...names], [...outer, ...jumps]];
    const text = write();
    [this.#names, this.#jumps] = [names, outer];
    return text;
  }

  #signed(values: readonly unknown[], suffix = ""): string {
    const text = `${this.#dice.pick(values)}${suffix}`;
    return this.#dice.below(4) ? text : `(-${text})`;
  }

  #small(): string {
    return `${this.#dice.below(9)}`;
  }

  #index(depth: number, length = LENGTH): string {
    const dice = this.#dice;
    const counter = this.#find("num", "counter")?.text;
    if (counter !== undefined && dice.below(3) > 0)
      return dice.choose(
        4,
        () => counter,
        () => `${counter} ${dice.pick(["+", "-"])} ${dice.below(2)}`,
        () => `${length - 1} - ${counter}`,
        () => `${counter} * ${dice.below(3)} + ${this.#find("num", "counter")?.text}`,
      );
    if (dice.below(this.#care) > 0) return `${this.number(depth - 1)} & ${length - 1}`;
    return dice.choose(
      2,
      () => this.number(depth - 1),
      () => `${this.number(depth - 1)} % ${length}`,
      () => `(${this.number(depth - 1)} >>> 0) % ${length + dice.below(2)}`,
      () => `Math.min(Math.max(${this.number(depth - 1)}, ${dice.below(2) - 1}), ${length - dice.below(2)})`,
      () => `Math.floor(${this.of("f32", depth - 1)})`,
      () => this.of("big", depth - 1),
    );
  }

  #element(kind: Kind, depth: number): string | undefined {
    const memory = this.#find(kind, "memory");
    return memory && `${memory.text}[${this.#index(depth)}]`;
  }

  #literal(kind: Kind): string {
    if (kind === "bool") return this.#dice.pick(["true", "false", "!0"]);
    if (kind === "big") return this.#signed(BIGINTS, "n");
    const whole = this.#signed(this.#dice.below(2) ? NUMBERS.slice(0, 12) : NUMBERS);
    if (kind === "num") return this.#dice.below(12) ? whole : this.#signed(FRACTIONS);
    return `t.${kind}(${this.#dice.below(2) ? whole : this.#signed(FRACTIONS)})`;
  }

  #leaf(kind: Kind): string {
    const name = this.#find(kind, "value", "variable", "counter");
    return name && this.#dice.below(4) ? name.text : this.#literal(kind);
  }

  /** What every kind has. */
  #common(kind: Kind, depth: number): string {
    const dice = this.#dice;
    const next = () => this.of(kind, depth - 1);
    const using = (role: Name["role"], write: (name: Name) => string) => () => {
      const name = this.#find(kind, role);
      return name ? write(name) : next();
    };
    return dice.choose(
      3,
      () => this.#element(kind, depth) ?? next(),
      2,
      () => `(${this.of("bool", depth - 1)} ? ${next()} : ${next()})`,
      () => `(${next()} ${dice.pick(["&&", "||"])} ${next()})`,
      using("variable", ({ text }) => `(${text} ${dice.pick(["=", "=", "||=", "&&="])} ${next()})`),
      () => `(${this.#effect(depth - 1)}, ${next()})`,
      using("tuple", ({ text }) => `⟦checked⟧(${text})[Number(${this.#index(depth, 2)}) + zero]`),
      using("grid", ({ text }) => `${text}.get(${this.#index(depth, 2)}, ${this.#index(depth, 4)})`),
      using("object", ({ text }) => `{ ...${text}, z: (${text}.x = ${next()}) }.${dice.pick(["x", "z"])}`),
      4,
      using("helper", ({ text, parameters = [] }) => {
        const memory = this.#find("num", "memory")?.text;
        const object = this.#find("num", "object")?.text ?? "{ x: 1, y: 2 }";
        const args = parameters.map((each) => this.of(each, depth - 1));
        return `${text}(t, zero, numbers, bigints, ${memory}, ${object}, ${args.join(", ")})`;
      }),
    );
  }

  number(depth: number): string {
    return this.of("num", depth);
  }

  #plain(depth: number): string {
    const dice = this.#dice;
    const n = () => this.number(depth - 1);
    const any = () => this.of(dice.pick(KINDS.filter((kind) => kind !== "big")), depth - 1);
    return dice.choose(
      8,
      () => `(${n()} ${dice.pick(["+", "-", "*"])} ${n()})`,
      3,
      () => `(${n()} % ${n()})`,
      () => `(${n()} / ${n()})`,
      3,
      () => `Math.${dice.pick(ROUNDINGS)}(${n()} / ${n()})`,
      () => `((${n()} / ${n()}) ${dice.pick(["|", ">>>"])} 0)`,
      5,
      () => `(${any()} ${dice.pick(["&", "|", "^", "<<", ">>", ">>>"])} ${any()})`,
      2,
      () => `(${dice.pick(["-", "-", "~", "+"])}${n()})`,
      3,
      () => `Math.${dice.pick(["min", "max", "imul"])}(${n()}, ${n()})`,
      2,
      () => `Math.${dice.pick(["abs", "abs", "sign", "clz32", "fround", "sqrt", ...ROUNDINGS])}(${n()})`,
      () => `Math.${dice.pick(ROUNDINGS)}(${this.of("f32", depth - 1)})`,
      () =>
        `t.${dice.pick(["i8", "u8", "i16", "u16", "i32", "u32"])}(${this.of(dice.pick(KINDS), depth - 1)})`,
      () => `t.popCount(${n()})`,
      () => `t.${dice.pick(["index", "threadIdx", "blockDim", "gridSize"])}.${dice.pick(["x", "y"])}`,
      () => {
        const type = dice.pick(["u8", "i16", "i32", "u32"]);
        const name = dice.pick(["Add", "Sub", "Max", "Xor", "Exchange"]);
        return this.#result ? n() : `t.atomic${name}(m_${type}, ${this.#index(depth)}, t.${type}(${n()}))`;
      },
      () => `Number(${this.of(dice.pick(["big", "bool"]), depth - 1)})`,
      () => `(t.i8(${n()}) ** ${dice.below(7)})`,
      () => `${this.#find(undefined, "memory")?.text}.length`,
      () => {
        const name = this.#find("num", "variable")?.text;
        return name ? dice.pick([`(${name}++)`, `(--${name})`, `(${name} += ${n()})`]) : n();
      },
      () => `Math.max(...${this.#find("num", "tuple")?.text ?? "[1]"}, ${n()})`,
    );
  }

  #float(kind: "f32" | "f64", depth: number): string {
    const dice = this.#dice;
    const round = (text: string) => (kind === "f32" ? `«${text}»` : `(${text})`);
    const own = () => this.of(kind, depth - 1);
    const other = () => {
      const lower = () => this.of(kind === "f64" ? dice.pick(["num", "f32"]) : "num", depth - 1);
      const mixed = () => `${this.of("bool", depth - 1)} ? ${lower()} : ${own()}`;
      return round(dice.choose(3, own, 3, lower, mixed));
    };
    const pair = (between: string) => (dice.below(2) ? own() + between + other() : other() + between + own());
    const casts = kind === "f32" ? ["f32", "f32", "f16", "bf16", "f8e4m3", "f8e5m2"] : ["f64"];
    return dice.choose(
      7,
      () => round(pair(` ${dice.pick(["+", "-", "*", "/", "%"])} `)),
      2,
      () => `Math.${dice.pick(["min", "max"])}(${pair(", ")})`,
      2,
      () =>
        round(
          `Math.${dice.pick(["abs", "sign", "sqrt", "fround", ...(kind === "f64" ? ROUNDINGS : [])])}(${own()})`,
        ),
      () => `(-${own()})`,
      2,
      () => `t.${dice.pick(casts)}(${this.of(dice.pick(KINDS), depth - 1)})`,
    );
  }

  #bigint(depth: number): string {
    const dice = this.#dice;
    const b = () => this.of("big", depth - 1);
    const count = () =>
      dice.choose(
        () => `${dice.below(70)}n`,
        () => `(${b()} & 127n)`,
      );
    const wide = (): string =>
      dice.choose(
        4,
        () => `${b()} ${dice.pick(["+", "-", "*", "&", "|", "^"])} ${b()}`,
        () => `(${wide()}) ${dice.pick(["+", "-", "*", "^"])} (${wide()})`,
        () => `${b()} << ${count()}`,
        () => `${dice.pick(["-", "~"])}${b()}`,
        () => `${b()} ** ${1 + dice.below(3)}n`,
      );
    const divisor = () => (dice.below(this.#care) ? `(${b()} || 3n)` : b());
    return dice.choose(
      5,
      () => `BigInt.as${dice.pick(["Int", "Uint"])}N(${dice.pick([64, 64, 64, 33, 8, 1])}, ${wide()})`,
      () => `((${wide()}) & ${dice.pick(BIGINTS)}n)`,
      2,
      () => `(${b()} ${dice.pick(["/", "%"])} ${divisor()})`,
      () => `(${b()} >> ${count()})`,
      () => `((t.u64(${b()}) * t.u64(${b()})) ${dice.pick([">> 64n", "% 0xfffffffffffffffbn"])})`,
      () => `BigInt(${this.number(depth - 1)} ${dice.pick(["| 0", ">>> 0"])})`,
      () => `t.${dice.pick(["i64", "u64"])}(${this.of(dice.pick(KINDS), depth - 1)})`,
    );
  }

  #test(depth: number): string {
    const dice = this.#dice;
    const of = (kind: Kind) => this.of(kind, depth - 1);
    const compared = (left: string, right: string) => `(${left} ${dice.pick(COMPARISONS)} ${right})`;
    const tests = [
      "Number.isNaN",
      "Number.isFinite",
      "Number.isInteger",
      "Number.isSafeInteger",
      "!",
      "Boolean",
    ];
    return dice.choose(
      4,
      () => compared(this.#leaf("num"), of("num")),
      2,
      () => compared(of("num"), dice.below(2) ? this.#leaf("num") : this.#small()),
      () =>
        compared(
          of("f32"),
          dice.choose(
            () => of("f32"),
            () => `«${this.#literal("num")}»`,
          ),
        ),
      () => compared(of("f32"), `(${of("num")} + zero)`),
      () => compared(of("f64"), of(dice.pick(["num", "f32", "f64"]))),
      () =>
        compared(
          of("big"),
          dice.choose(
            3,
            () => of("big"),
            () => `(${of("num")} | 0)`,
          ),
        ),
      2,
      () => `(${dice.pick(tests)}(${of(dice.pick(KINDS))}))`,
      () => `Object.is(${of("num")}, ${dice.pick(["0", "-0", "NaN", of("num")])})`,
      3,
      () => `(${of("bool")} ${dice.pick(["&&", "||"])} ${of("bool")})`,
    );
  }

  of(kind: Kind, depth: number): string {
    if (depth <= 0 || this.#dice.below(6) === 0) return this.#leaf(kind);
    if (this.#dice.below(4) === 0) return `(${this.#common(kind, depth)})`;
    if (kind === "num") return this.#plain(depth);
    if (kind === "big") return this.#bigint(depth);
    return kind === "bool" ? this.#test(depth) : this.#float(kind, depth);
  }

  #log(kind: Kind, value: string): string {
    return `${kind === "big" ? "bigints" : "numbers"}[${this.#logged++ % LOG_LENGTH}] = ${value}`;
  }

  /** An expression that is run for what it changes. */
  #effect(depth: number): string {
    const dice = this.#dice;
    const kind = dice.pick(KINDS);
    const value = () => this.of(kind, depth);
    const variable = this.#find(kind, "variable")?.text;
    const logged = () => this.#log(kind, value());
    const signs = ["+", "+", "-", "*", "%", ...(kind === "num" ? ["&", "|", "^", "<<", ">>", ">>>"] : ["/"])];
    const isNumber = kind !== "big" && kind !== "bool";
    const stored = () => (isNumber ? this.of(dice.pick([kind, "num", "f32", "f64"]), depth) : value());
    const using = (role: Name["role"], write: (text: string) => string) => () => {
      const name = this.#find(kind, role);
      return name ? write(name.text) : logged();
    };
    return dice.choose(
      3,
      logged,
      3,
      using("variable", (text) => `${text} = ${value()}`),
      3,
      () => {
        if (!variable || !isNumber) return logged();
        const change = `${variable} ${dice.pick(signs)}= `;
        return kind === "f32"
          ? `${change}«${this.number(depth)}»⟦, ${variable} = «${variable}»⟧`
          : change + value();
      },
      3,
      using("memory", (text) => `${text}[${this.#index(depth)}] = ${stored()}`),
      using("memory", (text) =>
        kind === "num" ? `${text}[${this.#index(depth)}] ${dice.pick(signs)}= ${value()}` : logged(),
      ),
      using(
        "cursor",
        (text) =>
          `${text} = ${text}.subarray(${dice.below(2)}), ${this.#log("num", `${text}[${this.#index(depth)}]`)}`,
      ),
      using("grid", (text) => `${text}.set(${this.#index(depth, 2)}, ${this.#index(depth, 4)}, ${stored()})`),
      using("variable", (text) => `[${text}, ${this.#find(kind, "variable")?.text}] = [${value()}, ${text}]`),
      using("tuple", (text) => `[${this.#find(kind, "variable")?.text ?? ""}, ${text}[0]] = ${text}`),
      () => `${this.of("bool", depth)} ${dice.pick(["&&", "||"])} (${this.#effect(depth - 1)})`,
    );
  }

  #declaration(): string {
    const dice = this.#dice;
    const kind = dice.pick(KINDS);
    const value = () => this.of(kind, 3);
    const type = dice.pick(Object.keys(MEMORIES)) as keyof typeof MEMORIES;
    const named = (
      keyword: string,
      initial: string,
      role: Name["role"],
      own = kind,
      fields: string[] = [],
    ) => {
      const name = this.#declare(role, own);
      for (const field of fields) this.#declare("variable", own, name + field);
      return `${keyword} ${name} = ${initial};`;
    };
    const pattern = (source: string, write: (first: string, second: string) => string) =>
      `let ${write(this.#declare("variable", kind), this.#declare("value", kind))} = ${source};`;
    return dice.choose(
      3,
      () => named("const", value(), "value"),
      5,
      () =>
        named(dice.pick(["let", "let", "var"]), dice.below(2) ? value() : this.#literal(kind), "variable"),
      () => named("const", `[${value()}, ${value()}]`, "tuple", kind, ["[0]", "[1]"]),
      2,
      () => named("const", `{ x: ${value()}, y: ${value()} }`, "object", kind, [".x", ".y"]),
      () =>
        pattern(
          `${this.of("bool", 2)} ? [${value()}, ${value()}] : [${value()}, ${value()}]`,
          (x, y) => `[${x}, ${y}]`,
        ),
      () => pattern(`{ y: ${value()}, x: ${value()} }`, (x, y) => `{ x: ${x}, y: ${y} }`),
      () => {
        const [name, test, values] = [this.#fresh(), this.of("bool", 2), [value(), value()]];
        this.#declare("variable", kind, name);
        const first = `${name} = ${values[0]};`;
        return `let ${name}; ${dice.pick([first, `if (${test}) ${first} else ${name} = ${values[1]};`])}`;
      },
      () => named("let", this.#result ? 't.local("i32", 8)' : "m_i32", "cursor", "num"),
      () => named("const", `t.local("${type}", ${LENGTH})`, "memory", MEMORIES[type]),
      () => named("const", `t.local("${type}", [2, 4])`, "grid", MEMORIES[type]),
      () => {
        const memory = this.#find(undefined, "memory") as Name;
        const ends = dice.below(this.#care)
          ? ["0", `${LENGTH} + ${this.#small()}`]
          : [this.number(1), this.number(1)];
        return named(
          "const",
          `${memory.text}.subarray(${ends.slice(0, 1 + dice.below(2))})`,
          "memory",
          memory.kind,
        );
      },
    );
  }

  #loop(depth: number): string {
    const dice = this.#dice;
    const [i, label] = [this.#fresh(), this.#fresh()];
    const bound = () =>
      dice.choose(
        2,
        () => this.#small(),
        2,
        () => `${this.#find(undefined, "memory")?.text}.length`,
        () => `(${this.number(1)} & 7)`,
        () => `(${this.number(1)} % 10)`,
        () => this.#find("num", "counter")?.text ?? "3",
      );
    const start = () => dice.choose(3, () => "0", bound);
    const step = () =>
      dice.choose(
        3,
        () => "1",
        () => `${2 + dice.below(2)}`,
        () => `1 + (${this.number(1)} & 1)`,
      );
    const inside = (write: () => string) =>
      this.#scoped(() => {
        this.#declare("counter", "num", i);
        return write();
      });
    const also = () => (dice.below(4) ? "" : `, ${inside(() => this.#effect(1))}`);
    const and = () => (dice.below(4) ? "" : `${inside(() => this.of("bool", 2))} && `);
    const body = (role: Name["role"] = "counter", kind: Kind = "num") =>
      this.#scoped(
        () => {
          this.#declare(role, kind, i);
          return this.block(depth - 1);
        },
        ...["break", "continue", `break ${label}`, `continue ${label}`],
      );
    const sign = () => dice.pick(["", "", "", "="]);
    return dice.choose(
      5,
      () =>
        `${label}: for (let ${i} = ${start()}; ${and()}${i} <${sign()} ${bound()}; ${i} += ${step()}${also()}) ${body()}`,
      2,
      () =>
        `${label}: for (let ${i} = ${bound()} - 1; ${i} >${dice.pick(["", "="])} ${start()}; ${i} -= ${step()}${also()}) ${body()}`,
      () =>
        `let ${i} = ${start()} - 1; ${label}: for (${this.of("bool", 1)} && (${i} = 0); ${i} < ${bound()}; ${i}++) ${body()}`,
      () => `let ${i} = -1; ${label}: while (++${i} < ${bound()}) ${body()}`,
      () => `let ${i} = 0; ${label}: do ${body()} while (${and()}${i}++ < ${bound()});`,
      () => {
        const list =
          this.#find(undefined, dice.pick(["memory", "tuple"])) ?? (this.#find(undefined, "memory") as Name);
        return `${label}: for (const ${i} of ${list.text}) ${body("value", list.kind)}`;
      },
    );
  }

  #switch(depth: number): string {
    const dice = this.#dice;
    const value = dice.choose(
      () => this.#leaf("num"),
      () => `${this.number(2)} % 3`,
    );
    const heads = Array.from(
      { length: 1 + dice.below(3) },
      () => `case ${dice.below(5) ? dice.below(4) - 1 : this.number(1)}`,
    );
    if (dice.below(2)) heads.splice(dice.below(heads.length + 1), 0, "default");
    const cases = heads.map(
      (head) => `${head}: ${this.#scoped(() => this.block(depth - 1), "break")}${dice.pick(["", " break;"])}`,
    );
    return `switch (${value}) {\n${cases.join("\n")}\n}`;
  }

  /** An access whose check may be left out on the strength of a test, which may be off by one. */
  #guarded(): string {
    const dice = this.#dice;
    const [name, memory] = [this.#find("num", "variable", "value", "counter")?.text, this.#fresh()];
    const low = dice.pick([
      `${name} >= 0`,
      `${name} > -2`,
      `!(${name} < 0)`,
      `0 < ${name}`,
      `${name} !== -1`,
    ]);
    const high = dice.pick([`${name} < 4`, `${name} <= 4`, `!(${name} > 3)`, `${name} === 3`]);
    const between = dice.below(3) ? "" : `(${this.#effect(1)}, true) && `;
    const index = dice.pick([name, `${name} - 1`, `3 - ${name}`, `${name} % 4`, `${name} >> 1`]);
    return `const ${memory} = t.local("i8", 4); if (${low} && ${between}${high}) ${this.#log("num", `${memory}[${index}]++`)};`;
  }

  #jump(): string {
    const leave = () => `return${this.#result ? ` ${this.of(this.#result, 2)}` : ""}`;
    return this.#jumps.length > 0 && this.#dice.below(6) ? this.#dice.pick(this.#jumps) : leave();
  }

  #statement(depth: number): string {
    const dice = this.#dice;
    if (depth <= 0 || dice.below(5) < 3) return dice.below(3) ? `(${this.#effect(3)});` : this.#declaration();
    return dice.choose(
      3,
      () =>
        `if (${this.of("bool", 2)}) ${this.block(depth - 1)}${dice.below(2) ? "" : ` else ${this.block(depth - 1)}`}`,
      2,
      () => `if (${this.of("bool", 2)}) ${this.#jump()};`,
      5,
      () => this.#loop(depth),
      2,
      () => this.#guarded(),
      () => this.#switch(depth),
      () => {
        const label = this.#fresh();
        return `${label}: ${this.#scoped(() => this.block(depth - 1), `break ${label}`)}`;
      },
    );
  }

  /** `finish` writes its last lines. */
  block(depth: number, count = 1 + this.#dice.below(3), finish = () => ""): string {
    return this.#scoped(
      () => `{\n${Array.from({ length: count }, () => this.#statement(depth)).join("\n")}\n${finish()}}`,
    );
  }

  helper(): string {
    const dice = this.#dice;
    const [outer, text, kind] = [this.#names, this.#fresh(), dice.pick(KINDS)];
    const parameters = [dice.pick(KINDS), "num"] as const;
    this.#names = outer.filter(({ role }) => role === "helper");
    const [memory, object] = [this.#declare("memory", "num"), this.#declare("object", "num")];
    this.#declare("variable", "num", `${object}.x`);
    const names = [
      "t, zero, numbers, bigints",
      memory,
      object,
      ...parameters.map((each) => this.#declare("variable", each)),
    ];
    this.#result = kind;
    const body = this.block(2, dice.below(3), () => `return ${this.of(kind, 2)};\n`);
    this.#result = undefined;
    this.#names = [...outer, { text, role: "helper", kind, parameters }];
    return dice.below(2) ? `function ${text}(${names}) ${body}` : `const ${text} = (${names}) => ${body};`;
  }

  logAll(): string {
    const last = this.#names.filter(({ role }) => role === "variable" || role === "value").slice(-8);
    return last.map(({ kind, text }) => `${this.#log(kind, text)};\n`).join("");
  }
}

/** `zero` is a 0 that the translator cannot see, and keeps a value from being taken for a literal. */
export function program(seed: number): { kernel: string; reference: string } {
  const dice = new Dice(seed);
  const writer = new Writer(dice);
  const parameters = [
    ...Object.keys(MEMORIES).map((type) => `m_${type}`),
    "numbers",
    "bigints",
    "grid",
    ...Object.keys(SCALARS),
    "zero",
  ];
  const helpers = Array.from({ length: dice.below(3) }, () => writer.helper());
  const body = writer.block(3, 2 + dice.below(5), () => writer.logAll());
  const text = `(t, ${parameters.join(", ")}) => {\n${[...helpers, body].join("\n")}\n}`;
  return {
    kernel: text.replace(/⟦.*?⟧/g, "").replaceAll("«", "(").replaceAll("»", ")"),
    reference: text.replace(/[⟦⟧]/g, "").replaceAll("«", "Math.fround(").replaceAll("»", ")"),
  };
}
