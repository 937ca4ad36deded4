// Features of C++ that change how code is called and where data lives.
#define KERNEL extern "C" __global__ void
#define X (int)(blockIdx.x * blockDim.x + threadIdx.x)

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL recursion(int* out) { out[X] = fibonacci(X % 14); }

struct Shape {
  __device__ virtual int area(int size) const { return size * size; }
};
struct Triangle : Shape {
  __device__ int area(int size) const override { return size * size / 2; }
};
__device__ __noinline__ int measure(const Shape& shape, int size) { return shape.area(size); }
__device__ int twice(int x) { return 2 * x; }
__device__ int (*steps[2])(int) = {twice, fibonacci};

KERNEL indirect_calls(int* out) {
  Shape square;
  Triangle triangle;
  out[X] = measure(X % 3 ? square : triangle, X) + steps[X % 2](X % 9);
}

struct Record {
  char tag;
  double weight;
  short counts[6];
};
__device__ __noinline__ Record bump(Record record, int at) {
  record.counts[at] += record.tag;
  record.weight /= 3;
  return record;
}

KERNEL structs(double* out, char first, Record record, const __grid_constant__ Record constant) {
  Record bumped = bump(record, X % 6);
  const short* volatile counts = constant.counts;
  out[X] = bumped.weight + (bumped.counts[X % 5] + record.counts[X % 4] + counts[X % 6] + first);
}

__device__ int primes[2][4] = {{2, 3, 5}, {7, 11, 13, 17}};
__device__ int* second_row = primes[1];
__constant__ const char* names[2] = {"zero", "one"};
__managed__ double scale = 2.5;
#pragma pack(1)
__device__ struct { char tag; int* where; } packed = {1, &primes[0][2]};
#pragma pack()

KERNEL variables(int* out) {
  out[X] = primes[0][X % 4] + second_row[X % 4] * names[X % 2][X % 3] + (int)(scale * X) + *packed.where;
}

__device__ __noinline__ int sum_of(const int* values, int n) {
  int sum = 100 * __isShared(values) + 200 * __isLocal(values) + 400 * __isGlobal(values);
  while (n--) sum += values[n];
  return sum;
}

KERNEL generic_pointers(int* out, const int* in) {
  __shared__ int common[32];
  int own[4] = {X, 1, 2, in[X]};
  common[X] = -in[X];
  __syncthreads();
  out[X] = sum_of(X % 3 == 0 ? in : X % 3 == 1 ? common : own, 4);
}

KERNEL spaces(int* out, const __grid_constant__ int parameter) {
  const void* volatile pointers[] = {out, names, primes, &parameter};
  out[X] = __isGlobal(pointers[X]) + 2 * __isConstant(pointers[X]);
}

KERNEL interpreter(unsigned* out, const unsigned char* program, int length) {
  unsigned value = X;
  for (int at = 0; at < length; at++) {
    switch ((program[at] + X) % 10) {
      case 0: value += at; break;
      case 1: value *= 3; [[fallthrough]];
      case 2: value ^= value >> 3; break;
      case 3: at += value & 1; break;
      case 4: value = __brev(value); continue;
      case 5: if (value % 17 == 0) goto done; break;
      case 6: value = __clz(value) + __ffs(value); break;
      case 7: value /= program[at] | 1; break;
      default: value--;
    }
    value++;
  }
done:
  out[X] = value;
}

KERNEL heap(int* out) {
  int* values = new int[X + 1];
  for (int i = 0; i <= X; i++) values[i] = i * i;
  out[X] = sum_of(values, X + 1);
  delete[] values;
}

__device__ __noinline__ void leave_if(bool leave) {
  if (leave) asm volatile("exit;");
}

KERNEL pairs_and_vectors(int* out, float4* sums, const int* in) {
  asm("{ .reg .pred a, b, c, d; .reg .b16 h<4>; .reg .b64 w; .reg .b32 r;\n"
      "setp.lt.f16x2 a|b, %1, %2; setp.gt.xor.s32 c|d, %1, %2, !a;\n"
      "mov.b64 w, {%1, %2}; mov.b64 {h0, h1, h2, h3}, w; mov.b64 w, {h3, h0, h1, h2}; mov.b64 {%0, _}, w;\n"
      "@a add.s32 %0, %0, 1; @b add.s32 %0, %0, 2; @c add.s32 %0, %0, 4; @d add.s32 %0, %0, 8; }"
      : "=r"(out[X]) : "r"(in[X]), "r"(in[X ^ 1]));
  atomicAdd(sums, make_float4(1, X, -X, 0.5f));
  out[64 + X] = atomicAdd((float2*)(sums + 1) + X, make_float2(X, 2)).y;
}

KERNEL inline_ptx(int* out, const int* in) {
  int chosen;
  leave_if(X == 5);
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in));
  asm volatile("{ .reg .pred p; targets: .branchtargets first, second; brx.idx %1, targets;\n"
               "first: mov.s32 %0, (1 << 4) - 2 * 3; bra done;\n"
               "second: setp.lt.s32 p, %1, 010; @!p bra done; ldu.global.s32 %0, [%2+4]; done: }"
               : "=r"(chosen) : "r"(X % 2), "l"(in));
  out[X] = chosen + __ldcg(in + X) + __ldcs(in + X) + __ldlu(in + X) + __ldcv(in + X);
}
