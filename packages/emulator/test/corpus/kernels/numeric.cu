// Linear algebra, simulation and images.
#define KERNEL extern "C" __global__ void
#define X (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define Y (int)(blockIdx.y * blockDim.y + threadIdx.y)
#define Z (int)(blockIdx.z * blockDim.z + threadIdx.z)

KERNEL saxpy(float a, const float* x, float* y, int n) {
  if (X < n) y[X] = a * x[X] + y[X];
}

KERNEL tiled_product(float* c, const float* __restrict__ a, const float* __restrict__ b, int n) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[ty][tx] = Y < n && start + tx < n ? a[Y * n + start + tx] : 0;
    right[ty][tx] = X < n && start + ty < n ? b[(start + ty) * n + X] : 0;
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (X < n && Y < n) c[Y * n + X] = sum;
}

KERNEL double_product(double* c, const double* a, const double* b, size_t n) {
  double sum = 0;
  for (size_t k = 0; k < n; k++) sum += a[Y * n + k] * b[k * n + X];
  c[Y * n + X] = sum;
}

KERNEL quantised_product(int* out, const int* a, const int* b, int words) {
  int sum = 0;
  for (int k = 0; k < words; k++) sum = __dp4a(a[X * words + k], b[k], sum);
  out[X] = sum;
}

// Its input is random bits, so a copy that altered a signalling NaN would show.
KERNEL transpose(float* out, const float* in, int width, int height) {
  __shared__ float tile[16][17];
  if (X < width && Y < height) tile[threadIdx.y][threadIdx.x] = in[Y * width + X];
  __syncthreads();
  int x = blockIdx.y * 16 + threadIdx.x, y = blockIdx.x * 16 + threadIdx.y;
  if (x < height && y < width) out[y * height + x] = tile[threadIdx.x][threadIdx.y];
}

KERNEL sparse_product(double* out, const double* values, const unsigned short* columns, const double* x) {
  double sum = 0;
  for (int at = X * (X + 1) / 2; at < (X + 1) * (X + 2) / 2; at++) sum += values[at] * __ldg(&x[columns[at] % 64]);
  out[X] = sum;
}

KERNEL heat_3d(float* out, const float* in, int n) {
  if (min(X, min(Y, Z)) < 1 || max(X, max(Y, Z)) > n - 2) return;
  int i = (Z * n + Y) * n + X;
  float around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
  out[i] = fmaf(0.1f, fmaf(-6, in[i], around), in[i]);
}

KERNEL life(unsigned char* out, const unsigned char* in, int n) {
  int around = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) around += (dx || dy) && in[(Y + dy + n) % n * n + (X + dx + n) % n] & 1;
  out[Y * n + X] = around == 3 || (around == 2 && in[Y * n + X] & 1);
}

KERNEL n_body(float3* pull, const float4* bodies, int n) {
  extern __shared__ float4 tile[];
  float4 self = bodies[X];
  float3 sum = {0, 0, 0};
  for (int start = 0; start < n; start += blockDim.x) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < blockDim.x; j++) {
      float dx = tile[j].x - self.x, dy = tile[j].y - self.y, dz = tile[j].z - self.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      float scale = fabsf(tile[j].w) * inverse * inverse * inverse;
      sum = {sum.x + dx * scale, sum.y + dy * scale, sum.z + dz * scale};
    }
    __syncthreads();
  }
  pull[X] = sum;
}

KERNEL mandelbrot(short* out, int n) {
  double cx = fma(X, 3.0 / n, -2), cy = fma(Y, 3.0 / n, -1.5), x = 0, y = 0;
  int steps = 0;
  for (; steps < 200 && fma(x, x, y * y) < 4; steps++) {
    double next = fma(x, x, fma(-y, y, cx));
    y = fma(2 * x, y, cy);
    x = next;
  }
  out[Y * n + X] = steps;
}

KERNEL option_prices(float* out, const float* in) {
  float spot = 100 + 50 * in[X], years = 1.5f + in[X], spread = 0.3f * sqrtf(years);
  float d = (logf(spot / 100) + 0.065f * years) / spread;
  out[X] = spot * normcdff(d) - 100 * expf(-0.02f * years) * normcdff(d - spread);
}

KERNEL fft(double2* data) {
  __shared__ double2 v[64];
  int t = threadIdx.x;
  for (int i = t; i < 64; i += 32) v[__brev(i) >> 26] = data[i];
  for (int span = 1; span < 64; span *= 2) {
    __syncwarp();
    int i = t / span * 2 * span + t % span;
    double s, c;
    sincospi(-(double)(t % span) / span, &s, &c);
    double2 a = v[i], b = {fma(v[i + span].x, c, -v[i + span].y * s), fma(v[i + span].x, s, v[i + span].y * c)};
    v[i] = {a.x + b.x, a.y + b.y};
    v[i + span] = {a.x - b.x, a.y - b.y};
  }
  __syncwarp();
  for (int i = t; i < 64; i += 32) data[i] = v[i];
}

__constant__ float weights[5] = {0.06f, 0.24f, 0.4f, 0.24f, 0.06f};

KERNEL blur(uchar4* out, const uchar4* in, int n) {
  float3 sum = {0, 0, 0};
  for (int k = 0; k < 25; k++) {
    uchar4 p = in[min(max(Y + k / 5 - 2, 0), n - 1) * n + min(max(X + k % 5 - 2, 0), n - 1)];
    float w = weights[k / 5] * weights[k % 5];
    sum = {fmaf(w, p.x, sum.x), fmaf(w, p.y, sum.y), fmaf(w, p.z, sum.z)};
  }
  out[Y * n + X] = make_uchar4(sum.x, sum.y, __float2int_rn(sum.z), 255);
}

KERNEL sobel(unsigned char* out, const unsigned char* in, int n) {
  if (X < 1 || Y < 1 || X > n - 2 || Y > n - 2) return;
  const unsigned char* p = in + Y * n + X;
  int gx = p[1 - n] + 2 * p[1] + p[1 + n] - p[-1 - n] - 2 * p[-1] - p[n - 1];
  int gy = p[n - 1] + 2 * p[n] + p[n + 1] - p[-n - 1] - 2 * p[-n] - p[1 - n];
  out[Y * n + X] = fminf(255, sqrtf(gx * gx + gy * gy) / 4);
}

KERNEL median(signed char* out, const signed char* in, int n) {
  signed char window[9];
  for (int k = 0; k < 9; k++) {
    signed char value = in[(Y + k / 3) % n * n + (X + k % 3) % n];
    int at = k;
    for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
    window[at] = value;
  }
  out[Y * n + X] = window[4];
}
