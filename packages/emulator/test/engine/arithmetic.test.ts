// The fast paths, against exact arithmetic, on more values than are recorded.
import { expect, test } from "vitest";
import { exactFma, roundExact } from "../../src/machine/arithmetic/exact.ts";
import { fma64 } from "../../src/machine/arithmetic/float.ts";
import { divide64, multiplyHigh64 } from "../../src/machine/arithmetic/integer.ts";
import { F16, pack, Rounding, unpack } from "../../src/machine/arithmetic/rounding.ts";
import { high } from "../../src/machine/arithmetic/scratch.ts";
import { output } from "../corpus/case.ts";
import { edgeValues } from "../corpus/edge-values.ts";
import { Random } from "../corpus/random.ts";
import { assemble, run } from "./support.ts";

const COUNT = 20_000;

test("a double fma rounds once, also when the sum cancels", () => {
  const random = new Random("fma");
  const [as, bs, cs] = [0, 1, 2].map(() => new Float64Array(edgeValues("f64", COUNT, random).buffer));
  const wrong = [...as.keys()]
    .flatMap((at) => [cs[at], -as[at] * bs[at], (as[at] * bs[at]) / 2 ** 53].map((c) => [as[at], bs[at], c]))
    .filter((values) => values.every(Number.isFinite))
    .filter(([a, b, c]) => {
      const exact = exactFma(a, b, c);
      return fma64(a, b, c, Rounding.NEAREST) !== (exact[0] ? roundExact(exact, Rounding.NEAREST) : 0);
    });
  expect(wrong).toEqual([]);
});

test("a single fma is not rounded twice", () => {
  // (1 + 2^-12)² is a tie in single precision, which 2^-100 breaks upward; a double loses the 2^-100.
  const module = assemble("fma.rn.f32 %r0, 0f3F800800, 0f3F800800, 0f0D800000; st.b32 [%out], %r0;");
  expect(run(module, [output(new Float32Array(1))]).values).toEqual([1 + 2 ** -11 + 2 ** -23]);
});

test.for([0, 1])("64-bit division and high products agree with BigInt (signed: %i)", (signed) => {
  const random = new Random("divide");
  const [as, bs] = [0, 1].map(() => edgeValues("u64", COUNT, random));
  const [x, y] = [as, bs].map(({ buffer }) => new Int32Array(buffer));
  const joined = (low: number) => BigInt.asUintN(64, (BigInt(high[0]) << 32n) | BigInt(low >>> 0));
  const wrong = [...as.keys()].filter((at) => {
    const [a, b] = [as[at], bs[at]].map((each) => (signed ? BigInt.asIntN(64, each) : each));
    if (b === 0n) return false;
    const words = [x[2 * at], x[2 * at + 1], y[2 * at], y[2 * at + 1], signed] as const;
    const got = [
      joined(divide64(...words, 0)),
      joined(divide64(...words, 1)),
      joined(multiplyHigh64(...words)),
    ];
    return [a / b, a % b, (a * b) >> 64n].some((each, index) => BigInt.asUintN(64, each) !== got[index]);
  });
  expect(wrong).toEqual([]);
});

test("every half that is a number survives unpacking and packing", () => {
  const changed = [...Array(65536).keys()].filter((bits) => pack(F16, unpack(F16, bits)) !== bits);
  expect(changed).toEqual(
    [...Array(65536).keys()].filter((bits) => (bits & 0x7fff) > 0x7c00 && bits !== 0x7fff),
  );
});
