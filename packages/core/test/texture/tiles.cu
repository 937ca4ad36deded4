#include <cuda.h>

__device__ unsigned sharedAddress(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Copies the first `bytes` of shared memory out after loading a tile.
__global__ void load(const __grid_constant__ CUtensorMap map, int rank, int4 at, int bytes, void* out) {
  __shared__ alignas(1024) unsigned char tile[2048];
  __shared__ unsigned long long arrived;
  unsigned to = sharedAddress(tile), barrier = sharedAddress(&arrived), done = 0;
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
#define LOAD(axes, coordinates)                                                                                  \
  asm volatile("cp.async.bulk.tensor." axes ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" \
               coordinates "}], [%2];" ::"r"(to), "l"(&map), "r"(barrier), \
               "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w) : "memory")
  if (rank == 1) LOAD("1d", "%3");
  if (rank == 2) LOAD("2d", "%3, %4");
  if (rank == 3) LOAD("3d", "%3, %4, %5");
  if (rank == 4) LOAD("4d", "%3, %4, %5, %6");
  // Bounded, so that a tile of the wrong size fails its test and does not hang it.
  for (long long start = clock64(); !done && clock64() - start < 200000000;) {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(barrier) : "memory");
  }
  for (int i = 0; i < bytes; i++) static_cast<unsigned char*>(out)[i] = tile[i];
}

struct Target {
  int x, y;
  CUtensorMap map;
};

// Stores a tile that counts up from 100.
__global__ void store(const __grid_constant__ Target target) {
  __shared__ alignas(128) int tile[64];
  for (int i = 0; i < 64; i++) tile[i] = 100 + i;
  asm volatile("fence.proxy.async;"
               "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
               ::"l"(&target.map), "r"(target.x), "r"(target.y), "r"(sharedAddress(tile)) : "memory");
}
