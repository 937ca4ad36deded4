// The same features through NVIDIA's headers.
#include <cooperative_groups.h>
#include <cuda/pipeline>
#include <mma.h>
#define KERNEL extern "C" __global__ void
#define T (int)threadIdx.x

KERNEL library_pipeline(int* out, const int* in) {
  __shared__ int stages[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int round = 0, fetched = 0; round < 4; round++) {
    for (; fetched < 4 && fetched < round + 2; fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + blockIdx.x * 256 + fetched * 64, sizeof(stages[0]), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = 3 * sum + stages[round % 2][63 - T];
    pipeline.consumer_release();
  }
  out[blockIdx.x * 64 + T] = sum;
}

KERNEL library_fragments(float* out, const float* in) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half tiles[32][24];
  for (int i = T; i < 512; i += 32) tiles[i / 16][i % 16] = in[i];
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  load_matrix_sync(a, tiles[0], 24);
  load_matrix_sync(b, tiles[16], 24);
  fill_fragment(c, 0.5f);
  mma_sync(c, a, b, c);
  for (int i = 0; i < c.num_elements; i++) c.x[i] *= i + T;
  store_matrix_sync(out, c, 32, mem_col_major);

  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> left;
  fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> right;
  load_matrix_sync(left, in, 8);
  load_matrix_sync(right, in + 128, 16);
  for (int i = 0; i < 4; i++) left.x[i] = __float_to_tf32(left.x[i]), right.x[i] = __float_to_tf32(right.x[i]);
  fragment<accumulator, 16, 16, 8, float> d;
  load_matrix_sync(d, in + 256, 16, mem_col_major);
  mma_sync(d, left, right, d);
  store_matrix_sync(out + 16, d, 32, mem_row_major);
}
