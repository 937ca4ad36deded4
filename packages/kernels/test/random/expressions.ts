import type { Dice } from "./dice.ts";
import { BIGINTS, FRACTIONS, type Kind, LENGTH, LOG_LENGTH, MEMORIES, NUMBERS, SCALARS } from "./values.ts";

export interface Name {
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

export const KINDS: Kind[] = ["num", "num", "num", "num", "num", "f32", "f64", "big", "bool"];
const COMPARISONS = ["<", "<=", ">", ">=", "===", "!==", "==", "!="];
const ROUNDINGS = ["floor", "ceil", "trunc", "round"];

export class Expressions {
  readonly dice: Dice;
  names: Name[] = [];
  jumps: string[] = [];
  result: Kind | undefined;
  count = 0;
  logged = 0;
  /** One index in this many may be anything. */
  readonly care: number;

  constructor(dice: Dice) {
    this.dice = dice;
    this.care = dice.pick([3, 8, 1000]);
    for (const [text, type] of Object.entries(SCALARS))
      this.names.push({ text, role: "variable", kind: MEMORIES[type] });
    this.names.push({ text: "grid", role: "grid", kind: "num" });
    for (const [type, kind] of Object.entries(MEMORIES))
      this.names.push({ text: `m_${type}`, role: "memory", kind });
  }

  fresh(): string {
    return `v${this.count++}`;
  }

  declare(role: Name["role"], kind: Kind, text = this.fresh()): string {
    this.names.push({ text, role, kind });
    return text;
  }

  /** Later names are likelier, so that what is declared gets used. */
  find(kind: Kind | undefined, ...roles: Name["role"][]): Name | undefined {
    const found = this.names.filter((each) => roles.includes(each.role) && (kind ?? each.kind) === each.kind);
    return this.dice.pick(this.dice.below(2) ? found.slice(-3) : found);
  }

  scoped(write: () => string, ...jumps: string[]): string {
    const [names, outer] = [this.names, this.jumps];
    [this.names, this.jumps] = [[...names], [...outer, ...jumps]];
    const text = write();
    [this.names, this.jumps] = [names, outer];
    return text;
  }

  signed(values: readonly unknown[], suffix = ""): string {
    const text = `${this.dice.pick(values)}${suffix}`;
    return this.dice.below(4) ? text : `(-${text})`;
  }

  small(): string {
    return `${this.dice.below(9)}`;
  }

  index(depth: number, length = LENGTH): string {
    const dice = this.dice;
    const counter = this.find("num", "counter")?.text;
    if (counter !== undefined && dice.below(3) > 0)
      return dice.choose(
        4,
        () => counter,
        () => `${counter} ${dice.pick(["+", "-"])} ${dice.below(2)}`,
        () => `${length - 1} - ${counter}`,
        () => `${counter} * ${dice.below(3)} + ${this.find("num", "counter")?.text}`,
      );
    if (dice.below(this.care) > 0) return `${this.number(depth - 1)} & ${length - 1}`;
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

  element(kind: Kind, depth: number): string | undefined {
    const memory = this.find(kind, "memory");
    return memory && `${memory.text}[${this.index(depth)}]`;
  }

  literal(kind: Kind): string {
    if (kind === "bool") return this.dice.pick(["true", "false", "!0"]);
    if (kind === "big") return this.signed(BIGINTS, "n");
    const whole = this.signed(this.dice.below(2) ? NUMBERS.slice(0, 12) : NUMBERS);
    if (kind === "num") return this.dice.below(12) ? whole : this.signed(FRACTIONS);
    return `t.${kind}(${this.dice.below(2) ? whole : this.signed(FRACTIONS)})`;
  }

  leaf(kind: Kind): string {
    const name = this.find(kind, "value", "variable", "counter");
    return name && this.dice.below(4) ? name.text : this.literal(kind);
  }

  /** What every kind has. */
  common(kind: Kind, depth: number): string {
    const dice = this.dice;
    const next = () => this.of(kind, depth - 1);
    const using = (role: Name["role"], write: (name: Name) => string) => () => {
      const name = this.find(kind, role);
      return name ? write(name) : next();
    };
    return dice.choose(
      3,
      () => this.element(kind, depth) ?? next(),
      2,
      () => `(${this.of("bool", depth - 1)} ? ${next()} : ${next()})`,
      () => `(${next()} ${dice.pick(["&&", "||"])} ${next()})`,
      using("variable", ({ text }) => `(${text} ${dice.pick(["=", "=", "||=", "&&="])} ${next()})`),
      () => `(${this.effect(depth - 1)}, ${next()})`,
      using("tuple", ({ text }) => `⟦checked⟧(${text})[Number(${this.index(depth, 2)}) + zero]`),
      using("grid", ({ text }) => `${text}.get(${this.index(depth, 2)}, ${this.index(depth, 4)})`),
      using("object", ({ text }) => `{ ...${text}, z: (${text}.x = ${next()}) }.${dice.pick(["x", "z"])}`),
      4,
      using("helper", ({ text, parameters = [] }) => {
        const oneOf = (write: () => string | undefined) =>
          dice.below(4) ? write() : `${this.leaf("bool")} ? ${write()} : ${write()}`;
        const memory = oneOf(() => this.find("num", "memory")?.text);
        const object = oneOf(() => this.find("num", "object")?.text ?? "{ x: 1, y: 2 }");
        const args = parameters.map((each) => this.of(each, depth - 1));
        return `${text}(t, zero, numbers, bigints, ${memory}, ${object}, ${args.join(", ")})`;
      }),
    );
  }

  number(depth: number): string {
    return this.of("num", depth);
  }

  plain(depth: number): string {
    const dice = this.dice;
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
      // A minifier makes one call of the two.
      () => {
        const call = () => `t.i16(${this.of(dice.pick(KINDS), depth - 1)})`;
        return `(${this.of("bool", depth - 1)} ? ${call()} : ${call()})`;
      },
      () => `t.${dice.pick(["index", "threadIdx", "blockDim", "gridSize"])}.${dice.pick(["x", "y"])}`,
      () => {
        const type = dice.pick(["u8", "i16", "i32", "u32"]);
        const name = dice.pick(["Add", "Sub", "Max", "Xor", "Exchange"]);
        return this.result ? n() : `t.atomic${name}(m_${type}, ${this.index(depth)}, t.${type}(${n()}))`;
      },
      () => `Number(${this.of(dice.pick(["big", "bool"]), depth - 1)})`,
      () => `(t.i8(${n()}) ** ${dice.below(7)})`,
      () => `${this.find(undefined, "memory")?.text}.length`,
      () => {
        const name = this.find("num", "variable")?.text;
        return name ? dice.pick([`(${name}++)`, `(--${name})`, `(${name} += ${n()})`]) : n();
      },
      () => `Math.max(...${this.find("num", "tuple")?.text ?? "[1]"}, ${n()})`,
    );
  }

  float(kind: "f32" | "f64", depth: number): string {
    const dice = this.dice;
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

  bigint(depth: number): string {
    const dice = this.dice;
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
    const divisor = () => (dice.below(this.care) ? `(${b()} || 3n)` : b());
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

  test(depth: number): string {
    const dice = this.dice;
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
      () => compared(this.leaf("num"), of("num")),
      2,
      () => compared(of("num"), dice.below(2) ? this.leaf("num") : this.small()),
      () =>
        compared(
          of("f32"),
          dice.choose(
            () => of("f32"),
            () => `«${this.literal("num")}»`,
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
    if (depth <= 0 || this.dice.below(6) === 0) return this.leaf(kind);
    if (this.dice.below(4) === 0) return `(${this.common(kind, depth)})`;
    if (kind === "num") return this.plain(depth);
    if (kind === "big") return this.bigint(depth);
    return kind === "bool" ? this.test(depth) : this.float(kind, depth);
  }

  log(kind: Kind, value: string): string {
    return `${kind === "big" ? "bigints" : "numbers"}[${this.logged++ % LOG_LENGTH}] = ${value}`;
  }

  /** An expression that is run for what it changes. */
  effect(depth: number): string {
    const dice = this.dice;
    const kind = dice.pick(KINDS);
    const value = () => this.of(kind, depth);
    const variable = this.find(kind, "variable")?.text;
    const logged = () => this.log(kind, value());
    const signs = ["+", "+", "-", "*", "%", ...(kind === "num" ? ["&", "|", "^", "<<", ">>", ">>>"] : ["/"])];
    const isNumber = kind !== "big" && kind !== "bool";
    const stored = () => (isNumber ? this.of(dice.pick([kind, "num", "f32", "f64"]), depth) : value());
    const using = (role: Name["role"], write: (text: string) => string) => () => {
      const name = this.find(kind, role);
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
      using("memory", (text) => `${text}[${this.index(depth)}] = ${stored()}`),
      using("memory", (text) =>
        kind === "num" ? `${text}[${this.index(depth)}] ${dice.pick(signs)}= ${value()}` : logged(),
      ),
      using(
        "cursor",
        (text) =>
          `${text} = ${text}.subarray(${dice.below(2)}), ${this.log("num", `${text}[${this.index(depth)}]`)}`,
      ),
      using("grid", (text) => `${text}.set(${this.index(depth, 2)}, ${this.index(depth, 4)}, ${stored()})`),
      using("variable", (text) => `[${text}, ${this.find(kind, "variable")?.text}] = [${value()}, ${text}]`),
      using("tuple", (text) => `[${this.find(kind, "variable")?.text ?? ""}, ${text}[0]] = ${text}`),
      () => `${this.of("bool", depth)} ${dice.pick(["&&", "||"])} (${this.effect(depth - 1)})`,
    );
  }
}
