// Writes random functions in the subset. One text serves the kernel and its reference, which alone rounds
// what is in «» to an f32, and alone has what is in ⟦⟧.

import { Dice } from "./dice.ts";
import { Expressions, KINDS, type Name } from "./expressions.ts";
import { indexingBody } from "./indices.ts";
import { type Kind, LENGTH, MEMORIES, SCALARS } from "./values.ts";

class Writer extends Expressions {
  declaration(): string {
    const dice = this.dice;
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
      const name = this.declare(role, own);
      for (const field of fields) this.declare("variable", own, name + field);
      return `${keyword} ${name} = ${initial};`;
    };
    const pattern = (source: string, write: (first: string, second: string) => string) =>
      `let ${write(this.declare("variable", kind), this.declare("value", kind))} = ${source};`;
    return dice.choose(
      3,
      () => named("const", value(), "value"),
      5,
      () => named(dice.pick(["let", "let", "var"]), dice.below(2) ? value() : this.literal(kind), "variable"),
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
        const [name, test, values] = [this.fresh(), this.of("bool", 2), [value(), value()]];
        this.declare("variable", kind, name);
        const first = `${name} = ${values[0]};`;
        return `let ${name}; ${dice.pick([first, `if (${test}) ${first} else ${name} = ${values[1]};`])}`;
      },
      () => named("let", this.result ? 't.local("i32", 8)' : "m_i32", "cursor", "num"),
      () => named("const", `t.local("${type}", ${LENGTH})`, "memory", MEMORIES[type]),
      () => named("const", `t.local("${type}", [2, 4])`, "grid", MEMORIES[type]),
      () => {
        const memory = this.find(undefined, "memory") as Name;
        const ends = dice.below(this.care)
          ? ["0", `${LENGTH} + ${this.small()}`]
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

  loop(depth: number): string {
    const dice = this.dice;
    const [i, label] = [this.fresh(), this.fresh()];
    const bound = () =>
      dice.choose(
        2,
        () => this.small(),
        2,
        () => `${this.find(undefined, "memory")?.text}.length`,
        () => `(${this.number(1)} & 7)`,
        () => `(${this.number(1)} % 10)`,
        () => this.find("num", "counter")?.text ?? "3",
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
      this.scoped(() => {
        this.declare("counter", "num", i);
        return write();
      });
    const also = () => (dice.below(4) ? "" : `, ${inside(() => this.effect(1))}`);
    const and = () => (dice.below(4) ? "" : `${inside(() => this.of("bool", 2))} && `);
    const body = (role: Name["role"] = "counter", kind: Kind = "num") =>
      this.scoped(
        () => {
          this.declare(role, kind, i);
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
          this.find(undefined, dice.pick(["memory", "tuple"])) ?? (this.find(undefined, "memory") as Name);
        return `${label}: for (const ${i} of ${list.text}) ${body("value", list.kind)}`;
      },
    );
  }

  switch(depth: number): string {
    const dice = this.dice;
    const value = dice.choose(
      () => this.leaf("num"),
      () => `${this.number(2)} % 3`,
    );
    const heads = Array.from(
      { length: 1 + dice.below(3) },
      () => `case ${dice.below(5) ? dice.below(4) - 1 : this.number(1)}`,
    );
    if (dice.below(2)) heads.splice(dice.below(heads.length + 1), 0, "default");
    const cases = heads.map(
      (head) => `${head}: ${this.scoped(() => this.block(depth - 1), "break")}${dice.pick(["", " break;"])}`,
    );
    return `switch (${value}) {\n${cases.join("\n")}\n}`;
  }

  /** An access whose check may be left out on the strength of a test, which may be off by one. */
  guarded(): string {
    const dice = this.dice;
    const [name, memory] = [this.find("num", "variable", "value", "counter")?.text, this.fresh()];
    const low = dice.pick([
      `${name} >= 0`,
      `${name} > -2`,
      `!(${name} < 0)`,
      `0 < ${name}`,
      `${name} !== -1`,
    ]);
    const high = dice.pick([`${name} < 4`, `${name} <= 4`, `!(${name} > 3)`, `${name} === 3`]);
    const between = dice.below(3) ? "" : `(${this.effect(1)}, true) && `;
    const index = dice.pick([name, `${name} - 1`, `3 - ${name}`, `${name} % 4`, `${name} >> 1`]);
    return `const ${memory} = t.local("i8", 4); if (${low} && ${between}${high}) ${this.log("num", `${memory}[${index}]++`)};`;
  }

  jump(): string {
    const leave = () => `return${this.result ? ` ${this.of(this.result, 2)}` : ""}`;
    return this.jumps.length > 0 && this.dice.below(6) ? this.dice.pick(this.jumps) : leave();
  }

  statement(depth: number): string {
    const dice = this.dice;
    if (depth <= 0 || dice.below(5) < 3) return dice.below(3) ? `(${this.effect(3)});` : this.declaration();
    return dice.choose(
      3,
      () =>
        `if (${this.of("bool", 2)}) ${this.block(depth - 1)}${dice.below(2) ? "" : ` else ${this.block(depth - 1)}`}`,
      2,
      () => `if (${this.of("bool", 2)}) ${this.jump()};`,
      5,
      () => this.loop(depth),
      2,
      () => this.guarded(),
      () => this.switch(depth),
      () => {
        const label = this.fresh();
        return `${label}: ${this.scoped(() => this.block(depth - 1), `break ${label}`)}`;
      },
    );
  }

  /** `finish` writes its last lines. */
  block(depth: number, count = 1 + this.dice.below(3), finish = () => ""): string {
    return this.scoped(
      () => `{\n${Array.from({ length: count }, () => this.statement(depth)).join("\n")}\n${finish()}}`,
    );
  }

  helper(): string {
    const dice = this.dice;
    const [outer, text, kind] = [this.names, this.fresh(), dice.pick(KINDS)];
    const parameters = [dice.pick(KINDS), "num"] as const;
    this.names = outer.filter(({ role }) => role === "helper");
    const [memory, object] = [this.declare("memory", "num"), this.declare("object", "num")];
    this.declare("variable", "num", `${object}.x`);
    const names = [
      "t, zero, numbers, bigints",
      memory,
      object,
      ...parameters.map((each) => this.declare("variable", each)),
    ];
    this.result = kind;
    const body = this.block(2, dice.below(3), () => `return ${this.of(kind, 2)};\n`);
    this.result = undefined;
    this.names = [...outer, { text, role: "helper", kind, parameters }];
    return dice.below(2) ? `function ${text}(${names}) ${body}` : `const ${text} = (${names}) => ${body};`;
  }

  logAll(): string {
    const last = this.names.filter(({ role }) => role === "variable" || role === "value").slice(-8);
    return last.map(({ kind, text }) => `${this.log(kind, text)};\n`).join("");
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
  const isOfIndices = seed % 3 === 1;
  const helpers = Array.from({ length: isOfIndices ? 0 : dice.below(3) }, () => writer.helper());
  const body = isOfIndices ? indexingBody(dice) : writer.block(3, 2 + dice.below(5), () => writer.logAll());
  const text = `(t, ${parameters.join(", ")}) => {\n${[...helpers, body].join("\n")}\n}`;
  return {
    kernel: text.replace(/⟦.*?⟧/g, "").replaceAll("«", "(").replaceAll("»", ")"),
    reference: text.replace(/[⟦⟧]/g, "").replaceAll("«", "Math.fround(").replaceAll("»", ")"),
  };
}
