import fc from "fast-check";
import { expect, test } from "vitest";
import { chunkBytesFor, LARGEST_CHUNK, MOST_THREADS, usefulThreads } from "../src/backend/copy-split.ts";

test("no copy asks for more threads, or larger chunks, than there is pinned memory for", () => {
  const size = fc.integer({ min: 0, max: 40 }).chain((power) => fc.integer({ min: 1, max: 2 ** power }));
  fc.assert(
    fc.property(fc.boolean(), size, fc.integer({ min: 1, max: 64 }), (toDevice, bytes, cores) => {
      const threads = Math.min(cores, usefulThreads(toDevice, bytes));
      const chunk = chunkBytesFor(toDevice, bytes, threads);
      expect(threads).toSatisfy((n) => Number.isInteger(n) && n >= 1 && n <= MOST_THREADS);
      expect(chunk).toSatisfy((n) => Number.isInteger(n) && n >= 0 && n <= LARGEST_CHUNK);
    }),
    { seed: 7, numRuns: 1000 },
  );
});

test("a large copy is left to the driver only when there are too few cores to beat it", () => {
  const staged = (toDevice) =>
    [1, 2, 3, 12].map((threads) => chunkBytesFor(toDevice, 256 << 20, threads) > 0);
  expect(staged(true)).toEqual([false, true, true, true]);
  expect(staged(false)).toEqual([false, false, true, true]);
});
