/** Where a failure came from, when a C function reported it. */
export interface CudaErrorOptions extends ErrorOptions {
  readonly status?: number;
  readonly call?: string;
}

/** Every failure that is not misuse. Misuse is a `TypeError` or a `RangeError`. */
export class CudaError extends Error {
  override name = "CudaError";
  /** A stable name: the C one, such as `CUDA_ERROR_INVALID_VALUE`, or one that starts with `ERR_`. */
  readonly code: string;
  /** The C status, when a library reported the failure. */
  readonly status: number | undefined;
  /** The C function that failed. */
  readonly call: string | undefined;

  constructor(code: string, message: string, options: CudaErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.status = options.status;
    this.call = options.call;
  }
}

export class DriverError extends CudaError {
  override name = "DriverError";
}

export class NvrtcError extends CudaError {
  override name = "NvrtcError";
}
