// Kernels as people write them, each with a twin in which what is marked NEEDED is left out.
// They run as 4 blocks of 64 threads. `in` has 2,048 varied numbers, `out` as many zeros, and `n` is 200.
#define PARAMETERS const int* in, int* out, int n
#define TWINS(name) \
  template <bool right> __device__ __forceinline__ void name(PARAMETERS); \
  extern "C" __global__ void right_##name(PARAMETERS) { name<true>(in, out, n); } \
  extern "C" __global__ void wrong_##name(PARAMETERS) { name<false>(in, out, n); } \
  template <bool right> __device__ __forceinline__ void name(PARAMETERS)
#define NEEDED if (right)
#define T (int)threadIdx.x
#define B (int)blockIdx.x
#define X (B * 64 + T)
#define LANE (T % 32)
#define WARP (T / 32)
#define ALL 0xffffffffu

TWINS(tree_sum) {
  __shared__ float s[64];
  s[T] = X < n ? in[X] : 0;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (T < half) s[T] += s[T + half];
    NEEDED __syncthreads();
  }
  if (T == 0) out[B] = s[0];
}

TWINS(sum_of_warps) {
  __shared__ int sums[32];
  int sum = in[X];
  for (int by = 16; by > 0; by /= 2) sum += __shfl_down_sync(ALL, sum, by);
  if (LANE == 0) sums[WARP] = sum;
  NEEDED __syncthreads();
  sum = T < blockDim.x / 32 ? sums[LANE] : 0;
  if (WARP == 0) for (int by = 16; by > 0; by /= 2) sum += __shfl_down_sync(ALL, sum, by);
  if (T == 0) atomicAdd(out, sum);
}

TWINS(spare_lanes_add_anything) {
  __shared__ int sums[32];
  if (LANE == 0 && (right || WARP == 0)) sums[WARP] = in[X];
  __syncthreads();
  int sum = sums[LANE];
  for (int by = blockDim.x / 64; by > 0; by /= 2) sum += __shfl_down_sync(ALL, sum, by);
  if (T == 0) out[B] = sum;
}

TWINS(softmax) {
  __shared__ float s[64];
  float x = in[X] / 100.f;
  s[T] = x;
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) {
    if (T < half) s[T] = fmaxf(s[T], s[T + half]);
    __syncthreads();
  }
  float power = expf(x - s[0]);
  NEEDED __syncthreads();
  s[T] = power;
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) {
    if (T < half) s[T] += s[T + half];
    __syncthreads();
  }
  if (X < n) out[X] = 1000 * power / s[0];
}

TWINS(scan_in_place) {
  __shared__ int s[64];
  s[T] = in[X];
  __syncthreads();
  for (int by = 1; by < 64; by *= 2) {
    int before = T >= by ? s[T - by] : 0;
    NEEDED __syncthreads();
    s[T] += before;
    __syncthreads();
  }
  out[X] = s[T];
}

TWINS(carry_from_the_last_thread) {
  __shared__ int carry;
  for (int start = 0; start < n; start += 64) {
    int total = in[start + T] + (start > 0 ? carry : 0);
    if (start + T < n) out[256 * B + start + T] = total;
    NEEDED __syncthreads();
    if (T == 63) carry = total;
    __syncthreads();
  }
}

TWINS(carry_kept_over_a_barrier) {
  __shared__ int carry;
  if (T == 0) carry = in[B];
  __syncthreads();
  int seen = carry;
  NEEDED __syncthreads();
  if (T == 63) carry = in[X];
  __syncthreads();
  if (X < n) out[X] = seen + carry;
}

TWINS(offsets_of_warps) {
  __shared__ int totals[8];
  int sum = in[X];
  for (int by = 1; by < 32; by *= 2) {
    int before = __shfl_up_sync(ALL, sum, by);
    if (LANE >= by) sum += before;
  }
  if (LANE == 31) totals[WARP] = sum;
  NEEDED __syncthreads();
#pragma unroll
  for (int warp = 0; warp < 8; warp++) sum += warp < WARP ? totals[warp] : 0;
  out[X] = sum;
}

TWINS(tiled_product) {
  __shared__ float left[8][8], right_[8][8];
  int row = T / 8, column = T % 8;
  float sum = 0;
  for (int start = 0; start < n; start += 8) {
    left[row][column] = in[row * n + start + column];
    right_[row][column] = in[(start + row) * 8 + column];
    __syncthreads();
    for (int k = 0; k < 8; k++) sum += left[row][k] * right_[k][column];
    NEEDED __syncthreads();
  }
  out[X] = sum;
}

TWINS(product_with_idle_rows) {
  __shared__ float left[8][8];
  int row = T / 8, column = T % 8, rows = n / 40;
  float sum = 0;
  for (int start = 0; start < n; start += 8) {
    if (row < rows - !right) left[row][column] = in[row * n + start + column];
    __syncthreads();
    for (int k = 0; k < 8; k++) sum += left[row][k] * in[(start + k) * 8 + column];
    __syncthreads();
  }
  if (row < rows) out[X] = sum;
}

TWINS(transpose_with_edges) {
  __shared__ int tile[8][9];
  int row = T / 8, column = T % 8, side = n / 40;
  if (row < side && column < side) tile[row][column] = in[X];
  NEEDED __syncthreads();
  int turned = tile[column][row];
  if (row < side && column < side) out[X] = turned;
}

TWINS(stencil_with_halo) {
  __shared__ float s[66];
  if (X < n) s[T + 1] = in[X];
  NEEDED if (T == 0 && B > 0) s[0] = in[X - 1];
  if (T == 63 && X + 1 < n) s[65] = in[X + 1];
  __syncthreads();
  float before = s[T], after = s[T + 2];
  if (X < n) out[X] = (X > 0 ? before : 0) + s[T + 1] + (X + 1 < n ? after : 0);
}

TWINS(histogram) {
  __shared__ unsigned bins[16];
  NEEDED if (T < 16) bins[T] = 0;
  __syncthreads();
  for (int i = X; i < 4 * n; i += 256) atomicAdd(bins + in[i] % 16, 1);
  __syncthreads();
  if (T < 16) atomicAdd(out + T, bins[T]);
}

TWINS(compaction) {
  __shared__ int count, base;
  if (T == 0) count = 0;
  __syncthreads();
  bool keeps = X < n && in[X] % 3 == 0;
  int place = keeps ? atomicAdd(&count, 1) : 0;
  __syncthreads();
  if (T == 63 && count > 0) base = atomicAdd(out, count);
  NEEDED __syncthreads();
  if (keeps) out[1 + (base + place) % 1024u] = in[X];
}

TWINS(bitonic_sort) {
  __shared__ int s[64];
  s[T] = in[X];
  __syncthreads();
  for (int size = 2; size <= 64; size *= 2)
    for (int by = size / 2; by > 0; by /= 2) {
      int other = T ^ by;
      if (other > T && (s[T] > s[other]) == !(T & size)) {
        int held = s[T];
        s[T] = s[other];
        s[other] = held;
      }
      NEEDED __syncthreads();
    }
  out[X] = s[T];
}

TWINS(merge_that_reads_ahead) {
  __shared__ int s[64 * 5];
  int* runs = s + 5 * T;
  for (int at = 0; at < 4 - !right; at++) runs[at] = in[X + 256 * (at / 2)] + at % 2;
  __syncthreads();
  runs = s + 5 * (63 - T);
  int a = 0, b = 2, nextA = runs[a], nextB = runs[b];
  for (int at = 0; at < n / 50; at++) {
    bool takesB = b < 4 && (a >= 2 || nextB < nextA);
    out[4 * X + at] = takesB ? nextB : nextA;
    if (takesB) nextB = runs[++b];
    else nextA = runs[++a];
  }
}

TWINS(bodies) {
  __shared__ float2 tile[64];
  float force = 0;
  for (int start = 0; start < n; start += 64) {
    if (start + T < n) tile[T] = make_float2(in[start + T], 1 + T);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; k++)
      if (start + k < n) force += tile[k].y * tile[k].x;
    NEEDED __syncthreads();
  }
  if (X < n) out[X] = force;
}

TWINS(until_nothing_changes) {
  __shared__ int s[64], changed;
  s[T] = in[X];
  int round = 0;
  do {
    NEEDED __syncthreads();
    if (T == 0) changed = 0;
    __syncthreads();
    int least = min(s[T], s[(T + 1) % 64]);
    __syncthreads();
    if (least < s[T]) s[T] = least, changed = 1;
    __syncthreads();
  } while (changed && ++round < n);
  out[X] = s[T];
}

TWINS(scale_of_later_blocks_in_a_loop) {
  __shared__ int scale;
  if (T == 0 && B > !right) scale = in[B];
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < n / 8; i++) {
    int x = in[X + i];
    if (B > 0 && x % 2) sum += x / (scale + 1);
  }
  out[X] = sum;
}

TWINS(count_of_one_thread_in_a_loop) {
  __shared__ int count;
  if (T == 5) count = in[X];
  int sum = 0;
  for (int i = 0; i < n / 8; i++)
    if (T == 5 || (!right && T == 6)) sum += in[i] % (count + 1);
  out[X] = sum;
}

TWINS(total_of_the_last_thread) {
  __shared__ int total;
  int sum = 0;
  if (T == 63) total = 0;
  for (int round = 0; round < n / 50; round++) {
    __syncthreads();
    int before = T == (right ? 63 : 40) ? total : 1;
    sum += before * in[X + round];
    if (T == 63) total = sum;
  }
  out[X] = sum;
}

TWINS(leader_reads_and_shares) {
  __shared__ int next;
  if (T == (right ? 0 : 40)) next = in[B];
  int task;
  if (T == 0) task = next;
  task = __shfl_sync(ALL, task, 0);
  if (WARP == 0) out[X] = task;
}

TWINS(leader_reads_and_uses_later) {
  __shared__ int first, s[64];
  if (T == (right ? 7 : 8)) first = in[B];
  int kept;
  if (T == 7) kept = first;
  s[T] = in[X];
  __syncthreads();
  if (T == 7) out[B] = kept + s[40];
}

TWINS(default_or_shared) {
  __shared__ int limit;
  if (T == 0 && B % 2 && (right || B > 1)) limit = in[B];
  __syncthreads();
  int most = B % 2 ? limit : 0;
  if (in[X] % 3 == 0) most = in[X + 256] / (n + 1);
  out[X] = most;
}

TWINS(both_conditions) {
  __shared__ int best;
  if (T == 0 && B > !right) best = in[B];
  __syncthreads();
  if (B > 0 && in[X] > best) out[X] = 1;
  if (B == 0 || in[X] == best) out[256 + X] = 1;
}

__device__ __noinline__ int valueOr(bool has, const int& value, int other) { return has ? value : other; }
TWINS(reference_to_shared) {
  __shared__ int s[64];
  if (T % 2) s[T] = in[X];
  NEEDED __syncthreads();
  out[X] = valueOr(T % 2 == 0, s[T ^ 1], n);
}

TWINS(reference_to_global) {
  if (T % 2) out[X] = in[X] + 1;
  out[256 + X] = valueOr(T % 2 == right, out[X | 1], n);
}

__device__ int rounds;
TWINS(variable_of_one_thread) {
  if (X == 255) rounds = in[0] + 1 + right;
  int sum = 0;
  for (int i = 0; i < n / 8; i++) sum += X == 254 + right ? in[i] % rounds : in[i];
  out[X] = sum;
}

struct Running {
  float mean, count;
  __device__ float spread(bool isKnown, float x) const { return isKnown ? (x - mean) * count : 0; }
};
TWINS(method_of_a_shared_struct) {
  __shared__ Running running[2];
  if (T == 0) running[0] = {(float)in[B], 3};
  __syncthreads();
  out[X] = running[WARP].spread(WARP == 0 || !right, in[X]);
}

TWINS(double_buffer) {
  __shared__ int s[2][64];
  s[0][T] = in[X];
  int now = 0;
  for (int step = 0; step < n / 40; step++, now ^= 1) {
    __syncthreads();
    s[right ? now ^ 1 : now][T] = s[now][(T + 1) % 64] + s[now][(T + 63) % 64];
  }
  out[X] = s[now][T];
}

TWINS(argmax_of_pairs) {
  __shared__ double values[64];
  __shared__ short places[64];
  if (X < n) values[T] = in[X], places[T] = X;
  for (int half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (T < half && (X + half < n || !right) && values[T + half] > values[T])
      values[T] = values[T + half], places[T] = places[T + half];
  }
  if (T == 0) out[B] = places[0];
}

TWINS(groups_of_eight_lanes) {
  __shared__ int s[64];
  s[T] = in[X];
  NEEDED __syncwarp(0xff << (T & 24));
  out[X] = s[T ^ 7];
}

TWINS(queue_of_work) {
  __shared__ int task;
  for (;;) {
    if (T == 0) task = atomicAdd(out, 1);
    __syncthreads();
    int mine = task;
    NEEDED __syncthreads();
    if (mine >= n / 20) return;
    out[64 + 64 * mine + T] = in[T] + mine;
  }
}

TWINS(scatter) {
  if (X < n) out[right ? X * 7 % n : in[X] % n] = X + 1;
}
