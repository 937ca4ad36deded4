import { DriverError } from "@cuda-node/native/internal";
import type { Bindings13 } from "./port.ts";

/** The error for a status from a driver call that the addon made, not the bindings. */
export function statusError(driver: Bindings13, status: number, what: string): DriverError {
  const message = `${what} failed: ${driver.getErrorString(status)}`;
  return new DriverError(driver.getErrorName(status), message, { status });
}
