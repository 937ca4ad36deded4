// 16-bit floats, through the toolkit's headers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define X (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL half_axpy(half2* out, const float2* in) {
  half2 x = __float22half2_rn(in[X]), y = __float22half2_rn(in[X ^ 1]);
  out[X] = __hmax2(__hfma2(x, __lowhigh2highlow(y), y), __hneg2(__habs2(x)));
}

KERNEL half_maths(half* out, const float* in) {
  half x = fabsf(in[X]) * 4;
  half results[] = {hexp(x), hlog(x), hsqrt(x), hrsqrt(x), hrcp(x), hsin(x), hcos(x), hrint(x), x / half(3)};
  for (int i = 0; i < 9; i++) out[9 * X + i] = results[i];
}

KERNEL half_histogram(half* counts, const unsigned* in) {
  atomicAdd(counts + in[X] % 6, half(1));
  atomicAdd((half2*)counts + 3, half2(half(1), half(2)));
}

#if __CUDA_ARCH__ >= 800
KERNEL bfloat_dot(float* out, const float* in) {
  nv_bfloat16 sum = 0;
  for (int i = 0; i < 16; i++) sum = __hfma(nv_bfloat16(in[16 * X + i]), nv_bfloat16(in[i]), sum);
  out[X] = sum > nv_bfloat16(0) ? sum : __hmul_rn(sum, sum);
}
#endif
