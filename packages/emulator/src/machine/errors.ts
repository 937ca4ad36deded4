/** The driver's status codes that the machine reports. */
export const Status = {
  INVALID_VALUE: 1,
  OUT_OF_MEMORY: 2,
  ILLEGAL_ADDRESS: 700,
  LAUNCH_TIMEOUT: 702,
  ASSERT: 710,
  ILLEGAL_INSTRUCTION: 715,
  MISALIGNED_ADDRESS: 716,
  INVALID_ADDRESS_SPACE: 717,
  INVALID_PC: 718,
  LAUNCH_FAILED: 719,
  NOT_SUPPORTED: 801,
} as const;

export type Dim3 = readonly [x: number, y: number, z: number];

export interface SourcePlace {
  readonly file: string;
  readonly line: number;
}

/** Where an instruction came from. */
export interface Location {
  readonly ptxLine: number;
  /** With line information: its line in the routine's own file, and then those that it was inlined from. */
  readonly places?: () => readonly SourcePlace[];
}

export function describeLocation({ ptxLine, places }: Location): string {
  const [own, ...inlined] = places?.().map(({ file, line }) => `${file}:${line}`) ?? [];
  if (own === undefined) return `PTX line ${ptxLine}`;
  return inlined.length > 0 ? `${own} (inlined from ${inlined.join(" and then ")})` : own;
}

export function describeThread(block: Dim3, thread: Dim3): string {
  return `block (${block.join(", ")}), thread (${thread.join(", ")})`;
}

/** A request that the machine refuses. Nothing has changed. */
export class MachineError extends Error {
  override readonly name = "MachineError";
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Thrown inside a thread, which does not know who it is. The launch turns it into a `KernelFault`. */
export class Trap {
  readonly status: number;
  readonly problem: string;
  readonly location: Location;

  constructor(status: number, problem: string, location: Location) {
    this.status = status;
    this.problem = problem;
    this.location = location;
  }
}

/** What stopped a kernel. */
export class KernelFault extends Error {
  override readonly name = "KernelFault";
  readonly status: number;
  readonly kernel: string;
  readonly block: Dim3;
  readonly thread: Dim3;
  readonly location: Location;

  constructor(trap: Trap, kernel: string, block: Dim3, thread: Dim3) {
    const who = describeThread(block, thread);
    super(`${kernel}: ${who}, at ${describeLocation(trap.location)}: ${trap.problem}.`);
    this.status = trap.status;
    this.kernel = kernel;
    this.block = block;
    this.thread = thread;
    this.location = trap.location;
  }
}
