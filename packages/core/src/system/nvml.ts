// Starts NVML, and turns each of its ways of saying "no reading" into null.
/** @ts-ignore The public types reach this file, and the package is an optional peer. */
import type * as Bindings from "@cuda-node/bindings-13/nvml";
import { bindingsProblem, requireBindings } from "../backend/packages.ts";
import { currentSettings } from "../backend/settings.ts";
import { CudaError, UnsupportedError } from "../checks/errors.ts";

export type Nvml = typeof Bindings;
export type Handle = Bindings.nvmlDevice_t;

let started: Nvml | undefined;

/** The started library. NVML counts its users, so other code may start and shut it down too. */
export function library(): Nvml {
  started ??= start(installedBindings());
  return started;
}

/** Whether NVML is installed and starts. It prints nothing and never throws. */
export function isAvailable(): boolean {
  try {
    library();
    return true;
  } catch {
    return false;
  }
}

// NVML belongs to the driver and serves either major, so the choice need not ask CUDA, nor bind the rest of core.
function installedBindings(): Nvml {
  const { major: pinned } = currentSettings();
  const majors = pinned ? [pinned] : ([13, 12] as const);
  const major = majors.find((each) => bindingsProblem(each) === undefined);
  if (major !== undefined) return requireBindings(major, "nvml");
  throw new CudaError(
    "ERR_NO_BINDINGS",
    `No CUDA bindings can be used.\n${majors.map(bindingsProblem).join("\n")}`,
  );
}

const NO_DRIVER = ["ERR_LIBRARY_NOT_FOUND", "ERR_ADDON_UNAVAILABLE", "NVML_ERROR_DRIVER_NOT_LOADED"];

function start(nvml: Nvml): Nvml {
  try {
    nvml.init();
    return nvml;
  } catch (cause) {
    if (!hasCode(cause, NO_DRIVER)) throw cause;
    const message = `Monitoring needs NVML, which comes with the NVIDIA driver and is not emulated.\n${cause.message}`;
    throw new CudaError("ERR_NO_DRIVER", message, { cause });
  }
}

export function hasCode(error: unknown, codes: readonly string[]): error is CudaError {
  return error instanceof CudaError && codes.includes(error.code);
}

/** Failures of the card or the driver as a whole. Any other concerns only the reading that was asked for. */
const BROKEN = [
  "NVML_ERROR_GPU_IS_LOST",
  "NVML_ERROR_GPU_NOT_FOUND",
  "NVML_ERROR_RESET_REQUIRED",
  "NVML_ERROR_UNINITIALIZED",
  "NVML_ERROR_DRIVER_NOT_LOADED",
  "NVML_ERROR_LIB_RM_VERSION_MISMATCH",
];

export function nullIfUnavailable(error: unknown): null {
  if (error instanceof CudaError && !BROKEN.includes(error.code)) return null;
  throw error;
}

/** What `read` returns, or null when this card, driver or user cannot have it. */
export function optional<T>(read: () => T | undefined): T | null {
  try {
    return read() ?? null;
  } catch (error) {
    return nullIfUnavailable(error);
  }
}

/** Makes a change, and words the two usual refusals. */
export function change(subject: string, apply: (nvml: Nvml) => unknown): void {
  try {
    apply(library());
  } catch (cause) {
    if (hasCode(cause, ["NVML_ERROR_NO_PERMISSION"]))
      throw new CudaError(cause.code, `${subject} needs an administrator's rights.`, { cause });
    if (hasCode(cause, ["NVML_ERROR_NOT_SUPPORTED", "ERR_FUNCTION_NOT_FOUND"]))
      throw new UnsupportedError(`${subject}: this card or driver does not have that setting.`, { cause });
    throw cause;
  }
}

/** NVML marks a missing number by setting all of its bits. */
export function isMarker(value: number | bigint): boolean {
  return value === 0xffff_ffff || value === 0xffff_ffff_ffff_ffffn;
}

/** NVML's number in our unit, of which it counts `parts` to one. */
export function amount(value: number | bigint | null | undefined, parts = 1): number | null {
  return value === null || value === undefined || isMarker(value) ? null : Number(value) / parts;
}

export const MILLI = 1000;
export const KIBI = 1 / 1024;

export function measure(read: () => number | bigint | undefined, parts = 1): number | null {
  return amount(optional(read), parts);
}

export function flag(read: () => number | undefined): boolean | null {
  const value = measure(read);
  return value === null ? null : value !== 0;
}
