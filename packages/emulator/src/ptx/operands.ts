import { PtxError } from "./error.ts";
import type { Literal, Name, Operand } from "./syntax.ts";
import type { Tokens } from "./tokens.ts";

const OPERATORS = new Map<string, readonly [precedence: number, apply: (a: bigint, b: bigint) => bigint]>([
  ["|", [1, (a, b) => a | b]],
  ["^", [2, (a, b) => a ^ b]],
  ["&", [3, (a, b) => a & b]],
  ["<<", [4, (a, b) => a << (b & 63n)]],
  [">>", [4, (a, b) => a >> (b & 63n)]],
  ["+", [5, (a, b) => a + b]],
  ["-", [5, (a, b) => a - b]],
  ["*", [6, (a, b) => a * b]],
]);

const SMALL_NUMBER = /^(0|[1-9]\d{0,8})$/;

export function parseOperand(tokens: Tokens, inCall = false): Operand {
  if (tokens.accept("{")) return { kind: "vector", items: tokens.list("}", () => parseOperand(tokens)) };
  if (inCall && tokens.accept("(")) {
    return { kind: "list", items: tokens.list(")", () => parseOperand(tokens)) };
  }
  if (tokens.accept("[")) {
    // Only textures and tensors put more than one item in brackets.
    const [base, ...rest] = tokens.list("]", () => parseOperand(tokens));
    if (!base) throw new PtxError(tokens.line, "an address is empty");
    return { kind: "address", base, rest };
  }
  if (!tokens.at("word") && !tokens.is("!")) return parseLiteral(tokens);
  const name = parseName(tokens);
  return tokens.accept("|") ? { kind: "pair", items: [name, parseName(tokens)] } : name;
}

export function parseName(tokens: Tokens): Name {
  const negated = tokens.accept("!");
  const name = tokens.take("word", "a name");
  return { kind: "name", name, negated, offset: parseOffset(tokens), declaration: undefined };
}

export function parseOffset(tokens: Tokens): number {
  return tokens.accept("+") || tokens.is("-") ? Number(integerOf(tokens, parseLiteral(tokens))) : 0;
}

/** A size, count or index. */
export function parseCount(tokens: Tokens): number {
  if (SMALL_NUMBER.test(tokens.text)) return Number(tokens.next());
  const line = tokens.line;
  const value = integerOf(tokens, literalOf(tokens.take("number"), line));
  if (value < 0n || value >= 2n ** 48n) throw new PtxError(line, "a number is too large");
  return Number(value);
}

/** A number, or a constant expression of integers. */
export function parseLiteral(tokens: Tokens, above = 0): Literal {
  let left = parseTerm(tokens);
  for (
    let found = OPERATORS.get(tokens.text);
    found && found[0] > above;
    found = OPERATORS.get(tokens.text)
  ) {
    tokens.next();
    left = integer(found[1](integerOf(tokens, left), integerOf(tokens, parseLiteral(tokens, found[0]))));
  }
  return left;
}

function parseTerm(tokens: Tokens): Literal {
  const term = () => tokens.nested(() => parseTerm(tokens));
  if (tokens.accept("~")) return integer(~integerOf(tokens, term()));
  if (tokens.accept("-")) {
    const value = term();
    if (value.kind === "integer") return integer(-value.value);
    return { ...value, bits: value.bits ^ (1n << BigInt(value.width - 1)) };
  }
  if (tokens.accept("(")) {
    const value = tokens.nested(() => parseLiteral(tokens));
    tokens.expect(")");
    return value;
  }
  const line = tokens.line;
  return literalOf(tokens.take("number", "an operand"), line);
}

function literalOf(token: string, line: number): Literal {
  if (SMALL_NUMBER.test(token)) return { kind: "integer", value: BigInt(token) };
  const text = token.replace(/U$/, "");
  if (/^0[fd]/i.test(text)) {
    return { kind: "float", bits: BigInt(`0x${text.slice(2)}`), width: /^0f/i.test(text) ? 32 : 64 };
  }
  if (/^(0[xb]|[1-9]\d*$|0$)/i.test(text)) return integer(BigInt(text));
  if (/^0[0-7]+$/.test(text)) return integer(BigInt(`0o${text}`));
  if (/^\d+$/.test(text)) throw new PtxError(line, `${text} is not an octal number`);
  return { kind: "float", bits: new BigUint64Array(Float64Array.of(Number(text)).buffer)[0], width: 64 };
}

function integer(value: bigint): Literal {
  return { kind: "integer", value: BigInt.asIntN(64, value) };
}

function integerOf(tokens: Tokens, literal: Literal): bigint {
  if (literal.kind !== "integer") throw new PtxError(tokens.line, "expected an integer, found a fraction");
  return literal.value;
}

/** The bits of a literal as a value of `type`. */
export function bitsOf(literal: Literal, type: string): bigint {
  const width = type === "f32" ? 32 : type === "f64" ? 64 : undefined;
  if (literal.kind === "integer" && !width) return literal.value;
  if (literal.kind === "float" && (width ?? literal.width) === literal.width) return literal.bits;
  const view = new DataView(new ArrayBuffer(8));
  if (literal.kind === "float") view.setBigUint64(0, literal.bits);
  const value =
    literal.kind === "integer"
      ? Number(literal.value)
      : literal.width === 32
        ? view.getFloat32(4)
        : view.getFloat64(0);
  if (width === 64) view.setFloat64(0, value);
  else view.setFloat32(4, value);
  return BigInt.asUintN(width ?? 64, view.getBigUint64(0));
}
