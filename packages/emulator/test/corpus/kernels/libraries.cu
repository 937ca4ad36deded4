// CUB, libcu++ and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#define KERNEL extern "C" __global__ void
#define X (blockIdx.x * blockDim.x + threadIdx.x)
namespace cg = cooperative_groups;

template <class T> __device__ void block_sum(T* out, const T* in, int valid) {
  using Reduce = cub::BlockReduce<T, 128>;
  __shared__ typename Reduce::TempStorage storage;
  T sum = Reduce(storage).Sum(in[X], valid);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

KERNEL cub_reduce(int* out, const int* in) { block_sum(out, in, 128); }
KERNEL cub_reduce_floats(float* out, const float* in) { block_sum(out, in, 100); }

KERNEL cub_scan(long long* values) {
  using Scan = cub::BlockScan<long long, 128>;
  __shared__ Scan::TempStorage storage;
  long long value = values[X] >> 8;
  Scan(storage).ExclusiveSum(value, values[X]);
}

KERNEL cub_sort(float* values) {
  using Sort = cub::BlockRadixSort<float, 64, 2>;
  __shared__ Sort::TempStorage storage;
  float keys[2] = {values[2 * X], values[2 * X + 1]};
  Sort(storage).Sort(keys);
  values[2 * X] = keys[0];
  values[2 * X + 1] = keys[1];
}

KERNEL wide_tiles(int* out, const int* in) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[X] = cg::reduce(tile, in[X], cg::plus<int>()) + tile.shfl(in[X], 40);
}

KERNEL atomic_refs(int* state) {
  cuda::atomic_ref<int, cuda::thread_scope_device> turn(state[0]);
  if (threadIdx.x > 0) return;
  while (turn.load(cuda::memory_order_acquire) != gridDim.x - 1 - blockIdx.x) {}
  state[1] = state[1] * 10 + blockIdx.x;
  turn.fetch_add(1);
}

KERNEL groups(int* out, const int* in) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int value = cg::reduce(tile, in[cg::this_grid().thread_rank()] >> 4, cg::plus<int>());
  if (in[X] & 1) {
    auto active = cg::coalesced_threads();
    value += active.shfl(in[X] >> 4, active.size() - 1) + active.thread_rank();
  }
  out[X] = value;
}
