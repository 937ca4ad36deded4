// Combines rows in order. Some neighbouring lanes take a stretch of one row, and each of them whole vectors at a time.
import { status } from "@cuda-node/core";
import { WRITTEN } from "../../emit/code.ts";
import type { Block } from "../../graph/block.ts";
import { type Inputs, type InputText, itemsIn } from "../inputs.ts";
import type { KernelText } from "../kernel.ts";
import { type Scanner, scannerText } from "./scanners.ts";

const WARPS = 8;
const HELD_BYTES = 32;
/** One block combines so many totals in two turns, so no row takes a third launch. */
const MOST_PARTS = 4096;
/** A row that would take a warp more turns is shared among a block's warps, and among blocks. */
const USUAL_TURNS = 8;

const IN_ORDER = {
  // The first of each so many lanes gets the values of the first `count`, combined in order.
  cn_fold_lanes: `
template <int LANES, class S, class F> __device__ S cn_fold_lanes(S value, int lane, int count, F combine) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) {
    const S above = cn_move(value, [=](unsigned word) { return __shfl_down_sync(~0u, word, distance); });
    if (lane % (2 * distance) == 0 && lane + distance < count) value = combine(value, above);
  }
  return value;
}`,
};

function write(scanner: Scanner, width: number, lanes: number, text: InputText): KernelText {
  const reports = scanner.fault?.length ? [status(scanner.fault)] : [];
  return {
    signature: ["u64", "u64", "u32", "u32", WRITTEN, ...reports],
    libraries: [IN_ORDER, scanner.library ?? {}],
    code: `${scannerText(scanner)}
const int WARPS = ${WARPS}, V = ${width}, LANES = ${lanes}, SPAN = LANES * V;

extern "C" __global__ void __launch_bounds__(32 * WARPS) np_fold_rows(
    ${text.parameters}I rows, I length, unsigned parts, unsigned turns, S* __restrict__ out${reports.length > 0 ? ", unsigned long long* status" : ""}) {
  ${text.reading}
  __shared__ S totals[WARPS];
  const Combine combine{${reports.length > 0 ? "status" : ""}};
  const bool isShared = LANES == 32 && turns > 0;
  const int lane = threadIdx.x % LANES, warp = threadIdx.x / 32, own = lane * V;
  const I row = isShared ? blockIdx.x / parts : (I)blockIdx.x * (32 * WARPS / LANES) + threadIdx.x / LANES;
  const unsigned part = isShared ? blockIdx.x % parts : 0;
  // Stretches start at whole vectors, so a row's first may begin with elements of the row before.
  const I first = row * length, end = row < rows ? first + length : 0, reach = (I)turns * SPAN;
  const I from = first / V * V + (isShared ? (part * WARPS + warp) * reach : 0);
  const I to = !isShared || (part == parts - 1 && warp == WARPS - 1) ? end : min(end, from + reach);
  S total{};
#pragma unroll 1
  for (I base = from; __any_sync(~0u, base < to); base += SPAN) {
    const int count = base < to ? min(to - base, (I)SPAN) : 0, skipped = lane == 0 && base < first ? first - base : 0;
    S state{};
    if (own < count) {
      const Raw raw = fetch(base, own, count - 1);
#pragma unroll
      for (int k = 0; k < V; k++) {
        const S next = start(input0(raw, k, base + own + k));
        if (k == 0 || k <= skipped) state = next;
        else if (own + k < count) state = combine(state, next);
      }
    }
    state = cn_fold_lanes<LANES>(state, lane, (count + V - 1) / V, combine);
    if (lane == 0 && count > 0) total = base == from ? state : combine(total, state);
  }
  if (isShared) {
    if (lane == 0) totals[warp] = total;
    const int count = __syncthreads_count(lane == 0 && from < to);
    if (warp > 0) return;
    total = cn_fold_lanes<WARPS>(totals[lane % WARPS], lane, count, combine);
  }
  if (lane == 0 && row < rows) out[row * parts + part] = total;
}`,
  };
}

/** The totals of the parts of each of `rows` rows, for a scanner whose states are its results. */
export function foldRows(
  scanner: Scanner,
  inputs: Inputs,
  rows: number,
  length: number,
): [Block, parts: number] {
  const width = itemsIn(HELD_BYTES, inputs.bytes, 1);
  // Each number of lanes is a kernel of its own, so there are few.
  const lanes = [32, 8, 2].find((count) => length >= count * width) ?? 1;
  const spans = Math.ceil(length / (lanes * width));
  const isShared = spans > USUAL_TURNS;
  const blocks = Math.min(Math.ceil(spans / (WARPS * USUAL_TURNS)), MOST_PARTS);
  const turns = isShared ? Math.ceil(spans / (WARPS * blocks)) : 0;
  const parts = isShared ? Math.ceil(spans / (WARPS * turns)) : 1;
  const totals = inputs.engine.runner.allocate(scanner.result, rows * parts);
  inputs.launch(
    "np_fold_rows",
    `${scanner.key} ${lanes}`,
    (text) => write(scanner, width, lanes, text),
    { grid: isShared ? rows * parts : Math.ceil((rows * lanes) / (32 * WARPS)), block: 32 * WARPS },
    [rows, length, parts, turns, totals],
  );
  return [totals, parts];
}
