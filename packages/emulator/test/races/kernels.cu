// Each kernel runs as 4 blocks of 64 threads, on zeros. Its name says what the checks must find:
// a race on `shared_` or `global_` memory, an `unwritten_` read, or nothing in one that is `right_`.
// The lines that a fault must name end in a marker.
#define KERNEL(name) extern "C" __global__ void name(int* out)
#define T (int)threadIdx.x
#define B (int)blockIdx.x
#define X (B * 64 + T)
#define COPY(to, from) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from) : "memory")
#define WAIT asm volatile("cp.async.wait_all;" ::: "memory")

KERNEL(shared_read_before_barrier) {
  __shared__ int s[64];
  s[T] = X + 1; // !
  out[X] = s[63 - T]; // !
}

KERNEL(shared_write_before_barrier) {
  __shared__ int s[64];
  for (int round = 1; round < 3 + out[999]; round++) {
    s[T] = X + round; // !
    __syncthreads();
    out[X] += s[63 - T]; // !
  }
}

KERNEL(shared_two_writes) {
  __shared__ int s;
  s = T; // !
  __syncthreads();
  out[X] = s;
}

KERNEL(shared_sum_without_atomic) {
  __shared__ int s[2];
  if (T < 2) s[T] = 0;
  __syncthreads();
  s[T % 2] += T + 1; // !
  __syncthreads();
  out[X] = s[0];
}

KERNEL(shared_last_reader_writes) {
  __shared__ int s[2];
  if (T < 2) s[T] = 5;
  __syncthreads();
  out[X] = s[out[999]]; // !
  if (T == 63) s[0] = 6; // !
  __syncthreads();
  out[X] += s[0];
}

KERNEL(shared_syncwarp_across_warps) {
  __shared__ int s[64];
  s[T] = X; // !
  __syncwarp();
  out[X] = s[T ^ 32]; // !
}

KERNEL(shared_syncwarp_across_halves) {
  __shared__ int s[64];
  s[T] = X; // !
  __syncwarp(0xffff << (T & 16));
  out[X] = s[T ^ 16]; // !
}

KERNEL(shared_warp_without_syncwarp) {
  __shared__ int s[96];
  s[T] = s[T + 32] = 1;
  __syncthreads();
  if (T < 32) s[T] += s[T + 1]; // !
  __syncthreads();
  out[X] = s[T];
}

KERNEL(shared_counts_read_early) {
  __shared__ int bins[64];
  bins[T] = 0;
  __syncthreads();
  atomicAdd(bins + (T * 7 + 1) % 64, 1); // !
  atomicAdd(out + T, bins[T]); // !
}

KERNEL(shared_byte_in_a_word) {
  __shared__ int s[64];
  s[T] = 0;
  __syncthreads();
  if (T == 40) ((char*)s)[4 * out[999] + 6] = 1; // !
  out[X] = s[T]; // !
}

KERNEL(shared_other_barrier) {
  __shared__ int s[64];
  s[T] = X; // !
  asm volatile("bar.sync %0, 32;" :: "r"(1 + T / 32) : "memory");
  out[X] = s[T ^ 32]; // !
}

__device__ __noinline__ void bump(int* to) { *to += T + 1; } // !
KERNEL(shared_through_a_call) {
  __shared__ int s;
  if (T == 0) s = 0;
  __syncthreads();
  bump(out[999] ? out : &s);
}

KERNEL(shared_copy_without_wait) {
  __shared__ int s[64];
  COPY(s + T, out + 1024 + X); // !
  __syncthreads();
  out[X] = s[63 - T]; // !
  WAIT;
}

KERNEL(shared_copy_without_barrier) {
  __shared__ int s[64];
  COPY(s + T, out + 1024 + X); // !
  WAIT;
  out[X] = s[63 - T]; // !
}

KERNEL(global_sum_without_atomic) { *out += X + 1; } // !

KERNEL(global_blocks_write_one_place) {
  if (T == 0) *out = B + 1; // !
}

KERNEL(global_barrier_is_not_for_the_grid) {
  out[X] = X + 1; // !
  __syncthreads();
  out[256 + X] = out[(X + 64) % 256]; // !
}

KERNEL(global_only_the_last_thread_writes) {
  int seen = out[0]; // !
  if (X == 255) out[0] = seen + 1; // !
  else if (seen) __trap();
}

KERNEL(global_through_a_stored_pointer) {
  int* volatile pointer = out;
  int seen = out[0]; // !
  if (X == 255) *pointer = seen + 1; // !
  else if (seen) __trap();
}

__device__ int total;
KERNEL(global_variable) { total += X + 1; } // !

KERNEL(global_last_block_without_fence) {
  if (T > 0) return;
  out[1 + B] = B + 1; // !
  if (atomicAdd(out, 1) == 3) out[9] = out[1 + out[999]]; // !
}

KERNEL(global_fence_for_the_block_alone) {
  if (T > 0) return;
  out[1 + B] = B + 1; // !
  __threadfence_block();
  if (atomicAdd(out, 1) == 3) out[9] = out[1 + out[999]]; // !
}

KERNEL(global_fence_without_flag) {
  if (X == 0) out[1] = 1; // !
  __threadfence();
  if (X == 255) out[2] = out[1]; // !
}

KERNEL(global_cleared_beside_atomics) {
  if (X == 0) *out = 7; // !
  __syncthreads();
  atomicAdd(out, 1); // !
}

KERNEL(unwritten_half) {
  __shared__ int s[64];
  if (T < 32) s[T] = X;
  __syncthreads();
  out[X] = s[T]; // !
}

KERNEL(unwritten_counts) {
  __shared__ int bins[4];
  atomicAdd(bins + T % 4, 1); // !
  __syncthreads();
  out[X] = bins[T % 4];
}

KERNEL(unwritten_in_later_blocks) {
  __shared__ int s[64];
  if (B == 0) s[T] = X;
  __syncthreads();
  out[X] = s[T]; // !
}

KERNEL(unwritten_part_of_a_vector) {
  __shared__ __align__(16) int s[4];
  if (T < 3) s[T] = X;
  __syncthreads();
  out[X] = s[0] + s[1] + s[2] + s[3]; // !
}

KERNEL(unwritten_last) {
  __shared__ int s[64];
  if (T < 63) s[T] = X;
  __syncthreads();
  out[X] = s[T]; // !
}

KERNEL(unwritten_flags) {
  __shared__ int s[64];
  s[T] |= 1 << B; // !
  __syncthreads();
  out[X] = s[63 - T];
}

KERNEL(unwritten_index) {
  __shared__ int s[64];
  if (T < 32) s[T] = T;
  __syncthreads();
  out[s[T] & 0xffff] = T; // !
}

KERNEL(right_barriers) {
  __shared__ int s[64];
  for (int round = 1; round < 3 + out[999]; round++) {
    s[T] = X + round;
    __syncthreads();
    out[X] += s[63 - T];
    __syncthreads();
  }
}

KERNEL(right_copy) {
  __shared__ int s[64];
  COPY(s + T, out + 1024 + X);
  WAIT;
  int own = s[T];
  __syncthreads();
  out[X] = own + s[63 - T];
}

KERNEL(right_global_within_a_block) {
  out[X] = X + 1;
  __syncthreads();
  out[256 + X] = out[X ^ 63];
}

KERNEL(right_neighbouring_bytes) {
  __shared__ __align__(16) char s[64];
  s[T] = ((char*)out)[X] = T + 1;
  __syncthreads();
  out[256 + X] = ((int4*)s)[T % 4].y;
}

KERNEL(right_syncwarp) {
  __shared__ int s[64];
  s[T] = X;
  __syncwarp(0xffff << (T & 16));
  int near = s[T ^ 8];
  __syncwarp();
  out[X] = near + s[T ^ 16];
}

KERNEL(right_chain_of_syncwarps) {
  __shared__ int s[2];
  if (T % 32 == 0) s[T / 32] = X;
  if (T % 32 < 2) __syncwarp(3);
  if (T % 32 == 1 || T % 32 == 2) __syncwarp(6);
  if (T % 32 == 2) out[X] = s[T / 32];
  __syncthreads();
}

KERNEL(right_named_barrier) {
  __shared__ int s[32];
  if (T < 32) {
    s[T] = X;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[X] = s[63 - T];
  }
}

KERNEL(right_atomics) {
  __shared__ int bins[4];
  if (T < 4) bins[T] = 0;
  __syncthreads();
  atomicAdd(bins + T % 4, 1);
  __syncthreads();
  if (T < 4) atomicAdd(out + T, bins[T]);
}

KERNEL(right_loop_of_swaps) {
  for (int seen = *out, tried = ~seen; seen != tried;) seen = atomicCAS(out, tried = seen, seen * 3 + 1);
  if (X > out[1]) atomicMax(out + 1, X);
}

KERNEL(right_status_word) {
  unsigned long long* status = (unsigned long long*)out;
  if (T % 3 && atomicCAS(status, 0, 1) == 0) status[1] = X;
}

KERNEL(right_volatile_warp) {
  __shared__ int s[64];
  s[T] = X;
  __syncthreads();
  volatile int* v = s;
  if (T < 32)
    for (int step = 32; step > 0; step /= 2) v[T] += v[T + step];
  if (T == 0) out[B] = s[0];
}

KERNEL(right_equal_values) {
  __shared__ int found, own[2];
  if (T == 0) found = 0;
  __syncthreads();
  if (T % 5 == 1) found = *out = 1;
  own[out[999]] = B;
  out[1 + X] = __shfl_sync(~0u, T, 0) + own[out[998]];
  __syncthreads();
  out[1 + X] += found;
}

KERNEL(right_last_block) {
  __shared__ bool last;
  out[8 + X] = X;
  __threadfence();
  __syncthreads();
  if (T == 0) last = atomicAdd(out, 1) == 3;
  __syncthreads();
  if (!last) return;
  atomicAdd(out + 1, out[8 + T] + out[72 + T] + out[136 + T]);
  if (T == 0) *out = 0;
}

KERNEL(right_one_thread_fences) {
  out[8 + X] = X;
  __syncthreads();
  if (T > 0) return;
  __threadfence();
  if (atomicAdd(out, 1) == 3) out[1] = out[8 + 63] + out[8 + 127];
}

KERNEL(right_look_back) {
  __shared__ int before;
  volatile int* ready = out;
  if (T == 0) {
    while (B > 0 && !ready[B - 1]) {}
    __threadfence();
    before = B > 0 ? out[8 + B - 1] : 0;
    out[8 + B] = before + 64;
    __threadfence();
    ready[B] = 1;
  }
  __syncthreads();
  out[16 + X] = before + T;
}

KERNEL(right_lock) {
  if (T % 16) return;
  while (atomicCAS(out, 0, 1)) {}
  __threadfence();
  out[1] += X;
  __threadfence();
  atomicExch(out, 0);
}

KERNEL(right_release_and_acquire) {
  if (X == 255) {
    out[1] = 5;
    asm volatile("st.release.gpu.u32 [%0], 1;" :: "l"(out) : "memory");
  } else if (X == 0) {
    for (int ready = 0; !ready;) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(out) : "memory");
    out[2] = out[1];
  }
}

KERNEL(right_padded_structs) {
  struct __align__(16) Pair { int small; long long large; };
  __shared__ Pair s[64];
  s[T].small = T;
  s[T].large = X;
  __syncthreads();
  ((Pair*)out)[X] = s[63 - T];
}

KERNEL(right_padding_copied_alone) {
  struct Best { double value; short index; };
  __shared__ Best s[64];
  s[T].value = X * 7 % 64;
  s[T].index = T;
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) {
    if (T < half) {
      Best a = s[T], b = s[T + half];
      s[T] = a.value > b.value ? a : b;
    }
    __syncthreads();
  }
  out[X] = s[0].index;
}

KERNEL(right_bit_fields) {
  struct Packed { unsigned low : 10, high : 10; };
  __shared__ Packed s[64];
  s[T].low = T;
  __syncthreads();
  s[63 - T].high = X;
  __syncthreads();
  out[X] = s[T].low + s[T].high;
}

KERNEL(right_unused_elements) {
  __shared__ __align__(16) int s[4];
  if (T < 3) s[T] = X;
  __syncthreads();
  if (T == 9) s[3] = 1;
  out[X] = s[0] * s[1] + s[2];
}

// The compiler may load these whatever the condition, and choose afterwards.
KERNEL(right_conditional_read) {
  __shared__ int carried, sums[8];
  if (T == 0 && B > 0) carried = B;
  if (T < 2) sums[T] = X;
  __syncthreads();
  int sum = B > 0 ? carried : 0;
#pragma unroll
  for (int warp = 0; warp < 8; warp++)
    if (warp <= T / 32 + out[999]) sum += sums[warp];
  out[X] = sum;
}

KERNEL(right_conditional_read_by_the_writer) {
  __shared__ float s[2];
  s[out[999]] = 0;
  __syncthreads();
  if (T == 5) s[out[998]] = X;
  out[X] = T == 5 ? fmaxf(s[0] * 3, 1) : 2;
}
