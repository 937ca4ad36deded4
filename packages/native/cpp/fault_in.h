#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace cuda_node {

// Maps the pages of a new array in one call, which costs less than a fault for each. Their bytes do not change.
inline void FaultIn([[maybe_unused]] uint8_t* data, [[maybe_unused]] size_t size) {
#ifdef __linux__
  // MADV_POPULATE_WRITE, which older headers lack. Kernels before 5.14 refuse it, and the pages fault as usual.
  constexpr int kPopulateWrite = 23;
  static const auto page_size = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const auto page_of = [](uint8_t* at) { return at - reinterpret_cast<uint64_t>(at) % page_size; };
  // Walking pages that are already there is not free, so one in the middle speaks for all.
  unsigned char resident = 0;
  if (mincore(page_of(data + size / 2), 1, &resident) != 0 || (resident & 1) != 0) return;
  madvise(page_of(data), data + size - page_of(data), kPopulateWrite);
#endif
}

}  // namespace cuda_node
