#include <memory>

#include "bench.hpp"

static void* allocatePinned(size_t bytes) {
  void* host;
  check(cuMemAllocHost(&host, bytes));
  defer([=] { check(cuMemFreeHost(host)); });
  return host;
}

static Loop upload(const void* host, size_t bytes) {
  return repeat([=, device = allocate(bytes), stream = createStream()] {
    check(cuMemcpyHtoDAsync(device, host, bytes, stream));
    check(cuStreamSynchronize(stream));
  });
}

static Loop download(void* host, size_t bytes) {
  return repeat([=, device = allocate(bytes), stream = createStream()] {
    check(cuMemcpyDtoHAsync(host, device, bytes, stream));
    check(cuStreamSynchronize(stream));
  });
}

static void* allocateOrdinary(size_t bytes) {
  auto* host = new std::vector<char>(bytes, 1);
  defer([=] { delete host; });
  return host->data();
}

CASE(write) { return upload(allocateOrdinary(argument), argument); }
CASE(read_into) { return download(allocateOrdinary(argument), argument); }
CASE(pinned_up) { return upload(allocatePinned(argument), argument); }
CASE(pinned_down) { return download(allocatePinned(argument), argument); }

CASE(read) {
  return repeat([=, device = allocate(argument)] {
    const std::unique_ptr<char[]> host(new char[argument]);
    check(cuMemcpyDtoH(host.get(), device, argument));
  });
}
