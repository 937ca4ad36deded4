#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#define CUDA_NODE_HAS_SSE2
#endif

namespace cuda_node {

// A memcpy that writes past the caches. The C library does so only for copies much larger than a chunk.
inline void StreamingCopy(uint8_t* to, const uint8_t* from, size_t size) {
  size_t done = 0;
#ifdef CUDA_NODE_HAS_SSE2
  constexpr size_t kLine = 64;
  constexpr size_t kPage = 4096;
  // The hardware prefetches each page separately, so reading four side by side keeps more in flight.
  constexpr size_t kGroup = 4 * kPage;
  done = std::min(size, (kLine - reinterpret_cast<uint64_t>(to) % kLine) % kLine);
  std::memcpy(to, from, done);
  for (; size - done >= kGroup; done += kGroup) {
    for (size_t line = done; line < done + kPage; line += kLine) {
      for (size_t at = line; at < done + kGroup; at += kPage) {
        _mm_prefetch(reinterpret_cast<const char*>(from + at) + 4 * kLine, _MM_HINT_T0);
        for (size_t part = at; part < at + kLine; part += sizeof(__m128i)) {
          _mm_stream_si128(reinterpret_cast<__m128i*>(to + part),
                           _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + part)));
        }
      }
    }
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, size - done);
}

}  // namespace cuda_node
