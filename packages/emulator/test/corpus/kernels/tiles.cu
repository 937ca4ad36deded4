// Asynchronous copies and tensor cores, as code without headers uses them.
#define KERNEL extern "C" __global__ void
#define T (int)threadIdx.x
#define SHARED(pointer) "r"((unsigned)__cvta_generic_to_shared(pointer))

KERNEL staged_product(int* c, const int* a, const int* b) {
  __shared__ int left[2][16][16], right[2][16][16];
  int y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + T, sum = 0;
  for (int step = 0; step < 3; step++) {
    if (step < 2) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: SHARED(&left[step][y][T]), "l"(a + row * 32 + step * 16 + T));
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: SHARED(&right[step][y][T]), "l"(b + (step * 16 + y) * 32 + column));
    }
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    for (int k = 0; k < 16 && step > 0; k++) sum += left[step - 1][y][k] * right[step - 1][k][T];
  }
  c[row * 32 + column] = sum;
}

// What a copy does not read is zeros, and one that reads nothing may have any source.
KERNEL partial_copies(uint4* out, const uint4* in) {
  __shared__ uint4 s[3][32];
  s[0][T] = s[1][T] = s[2][T] = {1, 2, 3, 4};
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" :: SHARED(&s[0][T]), "l"(in + T), "r"(T % 17) : "memory");
  asm volatile("cp.async.ca.shared.global [%0+8], [%1+8], 8;" :: SHARED(&s[1][T]), "l"(in + T) : "memory");
  asm volatile("{ .reg .pred p; setp.ge.s32 p, %2, 16; cp.async.ca.shared.global [%0], [%1], 16, p; }"
               :: SHARED(&s[2][T]), "l"(in + 2 * T), "r"(T) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  for (int i = 0; i < 3; i++) out[3 * T + i] = s[i][T];
}

KERNEL arrival_barriers(int* out, const int* in) {
  __shared__ int s[64];
  __shared__ unsigned long long full, empty;
  if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64; mbarrier.init.shared.b64 [%1], 64;" :: SHARED(&full), SHARED(&empty));
  __syncthreads();
  int sum = 0;
  for (int round = 0; round < 4; round++) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.mbarrier.arrive.noinc.shared.b64 [%2];"
                 :: SHARED(s + T), "l"(in + blockIdx.x * 256 + round * 64 + T), SHARED(&full) : "memory");
    asm volatile("{ .reg .pred p; again: mbarrier.test_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
                 :: SHARED(&full), "r"(round & 1) : "memory");
    sum = 3 * sum + s[63 - T];
    asm volatile("{ .reg .pred p; .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0];"
                 "again: mbarrier.test_wait.shared.b64 p, [%0], state; @!p bra again; }" :: SHARED(&empty) : "memory");
  }
  out[blockIdx.x * 64 + T] = sum;
}

// Each warp multiplies two tiles of 16 by 16 halves, of which it loads the second turned.
KERNEL warp_product(float* out, const float* in) {
  __shared__ __align__(16) unsigned short tiles[2][2][16][16];
  int warp = T / 32, lane = T % 32, own = blockIdx.x * 2 + warp;
  for (int i = lane; i < 512; i += 32) asm("cvt.rn.f16.f32 %0, %1;" : "=h"((&tiles[warp][0][0][0])[i]) : "f"(in[own * 512 + i]));
  __syncwarp();
  unsigned a[4], b[4];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : SHARED(&tiles[warp][0][lane % 16][lane / 16 * 8]) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3]) : SHARED(&tiles[warp][1][lane % 16][lane / 16 * 8]) : "memory");
  for (int half = 0; half < 2; half++) {
    float d[4] = {};
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * half]), "r"(b[2 * half + 1]));
    for (int i = 0; i < 4; i++) out[own * 256 + (lane / 4 + i / 2 * 8) * 16 + half * 8 + lane % 4 * 2 + i % 2] = d[i];
  }
}

KERNEL matrix_moves(uint4* out, const uint4* in) {
  __shared__ uint4 s[3][64];
  uint4 v = s[0][T] = s[1][T] = s[2][T] = in[T];
  __syncthreads();
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};"
               :: SHARED(&s[0][T ^ 5]), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w) : "memory");
  asm volatile("stmatrix.sync.aligned.m8n8.x2.b16 [%0], {%1, %2};" :: "l"(&s[1][T]), "r"(v.x), "r"(v.y) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(v.x) : "l"(&s[2][T ^ 3]) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(v.y), "=r"(v.z) : SHARED(&s[2][T]) : "memory");
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(v.w));
  __syncthreads();
  for (int i = 0; i < 3; i++) out[4 * T + i] = s[i][T];
  out[4 * T + 3] = v;
}
