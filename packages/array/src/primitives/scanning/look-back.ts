// How each tile of a kernel learns the total of the tiles before it, in one pass and in a fixed order.
//
// A tile publishes its own total. The last of each 32 also publishes theirs, and the last of each 1,024 the total
// so far. So what precedes any tile is at most 31 tiles, 31 groups and one total, whichever tile ran first.
// A tile waits only for those with lower numbers, which the GPU starts earlier.
import { TYPES } from "@cuda-node/kernels/internal";
import type { Block } from "../../graph/block.ts";
import type { Runner } from "../../run/runner.ts";

export const LOOK_BACK = {
  // Each 32 bits of a total are stored beside the launch's number, so nothing needs a fence or has to be cleared.
  cn_ledger: `
struct cn_ledger {
  unsigned long long* words;
  unsigned launch;
  template <class S> __device__ unsigned long long* at(int level, unsigned entry) const {
    return words + (unsigned long long)(entry + (level > 0 ? gridDim.x : 0) + (level > 1 ? gridDim.x / 32 : 0)) * cn_words<S>::COUNT;
  }
  template <class S> __device__ void publish(int level, unsigned entry, S total) const {
    const cn_words<S> parts = {total};
#pragma unroll
    for (int i = 0; i < parts.COUNT; i++)
      asm volatile("st.relaxed.gpu.u64 [%0], %1;" :: "l"(at<S>(level, entry) + i), "l"((unsigned long long)launch << 32 | parts.at[i]));
  }
  template <class S> __device__ S await(int level, unsigned entry) const {
    cn_words<S> parts;
    // The total is seldom there at once, and asking for it too often delays the stores that bring it.
    for (unsigned pause = 600;; pause = 300) {
      __nanosleep(pause);
      bool isReady = true;
#pragma unroll
      for (int i = 0; i < parts.COUNT; i++) {
        unsigned long long word;
        asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(word) : "l"(at<S>(level, entry) + i));
        parts.at[i] = word;
        isReady &= word >> 32 == launch;
      }
      if (isReady) return parts.value;
    }
  }
};`,

  // The total of the tiles from `first` up to this one, if there are any. A tile's `total` covers only its last row,
  // and `continues` says that this began in an earlier tile. All of a block's threads call it, of which there are 96 or more.
  cn_look_back: `
template <class S, class F> __device__ S cn_look_back(cn_ledger ledger, unsigned first, bool continues, S total, F combine) {
  __shared__ S sums[3];
  const unsigned tile = blockIdx.x, lane = threadIdx.x % 32, own = threadIdx.x / 32;
  const auto countAt = [&](int level) { return min((tile >> 5 * level) - (first >> 5 * level), level < 2 ? tile >> 5 * level & 31 : 1); };
  if (threadIdx.x == 0) ledger.publish(0, tile, total);
  if (own < 3) {
    const unsigned count = countAt(own);
    S sum = total;
    if (lane < count) sum = ledger.await<S>(own, (tile >> 5 * own) - count + lane);
    sum = cn_scan_lanes<32>(sum, lane, combine);
    if (lane + 1 == max(count, 1u)) {
      if (own == 0 && tile % 32 == 31) ledger.publish(1, tile / 32, continues ? combine(sum, total) : total);
      sums[own] = sum;
    }
  }
  __syncthreads();
  S before = sums[0];
  bool hasAny = countAt(0) > 0;
#pragma unroll
  for (int level = 1; level < 3; level++) {
    if (countAt(level) == 0) continue;
    before = hasAny ? combine(sums[level], before) : sums[level];
    hasAny = true;
  }
  if (threadIdx.x == 0 && tile % 1024 == 1023) ledger.publish(2, tile / 1024, continues ? combine(before, total) : total);
  return before;
}`,
};

/** A launch that needs more is long enough to clear words of its own. */
const KEPT_WORDS = 1 << 16;

const ledgers = new WeakMap<Runner, { readonly block: Block; readonly address: bigint; launches: number }>();

/** Calls `launch` with the two arguments of a `cn_ledger` for so many tiles. */
export function withLedger(
  runner: Runner,
  tiles: number,
  stateSize: number,
  launch: (words: Block | bigint, number: number) => void,
): void {
  const words = Math.ceil(tiles + tiles / 32 + tiles / 1024) * Math.ceil(stateSize / 4);
  // Each launch of a graph has the same number.
  if (words > KEPT_WORDS || runner.capturing) {
    const block = runner.allocate(TYPES.u64, words, true);
    launch(block, 1);
    runner.free(block);
    return;
  }
  let ledger = ledgers.get(runner);
  if (ledger === undefined || ledger.launches === 2 ** 32 - 1) {
    if (ledger !== undefined) runner.free(ledger.block);
    const block = runner.allocate(TYPES.u64, KEPT_WORDS, true);
    ledger = { block, address: block.buffer.address, launches: 0 };
    ledgers.set(runner, ledger);
  }
  // By address, since core would otherwise pass one kernel's fault on to the next.
  launch(ledger.address, ++ledger.launches);
}
