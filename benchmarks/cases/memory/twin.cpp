#include "bench.hpp"

CASE(alloc_free) {
  allocate(1024);
  return repeat([] {
    CUdeviceptr address;
    check(cuMemAlloc(&address, 1024));
    check(cuMemFree(address));
  });
}

CASE(alloc_free_pooled) {
  return repeat([stream = createStream()] {
    CUdeviceptr address;
    check(cuMemAllocAsync(&address, 1024, stream));
    check(cuMemFreeAsync(address, stream));
  });
}

CASE(memcpy_htod) {
  return repeat([device = allocate(8), host = 0.0] { check(cuMemcpyHtoD(device, &host, 8)); });
}

CASE(memcpy_dtoh) {
  return repeat([device = allocate(8), host = 0.0]() mutable { check(cuMemcpyDtoH(&host, device, 8)); });
}

CASE(memcpy_dtod) {
  return repeat([to = allocate(8), from = allocate(8)] { check(cuMemcpyDtoD(to, from, 8)); });
}
