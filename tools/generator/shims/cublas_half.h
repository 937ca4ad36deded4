/* cuBLAS exports these with C linkage, but declares them only to C++, which has its 16-bit types.
   The conformance tests compile this as C++, where any difference from cuBLAS's own header is an error. */
#include <cublas_v2.h>

#ifdef __cplusplus
extern "C" {
#else
#define __half unsigned short
#define __nv_bfloat16 unsigned short
#endif

#define GEMM(Int, suffix) \
  cublasStatus_t cublasHgemm##suffix(GEMM_HEAD(Int), const __half* A, Int lda, const __half* B, Int ldb, \
      const __half* beta, __half* C, Int ldc); \
  cublasStatus_t cublasHgemmBatched##suffix(GEMM_HEAD(Int), const __half* const Aarray[], Int lda, \
      const __half* const Barray[], Int ldb, const __half* beta, __half* const Carray[], Int ldc, Int batchCount); \
  cublasStatus_t cublasHgemmStridedBatched##suffix(GEMM_HEAD(Int), const __half* A, Int lda, long long strideA, \
      const __half* B, Int ldb, long long strideB, const __half* beta, __half* C, Int ldc, long long strideC, \
      Int batchCount);
#define GEMM_HEAD(Int) \
  cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, Int k, const __half* alpha

#define GEMV(letters, In, Out, Int, suffix) \
  cublasStatus_t cublas##letters##gemvBatched##suffix(GEMV_HEAD(Int), const In* const Aarray[], Int lda, \
      const In* const xarray[], Int incx, const float* beta, Out* const yarray[], Int incy, Int batchCount); \
  cublasStatus_t cublas##letters##gemvStridedBatched##suffix(GEMV_HEAD(Int), const In* A, Int lda, \
      long long strideA, const In* x, Int incx, long long stridex, const float* beta, Out* y, Int incy, \
      long long stridey, Int batchCount);
#define GEMV_HEAD(Int) cublasHandle_t handle, cublasOperation_t trans, Int m, Int n, const float* alpha

#define ALL(Int, suffix) \
  GEMM(Int, suffix) \
  GEMV(HSH, __half, __half, Int, suffix) \
  GEMV(HSS, __half, float, Int, suffix) \
  GEMV(TST, __nv_bfloat16, __nv_bfloat16, Int, suffix) \
  GEMV(TSS, __nv_bfloat16, float, Int, suffix)

ALL(int, )
ALL(int64_t, _64)

#undef GEMM
#undef GEMM_HEAD
#undef GEMV
#undef GEMV_HEAD
#undef ALL
#undef __half
#undef __nv_bfloat16

#ifdef __cplusplus
}
#endif
