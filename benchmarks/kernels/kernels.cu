// The twins of kernels.ts, as one would write them in CUDA C++.

__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

__global__ void stencil(const float* a, float* out, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
  int i = y * w + x;
  out[i] = 0.25f * (a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
}

const int TILE = 16;

__global__ void product(const float* a, const float* b, float* c, int n) {
  __shared__ float left[TILE * TILE], right[TILE * TILE];
  int tx = threadIdx.x, ty = threadIdx.y, column = blockIdx.x * blockDim.x + tx, row = blockIdx.y * blockDim.y + ty;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[ty * TILE + tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
    right[ty * TILE + tx] = column < n && start + ty < n ? b[(start + ty) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += left[ty * TILE + k] * right[k * TILE + tx];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

__global__ void reduction(const float* x, float* out, int n) {
  __shared__ float sums[256];
  int own = threadIdx.x;
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + own; i < n; i += gridDim.x * blockDim.x) sum += x[i];
  sums[own] = sum;
  __syncthreads();
  for (int half = 128; half > 0; half >>= 1) {
    if (own < half) sums[own] += sums[own + half];
    __syncthreads();
  }
  if (own == 0) out[blockIdx.x] = sums[0];
}

__global__ void histogram(const unsigned char* bytes, unsigned* counts, int n) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

__global__ void nbody(const float4* bodies, float* pulls, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 own = bodies[i];
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f), pull = other.w * inverse * inverse * inverse;
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  pulls[3 * i] = ax;
  pulls[3 * i + 1] = ay;
  pulls[3 * i + 2] = az;
}

__global__ void mandelbrot(int* out, int w, int h, float step, int most) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= w || y >= h) return;
  float cr = x * step - 2, ci = y * step - 1.25f, zr = 0, zi = 0;
  int count = 0;
  while (count < most && zr * zr + zi * zi <= 4) {
    float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
    count++;
  }
  out[y * w + x] = count;
}
