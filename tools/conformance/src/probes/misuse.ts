// Values that the bindings must refuse.
import fc from "fast-check";

export interface Misuse {
  readonly kind: string;
  /** Makes what to put in place of a good value. */
  readonly spoil: fc.Arbitrary<(good: unknown) => unknown>;
}

export function instead(kind: string, ...values: fc.Arbitrary<unknown>[]): Misuse {
  return { kind, spoil: fc.oneof(...values).map((value) => () => value) };
}

const number = fc.double();
const text = fc.string();
const truth = fc.boolean();
const bigint = fc.bigInt(0n, 2n ** 64n - 1n);
const array = fc.constant([1]);
const bytes = fc.constant(new Uint8Array(8));
const object = fc.constant({ valueOf: () => 1 });
const nothing = fc.constant(null);
const other = fc.constantFrom(Symbol("wrong"), new Map(), Promise.resolve(1));

const wrongType = (...values: fc.Arbitrary<unknown>[]): Misuse => instead("a wrong type", other, ...values);

export const NOT_NUMBER = wrongType(text, truth, bigint, array, bytes, object, nothing);
export const NOT_WIDE = wrongType(text, truth, array, bytes, object, nothing);
export const NOT_BOOLEAN = wrongType(text, number, bigint, object, nothing);
export const NOT_ADDRESS = wrongType(text, truth, number, array, bytes, object);
export const NOT_TEXT = wrongType(truth, number, bigint, array, bytes, object);
export const NOT_BYTES = wrongType(text, truth, number, bigint, array, object);
export const NOT_MEMORY = wrongType(text, truth, number, array, object);
export const NOT_HOST_NUMBERS = wrongType(text, truth, bigint, array, object);
export const NOT_CODE = wrongType(truth, number, array, object, nothing);
export const NOT_ARRAY = wrongType(text, truth, number, bigint, object);
export const NOT_OBJECT = wrongType(text, truth, number, bigint, array, bytes);
export const NOT_CALLBACK = wrongType(text, truth, number, array, bytes);
export const NOT_ARGUMENTS = wrongType(text, truth, number, bigint, array);

export const NULL_CALLBACK = instead(
  "a null callback",
  nothing,
  fc.constantFrom(0n, { address: 0n, userData: 1n }),
);
export const KEPT_ARRAY = instead("an array that C would keep", fc.constant(new Uint8Array(1 << 16)));
export const ZERO_IN_TEXT = instead("a zero character", fc.constantFrom("\0", "a\0b"));
export const NEGATIVE = instead("a negative size", fc.integer({ max: -1 }), fc.bigInt({ max: -1n }));
export const FRACTION = instead(
  "a fraction",
  fc.nat(100).map((whole) => whole + 0.5),
  fc.constantFrom(Number.NaN, Number.POSITIVE_INFINITY),
);

export function outside(least: bigint, most: bigint, as: (value: bigint) => unknown): Misuse {
  const ends = fc.constantFrom(least - 1n, most + 1n);
  return instead("a value out of range", ends.map(as), fc.bigInt(most + 1n, 4n * most).map(as));
}

export const SHORT: Misuse = {
  kind: "a short array",
  spoil: fc.nat().map((cut) => (good) => (good as unknown[]).slice(0, cut % (good as unknown[]).length)),
};

export const LONG: Misuse = {
  kind: "a long array",
  spoil: fc.constant((good: unknown) => {
    if (Array.isArray(good)) return [...good, good[0]];
    return typeof good === "string" ? `${good}a` : Uint8Array.of(...(good as Uint8Array), 1);
  }),
};

export const UNKNOWN_KEY: Misuse = {
  kind: "an unknown key",
  spoil: fc
    .oneof(fc.stringMatching(/^x_[a-z]{1,8}$/), fc.constantFrom("constructor", "toString", "__proto__"))
    .map((key) => (good) => ({ ...(good as object), [key]: 1 })),
};
