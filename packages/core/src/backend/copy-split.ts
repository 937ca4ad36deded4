// How a copy of an ordinary array is divided between threads. The thresholds were measured on an H100.
import type { CopyPlan } from "@cuda-node/native/internal";

const KIB = 1024;
const MIB = 1024 * KIB;

export const BLOCK_BYTES = 4 * MIB;
export const MOST_BLOCKS = 8;
const MOST_THREADS = 12;
const MOST_THREADS_IF_SHORT = 8;
const BYTES_PER_THREAD = 128 * KIB;
/** Waking helpers takes as long as copying a megabyte. They then stay awake for copies that follow at once. */
const HELPED_FROM = 4 * MIB;
/** Up to here, what counts is how soon the two sides start to overlap, and from here on how few transfers there are. */
const LONG_FROM = 16 * MIB;

export type Split = Pick<CopyPlan, "threads" | "pieceBytes" | "piecesPerTransfer" | "pastCaches"> & {
  /** The blocks of pinned memory that it gains from. */
  readonly blocks: number;
};

/** `run` is its bytes and those of the copies that came straight before it. */
export function splitOf(bytes: number, run: number, cores: number): Split {
  const isLong = bytes > LONG_FROM;
  const most = Math.min(isLong ? MOST_THREADS : MOST_THREADS_IF_SHORT, cores);
  const threads = run < HELPED_FROM ? 1 : Math.min(Math.ceil(bytes / BYTES_PER_THREAD), most);
  // Alone, a thread is no faster than the driver's own staging.
  if (threads === 1) return { threads, pieceBytes: 0, piecesPerTransfer: 0, pastCaches: false, blocks: 0 };
  const blocks = Math.min(Math.ceil(bytes / BLOCK_BYTES), MOST_BLOCKS);
  // A long one would not stay in the caches, and writing through them first reads what is to be overwritten.
  return {
    threads,
    pastCaches: isLong,
    pieceBytes: (isLong ? 64 : 32) * KIB,
    piecesPerTransfer: isLong ? 32 : 16,
    blocks,
  };
}
