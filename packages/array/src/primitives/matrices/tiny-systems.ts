// Solves systems of so few equations that each is in one thread's registers. Rows are not swapped: each notes its turn.
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { READ, WRITTEN } from "../../emit/code.ts";
import type { LibraryCall, Place } from "../../libraries/call.ts";
import { type KernelText, kernelSource } from "../kernel.ts";
import { ALGEBRA, safeConstants, safeExponents } from "./algebra.ts";

export const MOST_EQUATIONS = 32;
const THREADS = 128;
/** Until there are this many threads, a matrix's right-hand sides are shared among teams, each of which factors it. */
const ENOUGH_THREADS = 2 ** 18;

function write(type: NumberType, n: number, team: number): KernelText {
  const { least, most } = safeExponents(type);
  return {
    signature: [READ, "i64", READ, "i64", WRITTEN, WRITTEN, "i64", "i64", "i32"],
    libraries: [ALGEBRA],
    code: `typedef ${type.value} T;
typedef ${TYPES[type.real].value} R;
typedef long long L;
const int N = ${n}, TEAM = ${team};
${safeConstants(type)}
__device__ inline R from(int member, R x) { return __shfl_sync(~0u, x, member, TEAM); }
${type.kind === "complex" ? "__device__ inline T from(int member, T x) { return {from(member, x.re), from(member, x.im)}; }" : ""}

extern "C" __global__ void __launch_bounds__(${THREADS}) np_solve_tiny(const T* __restrict__ a, L aOffset, const T* __restrict__ b, L bOffset,
    T* __restrict__ x, int* __restrict__ info, L count, L columns, int teams) {
  const L item = ((L)blockIdx.x * ${THREADS} + threadIdx.x) / TEAM, matrix = item / teams;
  const int me = threadIdx.x % TEAM, first = threadIdx.x % 32 - me;
  const bool isRow = me < N && matrix < count;
  T row[N];
  R widest = 0;
  bool isOrdinary = true;
#pragma unroll
  for (int c = 0; c < N; c++) {
    row[c] = isRow ? a[aOffset + (matrix * N + me) * N + c] : T{};
    const R size = fmax(fabs(cn_re(row[c])), fabs(cn_im(row[c])));
    widest = fmax(widest, size);
    isOrdinary &= size == 0 | size >= R(0x1p${least}) & size <= R(0x1p${most});
  }
  const int own = cn_exponent(widest), top = cn_highest<TEAM>(own), level = cn_level(top, LEAST, MOST);
  const int rowShift = cn_row_shift(own, top, level, MOST);
  int columnShift = 0;
  if (__any_sync(~0u, !isOrdinary || rowShift != 0)) {
#pragma unroll
    for (int c = 0; c < N; c++) {
      const int shift = cn_excess(cn_highest<TEAM>(cn_exponent(row[c]) - rowShift), LEAST, MOST);
      if (c == me) columnShift = shift;
      row[c] = cn_shift(row[c], -rowShift - shift);
    }
  }
  int turn = me < N ? N : -1, pivots[N], isSingular = 0;
#pragma unroll
  for (int j = 0; j < N; j++) {
    // NaN counts as the largest.
    const R size = turn == N ? fmin(fabs(cn_re(row[j])) + fabs(cn_im(row[j])), (R)__int_as_float(0x7f800000)) : -1;
    const R largest = cn_fold<1, TEAM>(size, nullptr, [](R p, R q) { return fmax(p, q); });
    pivots[j] = __ffs(__ballot_sync(~0u, size == largest) >> first) - 1;
    if (me == pivots[j]) turn = j;
    isSingular |= largest == 0;
    const T factor = cn_over(row[j], from(pivots[j], row[j]));
    const bool isBelow = turn == N && largest != 0;
    if (isBelow) row[j] = factor;
#pragma unroll
    for (int c = j + 1; c < N; c++) {
      const T above = from(pivots[j], row[c]);
      if (isBelow) row[c] = cn_fma(factor, -above, row[c]);
    }
  }
  if (isRow && me == 0 && item % teams == 0) info[matrix] = isSingular;
  columnShift = __shfl_sync(~0u, columnShift, max(turn, 0), TEAM);
#pragma unroll 1
  for (L start = 0; start < columns; start += teams) {
    const L column = start + item % teams;
    const bool isWanted = isRow && column < columns;
    T y = isWanted ? b[bOffset + (matrix * N + me) * columns + column] : T{};
    const int shift = cn_side_shift(cn_highest<TEAM>(cn_exponent(y) - (isRow ? own : 0)), level, LEAST, LIMIT);
    y = cn_shift(y, -rowShift - shift);
#pragma unroll
    for (int j = 0; j < N - 1; j++) {
      const T known = from(pivots[j], y);
      if (turn > j) y = cn_fma(row[j], -known, y);
    }
#pragma unroll
    for (int j = N - 1; j >= 0; j--) {
      if (turn == j) y = cn_over(y, row[j]);
      const T known = from(pivots[j], y);
      if (turn < j) y = cn_fma(row[j], -known, y);
    }
    if (isWanted) x[(matrix * N + turn) * columns + column] = cn_shift(y, shift - columnShift);
  }
}`,
  };
}

/** It scales as `balanced` and `solveScaled` do. `info` is not zero for a singular matrix. */
export function solveTiny(call: LibraryCall, a: Place, b: Place, [count, n, columns]: readonly number[]) {
  const { type } = a.node;
  const team = 2 ** Math.ceil(Math.log2(n));
  const teams = Math.min(columns, Math.ceil(ENOUGH_THREADS / (count * team)));
  const [x, info] = [call.allocate(type, count * n * columns), call.allocate(TYPES.i32, count)];
  call.engine.runner.queue.launch(
    kernelSource("np_solve_tiny", `${type.name} ${n}`, () => write(type, n, team)),
    { grid: Math.ceil((count * teams * team) / THREADS), block: THREADS },
    [a.block, a.offset, b.block, b.offset, x.block, info.block, count, columns, teams],
  );
  return { x, info };
}
