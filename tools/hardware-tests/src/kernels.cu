__device__ int counter = 7;

extern "C" __global__ void add(int* values, int amount) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

extern "C" __global__ void shape(int* out) {
  unsigned cluster = 1;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(cluster));
#endif
  unsigned shared;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
  const unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z, shared, cluster};
  for (int i = 0; i < 8; i++) out[i] = all[i];
}

extern "C" __global__ void sample(float* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex2D<float>(texture, threadIdx.x + 1.0f, 0.5f);
}

extern "C" __global__ void paint(cudaSurfaceObject_t surface) {
  surf2Dwrite(threadIdx.x * 10.0f, surface, threadIdx.x * 4, 0);
}

struct alignas(64) TensorMap {
  unsigned char opaque[128];
};

// Copies the 4 × 2 box at (4, 1) through the tensor memory accelerator.
extern "C" __global__ void tile(const __grid_constant__ TensorMap map, int* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) int box[8];
  __shared__ unsigned long long barrier;
  unsigned to = __cvta_generic_to_shared(box), done = __cvta_generic_to_shared(&barrier);
  asm volatile(
      "{ .reg .pred p;\n"
      "mbarrier.init.shared::cta.b64 [%2], 1;\n"
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%2], 32;\n"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4}], [%2];\n"
      "WAIT: mbarrier.try_wait.parity.shared::cta.b64 p, [%2], 0;\n"
      "@!p bra WAIT; }" ::"r"(to),
      "l"(&map), "r"(done), "r"(4), "r"(1)
      : "memory");
  for (int i = 0; i < 8; i++) out[i] = box[i];
#endif
}

#ifndef __CUDACC_RTC__
// The host addresses by which the runtime knows what nvcc registered.
extern "C" {
const void* symbols[] = {reinterpret_cast<const void*>(add), &counter};
}
#endif
