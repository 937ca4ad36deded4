// The twins of everyday.ts, as one would write them in CUDA C++.

__global__ void life(const unsigned char* cells, unsigned char* next, int w, int h) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= w * h) return;
  int x = i % w, y = i / w, around = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) around += cells[(y + dy + h) % h * w + (x + dx + w) % w] & 1;
  next[i] = around == 3 || (around == 4 && cells[i] & 1);
}

__global__ void resample(const float* from, float* to, int w, int h, float scale) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= w || y >= h) return;
  float u = x * scale, v = y * scale;
  int left = floorf(u), top = floorf(v), at = top * w + left;
  float across = u - left, down = v - top;
  float upper = from[at] + across * (from[at + 1] - from[at]), lower = from[at + w] + across * (from[at + w + 1] - from[at + w]);
  to[y * w + x] = upper + down * (lower - upper);
}

__global__ void gather(const int* columns, const float* values, const float* x, float* out, int rows, int width) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int k = 0; k < width; k++) sum += values[k * rows + row] * x[columns[k * rows + row]];
  out[row] = sum;
}

__global__ void blur(const float* a, float* out, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= w - 4 || y >= h - 4) return;
  float sum = 0;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++) sum += a[(y + dy) * w + x + dx];
  out[y * w + x] = sum * 0.04f;
}

__global__ void sharpen(const float* a, float* out, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= w || y >= h) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) sum += a[min(max(y + dy, 0), h - 1) * w + min(max(x + dx, 0), w - 1)];
  out[y * w + x] = 2 * a[y * w + x] - sum * 0.04f;
}

__global__ void transpose(const float* a, float* out, int w, int h) {
  __shared__ float tile[32][33];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int k = 0; k < 32; k += 8)
    if (left + x < w && top + y + k < h) tile[y + k][x] = a[(top + y + k) * w + left + x];
  __syncthreads();
  for (int k = 0; k < 32; k += 8)
    if (top + x < h && left + y + k < w) out[(left + y + k) * h + top + x] = tile[x][y + k];
}

__global__ void prefix(const float* x, float* out, int n) {
  __shared__ float sums[256];
  int own = threadIdx.x, i = blockIdx.x * blockDim.x + own;
  sums[own] = i < n ? x[i] : 0;
  for (int distance = 1; distance < 256; distance *= 2) {
    __syncthreads();
    float below = own >= distance ? sums[own - distance] : 0;
    __syncthreads();
    sums[own] += below;
  }
  if (i < n) out[i] = sums[own];
}

__global__ void csr(const int* starts, const int* columns, const float* values, const float* x, float* out, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  out[row] = sum;
}

__global__ void particles(float4* all, float dt, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 own = all[i];
  float x = own.x, y = own.y, vx = own.z, vy = own.w;
  for (int step = 0; step < 16; step++) {
    vy -= 9.8f * dt;
    x += vx * dt;
    y += vy * dt;
    if (x < 0 || x > 1) vx = -vx;
    if (y < 0) y = -y, vy = -0.9f * vy;
  }
  all[i] = {x, y, vx, vy};
}

__global__ void darts(int* out, int throws) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, state = i;
  int hits = 0;
  for (int k = 0; k < throws; k++) {
    state = state * 1664525 + 1013904223;
    unsigned bits = (state ^ state >> 15) * 0x2c1b3c6d;
    int x = bits >> 17, y = bits & 0x7fff;
    if (x * x + y * y < 1 << 30) hits++;
  }
  out[i] = hits;
}

// It takes rows that lie end to end, where its twin takes any layout.
__global__ void jacobi(const float* a, float* out, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= w - 1 || y >= h - 1) return;
  out[y * w + x] = 0.25f * (a[y * w + x - 1] + a[y * w + x + 1] + a[(y - 1) * w + x] + a[(y + 1) * w + x]);
}

__global__ void lookup(const float* x, const float* table, float* out, int size, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float place = x[i] * (size - 1);
    int at = min((int)floorf(place), size - 2);
    out[i] = table[at] + (place - at) * (table[at + 1] - table[at]);
  }
}

__global__ void search(const int* sorted, const int* keys, int* out, int size, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int key = keys[i], low = 0, high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  out[i] = low;
}
