// Reductions and scans, each in one of the styles that people write them in.
#define KERNEL extern "C" __global__ void
constexpr unsigned FULL = 0xffffffffu;

KERNEL tree_sum(int* out, const int* in, int n) {
  extern __shared__ int partial[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

// The last warp counts on moving in step.
KERNEL volatile_sum(int* out, const int* in) {
  __shared__ int partial[64];
  int t = threadIdx.x;
  partial[t] = in[blockIdx.x * 64 + t];
  __syncthreads();
  if (t < 32) {
    volatile int* v = partial;
    for (int step = 32; step > 0; step /= 2) v[t] += v[t + step];
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

template <class T> __device__ T warp_sum(T value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(FULL, value, step);
  return value;
}

KERNEL dot(float* out, const float* a, const float* b, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

KERNEL double_sum(double* out, const double* in) {
  double sum = warp_sum(in[threadIdx.x]);
  if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = sum;
}

KERNEL arg_max(unsigned long long* best, const unsigned* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicMax(best, (unsigned long long)in[i] << 32 | i);
}

__device__ unsigned finished = 0;

KERNEL last_block_sums(int* out, const int* in) {
  __shared__ bool last;
  int sum = warp_sum(in[blockIdx.x * 32 + threadIdx.x]);
  if (threadIdx.x == 0) {
    out[1 + blockIdx.x] = sum;
    __threadfence();
    last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (last) {
    sum = warp_sum(threadIdx.x < gridDim.x ? ((volatile int*)out)[1 + threadIdx.x] : 0);
    if (threadIdx.x == 0) out[0] = sum;
  }
}

KERNEL doubling_scan(int* out, const int* in) {
  __shared__ int buffers[2][256];
  int t = threadIdx.x, side = 0;
  buffers[0][t] = in[t];
  __syncthreads();
  for (int step = 1; step < 256; step *= 2, side ^= 1) {
    buffers[side ^ 1][t] = buffers[side][t] + (t >= step ? buffers[side][t - step] : 0);
    __syncthreads();
  }
  out[t] = buffers[side][t];
}

KERNEL sweep_scan(float* out, const float* in, int n) {
  extern __shared__ float tree[];
  int t = threadIdx.x, stride = 1;
  for (int i = t; i < n; i += blockDim.x) tree[i] = in[i];
  for (int active = n / 2; active > 0; active /= 2, stride *= 2) {
    __syncthreads();
    if (t < active) tree[stride * (2 * t + 2) - 1] += tree[stride * (2 * t + 1) - 1];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int active = 1; active < n; active *= 2) {
    stride /= 2;
    __syncthreads();
    if (t < active) {
      int left = stride * (2 * t + 1) - 1, right = left + stride;
      float carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  for (int i = t; i < n; i += blockDim.x) out[i] = tree[i];
}

KERNEL warp_scan(long long* out, const int* in) {
  long long value = in[threadIdx.x];
  for (int step = 1; step < 32; step *= 2) {
    long long below = __shfl_up_sync(FULL, value, step);
    if (threadIdx.x % 32 >= step) value += below;
  }
  out[threadIdx.x] = value;
}

KERNEL compact(int* out, const int* in) {
  __shared__ int counts[8];
  int value = in[threadIdx.x], warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  unsigned kept = __ballot_sync(FULL, value % 3 == 0);
  if (lane == 0) counts[warp] = __popc(kept);
  __syncthreads();
  int at = __popc(kept & ((1u << lane) - 1));
  for (int w = 0; w < warp; w++) at += counts[w];
  if (value % 3 == 0) out[at] = value;
}

KERNEL histogram(unsigned* out, const unsigned char* in, int n) {
  __shared__ unsigned bins[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[in[i]], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&out[i], bins[i]);
}

KERNEL bitonic_sort(float* values) {
  __shared__ float keys[256];
  int t = threadIdx.x;
  keys[t] = values[blockIdx.x * 256 + t];
  for (int size = 2; size <= 256; size *= 2) {
    for (int step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      int other = t ^ step;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        float held = keys[t];
        keys[t] = keys[other];
        keys[other] = held;
      }
    }
  }
  __syncthreads();
  values[blockIdx.x * 256 + t] = keys[t];
}

KERNEL softmax(float* out, const float* in, int width) {
  const float* row = in + blockIdx.x * width;
  float most = -3e38f, sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) most = fmaxf(most, row[i]);
  for (int step = 16; step > 0; step /= 2) most = fmaxf(most, __shfl_xor_sync(FULL, most, step));
  for (int i = threadIdx.x; i < width; i += 32) sum += expf(row[i] - most);
  sum = __shfl_sync(FULL, warp_sum(sum), 0);
  for (int i = threadIdx.x; i < width; i += 32) out[blockIdx.x * width + i] = expf(row[i] - most) / sum;
}

KERNEL layer_norm_gelu(float* out, const float* in) {
  int i = blockIdx.x * 32 + threadIdx.x;
  float centred = in[i] - __shfl_sync(FULL, warp_sum(in[i]), 0) / 32;
  float x = centred * rsqrtf(__shfl_sync(FULL, warp_sum(centred * centred), 0) / 32 + 1e-5f);
  out[i] = 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
}
