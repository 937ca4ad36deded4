// How a copy of an ordinary array is divided between threads. The thresholds were measured on an H100.
const KIB = 1024;
const MIB = 1024 * KIB;

export const MOST_THREADS = 12;
/** One large page, so that each page of a new array is faulted in by one thread. */
export const LARGEST_CHUNK = 2 * MIB;
const SMALLEST_CHUNK = 256 * KIB;
const BYTES_PER_THREAD = 2 * MIB;
/** Below these, waking threads costs more than it saves. */
const THREADED_UPLOAD_FROM = 4 * MIB;
const THREADED_DOWNLOAD_FROM = 8 * MIB;

/** How many threads a copy gains from. A download gains from more, as its array is often cold or not yet mapped. */
export function usefulThreads(toDevice: boolean, bytes: number): number {
  if (bytes < (toDevice ? THREADED_UPLOAD_FROM : THREADED_DOWNLOAD_FROM)) return 1;
  const threads = Math.min(Math.ceil(bytes / BYTES_PER_THREAD), MOST_THREADS);
  return toDevice ? threads : Math.max(threads, 8);
}

/** The size of the pieces, or zero where there are so few threads that the driver's own staging is faster. */
export function chunkBytesFor(toDevice: boolean, bytes: number, threads: number): number {
  if (!toDevice && bytes < THREADED_DOWNLOAD_FROM) return bytes <= MIB ? SMALLEST_CHUNK : 2 * SMALLEST_CHUNK;
  if (threads < (toDevice ? 2 : 3)) return 0;
  const share = 2 ** Math.floor(Math.log2(bytes / threads / (toDevice ? 4 : 1)));
  return Math.min(Math.max(share, SMALLEST_CHUNK), LARGEST_CHUNK);
}
