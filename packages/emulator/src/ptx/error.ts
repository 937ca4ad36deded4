/** PTX text that is malformed. */
export class PtxError extends Error {
  override readonly name = "PtxError";
  /** CUDA_ERROR_INVALID_PTX. */
  readonly status = 218;
  /** The line of the PTX text, counted from 1. */
  readonly line: number;

  constructor(line: number, problem: string) {
    super(`PTX line ${line}: ${problem}.`);
    this.line = line;
  }
}
