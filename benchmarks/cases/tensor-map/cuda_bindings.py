from bench import repeat_checked
from bench_driver import allocate
from cuda.bindings import driver

TYPES = driver.CUtensorMapDataType
PLAIN = (
    driver.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
    driver.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_NONE,
    driver.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_NONE,
    driver.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
)


def u32(*values):
    return [driver.cuuint32_t(value) for value in values]


def u64(*values):
    return [driver.cuuint64_t(value) for value in values]


def encode_tiled():
    tensor = (TYPES.CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, int(allocate(1 << 20)), u64(128, 128), u64(512))
    return repeat_checked(driver.cuTensorMapEncodeTiled, *tensor, u32(64, 64), u32(1, 1), *PLAIN)


def encode_im2col():
    tensor = (TYPES.CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3, int(allocate(1 << 20)), u64(32, 64, 64), u64(64, 4096))
    return repeat_checked(driver.cuTensorMapEncodeIm2col, *tensor, [0], [0], 32, 32, u32(1, 1, 1), *PLAIN)


def encode_im2col_wide():
    tensor = (TYPES.CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3, int(allocate(1 << 20)), u64(32, 64, 64), u64(64, 4096))
    interleave, _, promotion, fill = PLAIN
    mode = driver.CUtensorMapIm2ColWideMode.CU_TENSOR_MAP_IM2COL_WIDE_MODE_W
    layout = (interleave, mode, driver.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_128B, promotion, fill)
    return repeat_checked(driver.cuTensorMapEncodeIm2colWide, *tensor, 0, 0, 32, 32, u32(1, 1, 1), *layout)
