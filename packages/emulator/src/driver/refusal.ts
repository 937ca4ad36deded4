import { KernelFault, MachineError, PtxError } from "../machine/index.ts";

/** A failure as the driver would report it. The function that was called turns it into a `DriverError`. */
export class Refusal {
  /** The C name less `CUDA_ERROR_`, or the number. */
  readonly status: string | number;
  readonly reason: string;
  readonly details: Readonly<Record<string, unknown>> | undefined;

  constructor(status: string | number, reason: string, details?: Readonly<Record<string, unknown>>) {
    this.status = status;
    this.reason = reason;
    this.details = details;
  }
}

export function refuse(status: string, reason: string): never {
  throw new Refusal(status, reason);
}

export function invalid(reason: string): never {
  refuse("INVALID_VALUE", reason);
}

/** For a feature that the emulator leaves out. */
export function leftOut(feature: string): never {
  refuse("NOT_SUPPORTED", `the emulator does not support ${feature}.`);
}

/** The refusal that an error stands for, if it stands for one. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  const fromMachine =
    error instanceof MachineError || error instanceof PtxError || error instanceof KernelFault;
  return fromMachine ? new Refusal(error.status, error.message) : undefined;
}

export function hex(address: bigint): string {
  return `0x${address.toString(16)}`;
}
