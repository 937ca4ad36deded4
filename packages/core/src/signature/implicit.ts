// Parameters that core fills in, so that the caller passes nothing for them.
import { misuse } from "../checks/misuse.ts";
import { checkInteger, checkList, checkString } from "../checks/options.ts";
import { array, pointer, struct } from "../elements/element-types.ts";
import type { FieldType } from "../elements/types.ts";

/** A parameter that is a buffer's length, as {@link lengthOf} makes it. */
export interface LengthParameter {
  /** Tells it from the other kinds of {@link ParameterType}. */
  readonly kind: "length";
  /** The pointer's place in the signature, counted from 0. */
  readonly index: number;
}

/** A parameter that is an array's shape and strides, as {@link stridesOf} makes it. */
export interface StridesParameter {
  /** Tells it from the other kinds of {@link ParameterType}. */
  readonly kind: "strides";
  /** The pointer's place in the signature, counted from 0. */
  readonly index: number;
  /** The number of axes. */
  readonly rank: number;
}

/** A parameter through which a kernel reports a failure, as {@link status} makes it. */
export interface StatusParameter {
  /** Tells it from the other kinds of {@link ParameterType}. */
  readonly kind: "status";
  /** The text of each failure, from number 1. */
  readonly messages: readonly string[];
}

/** Saved code holds these, so a change here is a change of its format. */
export type Implicit = LengthParameter | StridesParameter | StatusParameter;

/** An entry of a declared signature. */
export type ParameterType = FieldType | Implicit;

/**
 * A `long long` that core sets to the number of elements in the buffer for the signature's entry `index`.
 *
 * ```ts
 * // __global__ void scale(float* x, long long n, float by)
 * module.kernel("scale", [pointer("f32"), lengthOf(0), "f32"]).launch({ threads: x.length }, x, 10);
 * ```
 */
export function lengthOf(index: number): LengthParameter {
  return Object.freeze({ kind: "length", index: checkInteger("lengthOf", index) });
}

/**
 * A `struct { long long shape[rank], strides[rank]; }`, in elements. The pointer at the signature's entry `index` then
 * takes an array or a view with that many axes and any layout, and points at its first element.
 */
export function stridesOf(index: number, rank: number): StridesParameter {
  checkInteger("stridesOf: rank", rank, 1, 32);
  return Object.freeze({ kind: "strides", index: checkInteger("stridesOf", index), rank });
}

/**
 * An `unsigned long long*` to four zeroed words. A thread that wins `atomicCAS(status, 0, n)` may then store the
 * other three. Waits on the kernel's results then reject with `messages[n - 1]`, in which `{1}`, `{2}` and `{3}`
 * stand for those words as signed integers.
 */
export function status(messages: readonly string[]): StatusParameter {
  const texts = checkList("status: messages", messages, checkString);
  if (texts.length === 0) throw misuse("status", "at least one message", messages);
  return Object.freeze({ kind: "status", messages: Object.freeze(texts) });
}

const STATUS_TYPE = pointer("u64");

/** A signature's entries: the type that the kernel sees, not yet checked, and how core fills it in. */
export function readSignature(
  subject: string,
  signature: unknown,
): { type: FieldType; implicit?: Implicit }[] {
  const entries = checkList(subject, signature, (_, given) => {
    const entry = given as ParameterType | null | undefined;
    if (typeof entry === "object" && entry?.kind === "length")
      return { type: "i64" as const, implicit: lengthOf(entry.index) };
    if (typeof entry === "object" && entry?.kind === "strides") {
      const implicit = stridesOf(entry.index, entry.rank);
      const axes = array("i64", implicit.rank);
      return { type: struct({ shape: axes, strides: axes }), implicit };
    }
    if (typeof entry === "object" && entry?.kind === "status")
      return { type: STATUS_TYPE, implicit: status(entry.messages) };
    return { type: entry as FieldType };
  });
  const measures = entries.flatMap(({ implicit }) =>
    implicit && implicit.kind !== "status" ? [implicit] : [],
  );
  for (const implicit of measures) {
    const call = `${implicit.kind}Of(${implicit.index})`;
    if (
      implicit.kind === "strides" &&
      measures.some((other) => other !== implicit && other.index === implicit.index)
    )
      throw new TypeError(`${subject}: ${call} needs a pointer with no other lengthOf or stridesOf.`);
    const target = entries[implicit.index];
    if (target?.implicit !== undefined || (target?.type as { kind?: string } | undefined)?.kind !== "pointer")
      throw new TypeError(`${subject}: ${call} needs a pointer() at that index, counted from 0.`);
  }
  if (entries.filter(({ implicit }) => implicit?.kind === "status").length > 1)
    throw new TypeError(`${subject}: a kernel has one status() at most.`);
  return entries;
}
