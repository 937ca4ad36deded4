// Hashes, random numbers and wide arithmetic.
#define KERNEL extern "C" __global__ void
#define X (blockIdx.x * blockDim.x + threadIdx.x)
using u64 = unsigned long long;

KERNEL fnv(u64* out, const unsigned char* text, int length) {
  u64 hash = 14695981039346656037ull;
  for (int i = 0; i < length; i++) hash = (hash ^ text[X * length + i]) * 1099511628211ull;
  out[X] = hash;
}

KERNEL crc32(unsigned* out, const unsigned char* text, int length) {
  unsigned crc = ~0u;
  for (int i = 0; i < length; i++) {
    crc ^= text[X * length + i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
  }
  out[X] = ~crc;
}

__device__ unsigned rotate(unsigned x, int by) { return x << by | x >> (32 - by); }

KERNEL sha1_block(unsigned* out, const unsigned* in) {
  unsigned w[80], a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
#pragma unroll 1
  for (int i = 0; i < 80; i++) {
    w[i] = i < 16 ? __byte_perm(in[X * 16 + i], 0, 0x0123) : rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
    unsigned f = i < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                 : i < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                 : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                          : (b ^ c ^ d) + 0xca62c1d6;
    unsigned next = rotate(a, 5) + f + e + w[i];
    e = d, d = c, c = rotate(b, 30), b = a, a = next;
  }
  out[X] = a ^ b ^ c ^ d ^ e;
}

KERNEL philox(uint4* out, u64 seed) {
  uint4 v = {X, 0, 0, 0};
  uint2 key = {(unsigned)seed, (unsigned)(seed >> 32)};
  for (int round = 0; round < 10; round++) {
    v = {__umulhi(0xcd9e8d57, v.z) ^ v.y ^ key.x, 0xcd9e8d57 * v.z, __umulhi(0xd2511f53, v.x) ^ v.w ^ key.y,
         0xd2511f53 * v.x};
    key = {key.x + 0x9e3779b9, key.y + 0xbb67ae85};
  }
  out[X] = v;
}

__device__ u64 split_mix(u64& state) {
  u64 z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

KERNEL monte_carlo(u64* hits, u64 seed) {
  u64 state = seed * X, count = 0;
  for (int i = 0; i < 50; i++) {
    double x = split_mix(state) * 0x1p-64, y = split_mix(state) * 0x1p-64;
    count += fma(x, x, y * y) < 1;
  }
  atomicAdd(hits, count);
}

KERNEL gaussians(float* out, u64 seed) {
  u64 state = seed + X;
  float u = (split_mix(state) >> 40) * 0x1p-24f + 0x1p-25f, v = (split_mix(state) >> 40) * 0x1p-24f;
  out[X] = sqrtf(-2 * logf(u)) * cosf(6.2831853f * v);
}

KERNEL modular_power(u64* out, const u64* in) {
  u64 modulus = in[X] | 1, base = in[X ^ 1] % modulus, result = 1;
  for (int exponent = 37 + X; exponent; exponent /= 2) {
    if (exponent & 1) result = (unsigned __int128)result * base % modulus;
    base = (unsigned __int128)base * base % modulus;
  }
  out[X] = result;
}

KERNEL gcd(long long* out, const long long* in) {
  long long a = in[X] / 6 * 6, b = in[X ^ 1] / 10 * 10;
  while (b) {
    long long rest = a % b;
    a = b, b = rest;
  }
  out[X] = a;
}

KERNEL hash_set(unsigned* distinct, unsigned* table, const unsigned* keys) {
  unsigned key = keys[X] % 300 + 1;
  for (unsigned slot = key * 2654435761u >> 23;; slot = (slot + 1) % 512) {
    unsigned found = atomicCAS(&table[slot], 0, key);
    if (found == 0) atomicAdd(distinct, 1);
    if (found == 0 || found == key) return;
  }
}
