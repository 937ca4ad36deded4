// Eigenvalues and singular values by Jacobi's rotations, of finite matrices whose largest element is near 1.
import { TYPES } from "@cuda-node/kernels/internal";
import type { LibraryCall, Place } from "../../libraries/call.ts";
import { launchOnMatrices, type MatrixKernel } from "./launch.ts";
import { factorQr } from "./reflections.ts";

const definitions = `
const R EPSILON = sizeof(R) == 4 ? 0x1p-23 : 0x1p-52;
const int MOST_SWEEPS = 60;

// The rounds of a tournament: each pairs off all the players, and in players - 1 of them every two meet.
struct Pair {
  int p, q;
  __device__ Pair(int round, int table, int players) : p(round + table), q(round - table) {
    if (p >= players - 1) p -= players - 1;
    if (q <= -1) q += players - 1;
    if (table == 0) q = players - 1;
  }
};

// It keeps the cosine less 1. A cosine that had been rounded up to 1 would make the vectors grow.
struct Rotation {
  T sine;
  R dip;
  __device__ void turn(T& x, T& y) const {
    const T first = x;
    x = x + cn_fma(-cn_conj(sine), y, cn_times(x, dip));
    y = y + cn_fma(sine, first, cn_times(y, dip));
  }
  // Clears the corner of a Hermitian matrix of two rows, and gives what then moves from its first value to its second.
  __device__ R clear(R first, R second, T corner) {
    const R size = cn_size(corner), ratio = (second - first) / (2 * size);
    const R tangent = fabs(ratio) > R(1e9) ? 1 / (2 * ratio) : 1 / (ratio + copysign(sqrt(fma(ratio, ratio, R(1))), ratio));
    const R secant = sqrt(fma(tangent, tangent, R(1))), rise = tangent / secant;
    sine = cn_times(cn_over(corner, size), rise);
    dip = -rise * tangent / (1 + secant);
    return tangent * size;
  }
};

__device__ inline int rankOf(int index, const T* values, int stride, int n) {
  const R own = cn_re(values[index * stride]);
  int rank = 0;
  for (int i = 0; i < n; i++) rank += cn_re(values[i * stride]) < own || (cn_re(values[i * stride]) == own && i < index);
  return rank;
}`;

const EIGH: MatrixKernel = {
  name: "np_eigh",
  definitions,
  body: `
    const int even = n + n % 2, pairs = even / 2, pitch = even + 1;
    T* const basis = work + even * pitch;
    Rotation* const rotations = (Rotation*)(basis + rows * pitch);
    for (int at = me; at < even * even; at += threads) {
      const int i = at / even, c = at % even;
      const T x = max(i, c) < n ? a[(item * n + max(i, c)) * n + min(i, c)] : T{};
      work[i * pitch + c] = i == c ? cn_as<T>(cn_re(x)) : i > c ? x : cn_conj(x);
      if (i < rows) basis[i * pitch + c] = cn_as<T>(R(i == c));
    }
    __syncthreads();
    int turned = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && turned; sweep++) {
      turned = 0;
      for (int round = 0; round < even - 1; round++) {
        int turns = 0;
        for (int table = me; table < pairs; table += threads) {
          const auto [p, q] = Pair(round, table, even);
          const R first = cn_re(work[p * pitch + p]), second = cn_re(work[q * pitch + q]), size = cn_size(work[p * pitch + q]);
          Rotation rotation = {};
          if (size > EPSILON / 1024 && 16 * size * size > EPSILON * EPSILON * fabs(first * second)) {
            const R moved = rotation.clear(first, second, work[p * pitch + q]);
            work[p * pitch + p] = cn_as<T>(first - moved);
            work[q * pitch + q] = cn_as<T>(second + moved);
            work[p * pitch + q] = work[q * pitch + p] = T{};
            turns = 1;
          }
          rotations[table] = rotation;
        }
        if (!__syncthreads_or(turns)) continue;
        turned = 1;
        for (int table = lane; table < pairs; table += 32) {
          const auto [p, q] = Pair(round, table, even);
          const Rotation right = rotations[table];
          for (int other = warp; other < pairs; other += warps) {
            if (other == table) continue;
            const auto [i, j] = Pair(round, other, even);
            const Rotation left = {cn_conj(rotations[other].sine), rotations[other].dip};
            T ip = work[i * pitch + p], iq = work[i * pitch + q], jp = work[j * pitch + p], jq = work[j * pitch + q];
            right.turn(ip, iq), right.turn(jp, jq), left.turn(ip, jp), left.turn(iq, jq);
            work[i * pitch + p] = ip, work[i * pitch + q] = iq, work[j * pitch + p] = jp, work[j * pitch + q] = jq;
          }
          for (int i = warp; i < rows; i += warps) {
            T x = basis[i * pitch + p], y = basis[i * pitch + q];
            right.turn(x, y);
            basis[i * pitch + p] = x, basis[i * pitch + q] = y;
          }
        }
        __syncthreads();
      }
    }
    if (me == 0) info[item] = turned;
    for (int c = me; c < n; c += threads) {
      const int rank = rankOf(c, work, pitch + 1, n);
      values[item * n + rank] = cn_re(work[c * pitch + c]);
      for (int i = 0; i < rows; i++) vectors[(item * n + i) * n + rank] = basis[i * pitch + c];
    }`,
};

/** It reads the lower triangles. `vectors` is empty unless they are wanted. */
export function rotateEigh(call: LibraryCall, a: Place, count: number, n: number, withVectors: boolean) {
  const { type } = a.node;
  const [even, rows] = [n + (n % 2), withVectors ? n : 0];
  const writes = {
    values: call.allocate(TYPES[type.real], count * n),
    vectors: call.allocate(type, count * rows * n),
    info: call.allocate(TYPES.i32, count),
  };
  const workSize = (even + rows) * (even + 1) + even;
  launchOnMatrices(call, EIGH, {
    type,
    count,
    threads: (n * n) / 4,
    workSize,
    reads: { a },
    writes,
    sizes: { n, rows },
  });
  return writes;
}

/** The threads that share a pair of columns. */
const TEAM = 8;

// Each column of `work` has one of A and then one of V. They are turned until those of A are at right angles.
const SVD: MatrixKernel = {
  name: "np_svd",
  definitions: `${definitions}\nconst int TEAM = ${TEAM};`,
  body: `
    const int even = n + n % 2, length = m + rows, pitch = length | 1, team = me / TEAM, member = me % TEAM;
    T* const sizes = work + even * pitch;
    for (int at = me; at < length * even; at += threads) {
      const int i = at / even, c = at % even;
      work[c * pitch + i] = i < m && c < n ? a[(item * m + i) * n + c] : cn_as<T>(R(i - m == c));
    }
    __syncthreads();
    const R tolerance = EPSILON * sqrt(R(m + 12)) / 2, least = EPSILON * EPSILON / 1024;
    int turned = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && turned; sweep++) {
      turned = 0;
      for (int round = 0; round < even - 1; round++) {
        int turns = 0;
        for (int table = team; table - team < even / 2; table += threads / TEAM) {
          const bool plays = table < even / 2;
          const auto [p, q] = Pair(round, plays ? table : 0, even);
          T *const x = work + p * pitch, *const y = work + q * pitch, corner = {};
          R first = 0, second = 0;
          for (int i = member; i < m && plays; i += TEAM)
            first = cn_add_square(first, x[i]), second = cn_add_square(second, y[i]), corner = cn_fma(cn_conj(x[i]), y[i], corner);
          first = cn_sum_of<TEAM>(first), second = cn_sum_of<TEAM>(second), corner = cn_sum_of<TEAM>(corner);
          if (fmin(first, second) < least || cn_size(corner) <= tolerance * sqrt(first * second)) continue;
          Rotation rotation;
          rotation.clear(first, second, corner);
          for (int i = member; i < length; i += TEAM) {
            T u = x[i], v = y[i];
            rotation.turn(u, v);
            x[i] = u, y[i] = v;
          }
          turns = 1;
        }
        turned |= __syncthreads_or(turns);
      }
    }
    if (me == 0) info[item] = turned;
    for (int c = warp; c < n; c += warps) {
      R sum = 0;
      for (int i = lane; i < m; i += 32) sum = cn_add_square(sum, work[c * pitch + i]);
      sum = cn_sum_of<32>(sum);
      if (lane == 0) sizes[c] = cn_as<T>(-sqrt(sum));
    }
    __syncthreads();
    for (int c = me; c < n; c += threads) {
      const int rank = rankOf(c, sizes, 1, n);
      values[item * n + rank] = -cn_re(sizes[c]);
      for (int i = 0; i < m && rows > 0; i++) columns[(item * m + i) * n + rank] = work[c * pitch + i];
      for (int i = 0; i < rows; i++) vh[(item * n + rank) * n + i] = cn_conj(work[c * pitch + m + i]);
    }`,
};

/** For `m >= n`. U has `width` columns, and with none `u` and `vh` are empty. */
export function rotateSvd(call: LibraryCall, a: Place, [count, m, n, width]: readonly number[]) {
  const { type } = a.node;
  const [even, rows] = [n + (n % 2), Math.min(width, n)];
  const writes = {
    values: call.allocate(TYPES[type.real], count * n),
    columns: call.allocate(type, count * m * rows),
    vh: call.allocate(type, count * rows * n),
    info: call.allocate(TYPES.i32, count),
  };
  const workSize = even * ((m + rows) | 1) + n;
  const threads = (TEAM * even) / 2;
  launchOnMatrices(call, SVD, {
    type,
    count,
    threads,
    workSize,
    reads: { a },
    writes,
    sizes: { m, n, rows },
  });
  // Reflections make a basis even of columns that have shrunk to nothing, and complete it.
  const u = width === 0 ? writes.columns : factorQr(call, writes.columns, [count, m, n, width], true).q;
  return { ...writes, u };
}
