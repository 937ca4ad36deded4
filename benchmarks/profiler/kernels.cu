extern "C" __global__ void tiny(float* x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] += 1;
}

extern "C" __global__ void stream(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0.5f * x[i] + 1;
}

extern "C" __global__ void compute(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int turn = 0; turn < n; turn++) value = 0.5f * value + 1;
  x[i] = value;
}
