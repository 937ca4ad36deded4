// Random views, which take the way of large products although they are small.
import fc from "fast-check";
import { test, vi } from "vitest";
import { emulated, sample } from "../support.ts";
import { expectValues, slowMatmul } from "./support.ts";

vi.mock("../../src/functions/products/fused.ts", async (original) => ({
  ...(await original()),
  isBestFused: ({ m, k, n }) => Math.min(m, k, n) === 1,
  isDeep: () => false,
}));

const axis = fc.constantFrom("whole", "whole", "whole", "sliced", "flipped", "stepped", "repeated");
const layout = fc.record({
  axes: fc.array(axis, { minLength: 5, maxLength: 5 }),
  order: fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 }),
  isBroadcast: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
});

function viewOf(stack, matrix, { axes, order, isBroadcast }, dtype) {
  const shape = [...stack.map((size, i) => (isBroadcast[i] ? 1 : size)), ...matrix];
  const stored = shape.map(
    (size, i) => ({ sliced: size + 1, stepped: 2 * size, repeated: 1 })[axes[i]] ?? size,
  );
  const own = order.filter((i) => i < shape.length);
  const { x } = sample(
    own.map((i) => stored[i]),
    dtype,
  );
  const slices = shape.map((_, i) => ({ sliced: "1:", flipped: "::-1", stepped: "::2" })[axes[i]] ?? ":");
  return x
    .permuteDims(shape.map((_, i) => own.indexOf(i)))
    .get(...slices)
    .broadcastTo(shape);
}

test.each(emulated ? ["i32"] : ["i32", "f32"])(
  "any two views of %s give the right product",
  { timeout: 120_000 },
  (dtype) => {
    const size = fc.integer({ min: 1, max: 9 });
    const stacks = fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 3 });
    const property = fc.asyncProperty(
      stacks,
      size,
      size,
      size,
      layout,
      layout,
      async (stack, m, k, n, first, second) => {
        const [a, b] = [viewOf(stack, [m, k], first, dtype), viewOf(stack, [k, n], second, dtype)];
        await expectValues(a.matmul(b), await slowMatmul(a, b));
      },
    );
    return fc.assert(property, { seed: 1, numRuns: emulated ? 25 : 60, endOnFailure: true });
  },
);
