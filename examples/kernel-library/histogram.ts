import { pointer } from "cuda-node";
import { kernel } from "cuda-node/kernels";

/** Counts how often each byte occurs. Each block counts in shared memory first, where atomics are cheap. */
export const histogram = kernel([pointer("u8", { const: true }), pointer("u64")], (t, bytes, counts) => {
  const partial = t.shared("u32", 256);
  for (let bin = t.threadIdx.x; bin < 256; bin += t.blockDim.x) partial[bin] = 0;
  t.syncThreads();
  for (let i = t.index.x; i < bytes.length; i += t.gridSize.x) t.atomicAdd(partial, bytes[i], 1);
  t.syncThreads();
  for (let bin = t.threadIdx.x; bin < 256; bin += t.blockDim.x)
    t.atomicAdd(counts, bin, BigInt(partial[bin]));
});
