// Counts how often each byte occurs. Each block counts in shared memory first, where atomics are cheap.
__global__ void histogram(const unsigned char* bytes, unsigned long long length, unsigned long long* counts) {
  __shared__ unsigned partial[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) partial[bin] = 0;
  __syncthreads();

  unsigned long long stride = gridDim.x * blockDim.x;
  for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += stride) {
    atomicAdd(&partial[bytes[i]], 1);
  }
  __syncthreads();

  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], partial[bin]);
}
