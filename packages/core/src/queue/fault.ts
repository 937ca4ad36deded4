import { CudaError, DriverError, FATAL_STATUSES } from "@cuda-node/native/internal";
import { withStackOf } from "../checks/errors.ts";
import { nameOfSymbol } from "../signature/demangle.ts";

export function isFatal(error: unknown): error is CudaError {
  return error instanceof DriverError && FATAL_STATUSES.includes(error.status as number);
}

export function describeFault(cause: CudaError, device: number, kernels: readonly string[]): CudaError {
  const suspects = kernels.length > 0 ? `Launched last, newest first: ${kernels.join(", ")}.\n` : "";
  // The emulator names the kernel's symbol, and its line if it can.
  const what = cause.message.replace(/\b_Z\w+/g, nameOfSymbol);
  const advice = /\), at (?!PTX line)/.test(what)
    ? ""
    : "To find the line, compile with `lineInfo: true` and run under compute-sanitizer, or on the emulator.";
  return new DriverError(
    cause.code,
    `${what}\nDevice ${device} is lost, and the process must restart to use it again.\n${suspects}${advice}`.trim(),
    { status: cause.status, call: cause.call },
  );
}

/** The same failure with the stack of whoever calls this, or of `origin`. */
export function restate(fault: CudaError, origin?: Error): CudaError {
  const Kind = fault instanceof DriverError ? DriverError : CudaError;
  const error = new Kind(fault.code, fault.message, { status: fault.status, call: fault.call });
  return origin?.stack ? withStackOf(origin, error) : error;
}
