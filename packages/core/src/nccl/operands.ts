// Checks the buffers of a collective, and says how NCCL should count them.

import { checkChoice, describe, holdMemory, isSameType, misuse } from "../extend.ts";
import { type Device, DeviceBuffer, KERNEL_ARGUMENT, type KernelArgument, typeInfo } from "../index.ts";
import type { Nccl } from "./library.ts";
import { DATA_TYPES, REDUCE_OPS, type ReduceOp } from "./names.ts";

const OP_NAMES = Object.keys(REDUCE_OPS) as ReduceOp[];

export interface Operand {
  readonly buffer: DeviceBuffer;
  readonly address: bigint;
}

/** What an array or a view stands for. */
function resolve(given: unknown, writes: boolean): unknown {
  const result = (given as Partial<KernelArgument> | undefined)?.[KERNEL_ARGUMENT]?.({
    writes,
    pointer: true,
  });
  return result === undefined || result === given ? given : resolve(result, writes);
}

export function operandOf(subject: string, device: Device, given: unknown, writes: boolean): Operand {
  const buffer = resolve(given, writes);
  if (!(buffer instanceof DeviceBuffer)) throw misuse(subject, "a buffer or an array", buffer);
  if (buffer.closed) throw new TypeError(`${subject}: the buffer is closed.`);
  if (buffer.device !== device)
    throw new TypeError(
      `${subject} needs a buffer of device ${device.index}, got one of device ${buffer.device.index}.`,
    );
  // Reading `buffer.address` would tell core that the memory is used behind its back.
  using held = holdMemory(buffer);
  return { buffer, address: held.handle };
}

/**
 * Checks that `whole` is `parts` times as long as `part`, and of its type. They may overlap only as NCCL
 * allows: with `part` exactly at `index` within `whole`.
 */
export function checkPair(subject: string, whole: Operand, part: Operand, parts = 1, index = 0): void {
  const { type, length, byteLength } = part.buffer;
  if (!isSameType(whole.buffer.type, type)) {
    const names = `${typeInfo(type).name} and ${typeInfo(whole.buffer.type).name}`;
    throw new TypeError(`${subject} needs buffers of one type, got ${names}.`);
  }
  if (whole.buffer.length !== length * parts) {
    const reason = parts === 1 ? "" : ` (${length} for each of ${parts} ranks)`;
    throw new RangeError(`${subject} needs ${length * parts} elements${reason}, got ${whole.buffer.length}.`);
  }
  const offset = Number(part.address - whole.address);
  if (offset > -byteLength && offset < whole.buffer.byteLength && offset !== index * byteLength) {
    const allowed = parts === 1 ? "be the same" : "have the smaller at this rank's place in the larger";
    throw new RangeError(`${subject}: buffers that overlap must ${allowed}.`);
  }
}

/** The count, type and operator of a reduction. A vector is reduced component by component. */
export function reductionOf(subject: string, nccl: Nccl, { buffer }: Operand, op: unknown = "sum") {
  const { kind, lane } = typeInfo(buffer.type);
  if (lane === undefined || !Object.hasOwn(DATA_TYPES, lane)) {
    const types = Object.keys(DATA_TYPES).join(", ");
    throw new TypeError(`${subject} needs one of ${types} or their vectors, got ${describe(buffer)}.`);
  }
  // The parts of a complex product or extreme are not those of its operands' parts.
  const choices = kind === "complex" ? (["sum", "avg"] as const) : OP_NAMES;
  return [
    buffer.byteLength / typeInfo(lane).size,
    nccl.ncclDataType_t[DATA_TYPES[lane as keyof typeof DATA_TYPES]],
    nccl.ncclRedOp_t[REDUCE_OPS[checkChoice(`${subject}: op`, op, choices)]],
  ] as const;
}

/** The count and type of data that is only moved, which may be of any type. */
export function bytesOf(nccl: Nccl, { buffer }: Operand) {
  return [buffer.byteLength, nccl.ncclDataType_t.Uint8] as const;
}
