// Warp primitives under divergence, barriers and atomics.
#define KERNEL extern "C" __global__ void
#define X (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define LANE (int)(threadIdx.x % 32)
constexpr unsigned FULL = 0xffffffffu;
using u64 = unsigned long long;

KERNEL shuffles(int* out, const int* in) {
  int value = in[X];
  for (int width = 2; width <= 32; width *= 2, out += 4 * blockDim.x) {
    out[4 * X] = __shfl_sync(FULL, value, value, width);
    out[4 * X + 1] = __shfl_up_sync(FULL, value, 3, width);
    out[4 * X + 2] = __shfl_down_sync(FULL, value, 5, width);
    out[4 * X + 3] = __shfl_xor_sync(FULL, value, 6, width);
  }
}

KERNEL divergent_warp(unsigned* out, const unsigned* in) {
  unsigned value = in[X];
  if (LANE >= 29) return;
  unsigned odd = __ballot_sync(FULL, value & 1), even = 0x1fffffff & ~odd;
  if (value & 1) {
    for (int i = 0; i < LANE; i++) value = value * 5 + in[i];
    value += __shfl_sync(odd, value, __ffs(odd) - 1) + __any_sync(odd, value % 7 == 0);
  } else {
    value ^= __ballot_sync(even, value & 2) + __all_sync(even, value % 31) + 2 * __uni_sync(even, value > 1 << 27);
  }
  // The two sides meet in different instructions.
  if (LANE & 1) value += 3 * __shfl_sync(0x1fffffff, value, 2);
  else value -= __shfl_sync(0x1fffffff, value >> 1, 3);
  out[X] = value;
}

KERNEL active_lanes(unsigned* out, const unsigned* in) {
  out[2 * X] = __activemask();
  if (in[X] % 3 == 0) out[2 * X + 1] = __activemask();
}

KERNEL matches(unsigned* out, const unsigned* in) {
  int same, key = in[X] % 5;
  unsigned peers = __match_any_sync(FULL, key);
  out += 12 * X;
  out[0] = peers;
  out[1] = __match_any_sync(FULL, (u64)(in[X] % 3) << 32);
  out[2] = __match_all_sync(FULL, X < 32 ? 1 : key, &same);
  out[3] = same;
  out[4] = __reduce_add_sync(peers, in[X]);
  out[5] = __reduce_min_sync(FULL, (int)in[X]);
  out[6] = __reduce_min_sync(FULL, in[X]);
  out[7] = __reduce_max_sync(peers, (int)in[X]);
  out[8] = __reduce_max_sync(peers, in[X]);
  out[9] = __reduce_and_sync(peers, in[X]);
  out[10] = __reduce_or_sync(peers, in[X]);
  out[11] = __reduce_xor_sync(FULL, in[X]);
}

#define SPECIAL(at, name) asm("mov.u32 %0, %%" name ";" : "=r"(out[at]))

KERNEL special_registers(unsigned* out) {
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  out += 8 * (((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
  SPECIAL(0, "laneid");
  SPECIAL(1, "lanemask_eq");
  SPECIAL(2, "lanemask_lt");
  SPECIAL(3, "lanemask_le");
  SPECIAL(4, "lanemask_ge");
  SPECIAL(5, "lanemask_gt");
  SPECIAL(6, "dynamic_smem_size");
  out[7] = warpSize * gridDim.z;
}

KERNEL barrier_votes(int* out, const unsigned* in) {
  if (X >= 70) return;
  out[X] = __syncthreads_count(in[X] & 1) + 1000 * __syncthreads_and(in[X] != 0) + 2000 * __syncthreads_or(X == 99);
}

KERNEL producer_consumer(int* out, const int* in) {
  __shared__ int slot[32];
  for (int round = 0; round < 4; round++) {
    if (X < 32) {
      slot[X] = in[round * 32 + X];
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else if (X < 64) {
      asm volatile("barrier.sync 1, 64;" ::: "memory");
      out[round * 32 + LANE] = slot[31 - LANE];
      asm volatile("barrier.arrive 2, 64;" ::: "memory");
    }
  }
  __syncthreads();
}

KERNEL spin_lock(int* state) {
  while (atomicCAS(state, 0, 1) != 0) __nanosleep(20);
  __threadfence();
  ((volatile int*)state)[1] += X;
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
  atomicExch(state, 0);
}

// Every block waits for all the others, which works while they all fit on the device.
KERNEL grid_barrier(int* state) {
  if (threadIdx.x == 0) {
    state[16 + blockIdx.x] = 7 * blockIdx.x;
    __threadfence();
    atomicAdd(state, 1);
    for (long long start = clock64(); *(volatile int*)state < gridDim.x || clock64() - start < 1000;) {}
    state[1 + blockIdx.x] = ((volatile int*)state)[16 + (blockIdx.x + 1) % gridDim.x];
  }
  __syncthreads();
}

KERNEL atomics(unsigned* words, u64* wide, double* sum, const u64* in) {
  unsigned value = in[X];
  atomicSub(words, value);
  atomicMin(words + 1, value | 0x80000000);
  atomicMax((int*)words + 2, (int)value);
  atomicOr(words + 3, 1u << value % 29);
  atomicXor_system(words + 4, value);
  atomicInc(words + 5, 17);
  atomicDec(words + 6, 23);
  atomicMin((long long*)wide, (long long)in[X]);
  atomicXor(wide + 1, in[X]);
  atomicAdd(sum, (double)value);
}
