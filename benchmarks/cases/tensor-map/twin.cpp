#include "bench.hpp"

static const cuuint32_t ONES[] = {1, 1, 1};

CASE(encode_tiled) {
  return repeat([address = reinterpret_cast<void*>(allocate(1 << 20))] {
    const cuuint64_t size[] = {128, 128}, strides[] = {512};
    const cuuint32_t box[] = {64, 64};
    CUtensorMap map;
    check(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, address, size, strides, box, ONES,
                                 CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  });
}

CASE(encode_im2col) {
  return repeat([address = reinterpret_cast<void*>(allocate(1 << 20))] {
    const cuuint64_t size[] = {32, 64, 64}, strides[] = {64, 4096};
    const int corner[] = {0};
    CUtensorMap map;
    check(cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3, address, size, strides, corner,
                                  corner, 32, 32, ONES, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                  CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  });
}

CASE(encode_im2col_wide) {
  return repeat([address = reinterpret_cast<void*>(allocate(1 << 20))] {
    const cuuint64_t size[] = {32, 64, 64}, strides[] = {64, 4096};
    CUtensorMap map;
    check(cuTensorMapEncodeIm2colWide(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3, address, size, strides, 0, 0, 32,
                                      32, ONES, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_IM2COL_WIDE_MODE_W,
                                      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  });
}
