import fc from "fast-check";
import { expect, test } from "vitest";
import { BLOCK_BYTES, MOST_BLOCKS, splitOf } from "../src/backend/copy-split.ts";

const MIB = 1 << 20;

test("no copy asks for more threads than cores, or for transfers that a block cannot hold", () => {
  const size = fc.integer({ min: 0, max: 40 }).chain((power) => fc.integer({ min: 1, max: 2 ** power }));
  fc.assert(
    fc.property(size, size, fc.integer({ min: 1, max: 64 }), (bytes, before, cores) => {
      const { threads, pieceBytes, piecesPerTransfer, blocks } = splitOf(bytes, before + bytes, cores);
      expect(threads).toSatisfy((n) => Number.isInteger(n) && n >= 1 && n <= cores);
      expect(pieceBytes * piecesPerTransfer).toBeLessThanOrEqual(BLOCK_BYTES);
      expect(blocks).toSatisfy((n) => n <= MOST_BLOCKS && n > 0 === pieceBytes > 0);
    }),
    { seed: 7, numRuns: 1000 },
  );
});

test("a large copy is left to the driver only when there is one core", () => {
  const staged = [1, 2, 12].map((cores) => splitOf(256 * MIB, 256 * MIB, cores).pieceBytes > 0);
  expect(staged).toEqual([false, true, true]);
});

test("a short copy wakes no thread, unless it is one of a long run", () => {
  expect([MIB, 8 * MIB].map((run) => splitOf(MIB, run, 16).threads > 1)).toEqual([false, true]);
});
