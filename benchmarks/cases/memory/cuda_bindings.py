from bench import repeat_checked
from bench_driver import allocate, create_stream
from cuda.bindings import driver


def alloc_free():
    allocate(1024)
    alloc, free = driver.cuMemAlloc, driver.cuMemFree
    return repeat_checked(lambda: free(alloc(1024)[1]))


def alloc_free_pooled():
    alloc, free, stream = driver.cuMemAllocAsync, driver.cuMemFreeAsync, create_stream()
    return repeat_checked(lambda: free(alloc(1024, stream)[1], stream))


def memcpy_htod():
    return repeat_checked(driver.cuMemcpyHtoD, allocate(8), bytearray(8), 8)


def memcpy_dtoh():
    return repeat_checked(driver.cuMemcpyDtoH, bytearray(8), allocate(8), 8)


def memcpy_dtod():
    return repeat_checked(driver.cuMemcpyDtoD, allocate(8), allocate(8), 8)
