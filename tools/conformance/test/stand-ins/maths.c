/* A few functions of the maths libraries, which need none of their headers. A handle is its own pointer mode,
   and a descriptor is 16 times its scale type plus its mode. */
#include <stdint.h>
#include <string.h>

/* What the last call found: the 16 bytes behind alpha and beta, or their addresses if they are the device's. */
unsigned char seen[32];

static int see(int place, const void* pointer, int on_device) {
  memset(seen + place, 0, 16);
  memcpy(seen + place, on_device ? (const void*)&pointer : pointer, on_device ? 8 : 16);
  return 0;
}

int cublasGetPointerMode_v2(intptr_t handle, int* mode) { return *mode = handle, handle > 1; }
int cusparseGetPointerMode(intptr_t handle, int* mode) { return *mode = handle, 0; }

int cublasZscal_v2(intptr_t handle, int n, const void* alpha) { return see(0, alpha, handle); }
int cublasGemmEx(intptr_t handle, int a, int b, int m, int n, int k, const void* alpha) { return see(0, alpha, handle); }
int cusparseAxpby(intptr_t handle, const void* alpha) { return see(0, alpha, handle); }

int cublasSdot_v2(intptr_t handle, int n, void* x, int incx, void* y, int incy, float* result) {
  return handle ? see(0, result, 1) : (*result = 2.5f, 0);
}

int cublasZdotu_v2(void) { return 0; }

int cublasLtMatmulDescGetAttribute(intptr_t descriptor, int attribute, int* value, size_t size) {
  return *value = attribute == 1 ? descriptor / 16 : descriptor % 16, size != 4;
}

int cublasLtMatmul(void* handle, intptr_t descriptor, const void* alpha, void* a, void* a_layout, void* b,
                   void* b_layout, const void* beta) {
  return see(0, alpha, descriptor % 16 != 0), see(16, beta, descriptor % 16 == 1 || descriptor % 16 == 2);
}

/* Every generator gets the same address, as a new one may after another is destroyed. */
static int on_host;
int curandCreateGenerator(intptr_t* made) { return *made = 64, on_host = 0; }
int curandCreateGeneratorHost(intptr_t* made) { return *made = 64, on_host = 1, 0; }

int curandGenerate(void* generator, unsigned* output, size_t count) {
  for (size_t i = 0; on_host && i < count; i++) output[i] = i + 1;
  return see(0, output, 1);
}

/* cuFFT keeps the name and the code of each callback until the plan is made. */
static const char* kept[2][2];
int cufftXtSetJITCallback(int plan, const char* name, const char* code, size_t size, int type) {
  return kept[type][0] = name, kept[type][1] = code, 0;
}

int cufftMakePlan1d(void) {
  for (int i = 0; i < 4; i++) seen[i] = *kept[i / 2][i % 2];
  return 0;
}
