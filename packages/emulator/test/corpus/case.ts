export type Values =
  Uint8Array | Uint16Array | Int32Array | Uint32Array | BigUint64Array | Float32Array | Float64Array;

/** `value` is passed as it is. The others are copied to the device, and `output` is read back and compared. */
export interface Argument {
  readonly role: "value" | "input" | "output";
  readonly values: Values;
}

/** A result passes if it is within either bound. */
export interface Tolerance {
  readonly ulps?: number;
  readonly absolute?: number;
}

/** CUDA C++ for NVRTC, or PTX. */
export interface Source {
  readonly name: string;
  readonly language: "cuda" | "ptx";
  readonly text: string;
}

/** One launch whose result was recorded on a GPU. */
export interface Case {
  readonly name: string;
  readonly source: Source;
  readonly kernel: string;
  readonly grid: readonly [number, number, number];
  readonly block: readonly [number, number, number];
  readonly shared?: number;
  readonly arguments: () => Argument[];
  /** Without one, every bit must match. */
  readonly tolerance?: Tolerance;
  /** Whether it prints or faults, and so needs a process of its own on a GPU. */
  readonly isolated?: boolean;
}

export interface Result {
  readonly status: number;
  readonly printed: string;
  readonly outputs: readonly Values[];
}

export const value = (values: Values): Argument => ({ role: "value", values });
export const input = (values: Values): Argument => ({ role: "input", values });
export const output = (values: Values): Argument => ({ role: "output", values });

export function bytesOf(values: Values): Uint8Array {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}
