/* The statements of a probe. The compiler works out every place's address, width and sign. */
#pragma once

#include "stand_in.h"

/* A long double holds every 64-bit integer, of either sign, and every double. */
static inline void same(const char* place, size_t size, size_t wanted_size, long double got,
                        long double wanted) {
  if (size != wanted_size) note("%s has %zu bytes, not %zu", place, size, wanted_size);
  if (got != wanted) note("%s is %.21Lg, not %.21Lg", place, got, wanted);
}

#define WRITABLE(place) (*(__typeof__((void)0, (place))*)&(place))

#define HOLDS(condition) ((condition) ? (void)0 : note("not so: %s", #condition))
#define SAME(place, size, value) same(#place, sizeof(place), size, place, value)
#define SET(place, size, value) same(#place, sizeof(place), size, WRITABLE(place) = value, value)
#define SAME_ADDRESS(place, value) same(#place, sizeof(place), 8, (uintptr_t)(place), value)
#define SET_ADDRESS(place, value) \
  same(#place, sizeof(place), 8, (uintptr_t)(WRITABLE(place) = (__typeof__(place))(value)), value)
#define POINTS(place) \
  if (!(place) || (uintptr_t)(place) % __alignof__(*(place))) note("%s is null or misaligned", #place)
#define ALLOCATE(place, count) (WRITABLE(place) = calloc(count, sizeof *(place)))

/* Twins of `patternBytes` and `patternText`. */
static inline unsigned char pattern(int text, size_t seed, size_t index) {
  return text ? 'a' + (seed + index) % 26 : index == 1 ? 0 : (seed + 7 * index) % 251 + 1;
}

static inline int has_pattern(const void* place, size_t size, int text, size_t seed) {
  for (size_t i = 0; i < size; i++) {
    if (((const unsigned char*)place)[i] != pattern(text, seed, i)) return 0;
  }
  return !text || ((const char*)place)[size] == 0;
}

static inline void put_pattern(const void* place, size_t size, int text, size_t seed) {
  for (size_t i = 0; i < size; i++) ((unsigned char*)place)[i] = pattern(text, seed, i);
  if (text) ((char*)place)[size] = 0;
}

/* The value of one of the JIT's or a library's options. */
#define OPTION(keys, values, count, key)           \
  ({                                               \
    void* found = NULL;                            \
    for (size_t i = 0; i < (count); i++) {         \
      if ((keys)[i] == (key)) found = (values)[i]; \
    }                                              \
    found;                                         \
  })
