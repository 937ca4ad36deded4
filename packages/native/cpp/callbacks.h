#pragma once

#include <cstdint>

namespace cuda_node {

// A token is an environment's gate in the high bits and a callback's id in the low ones. Ids are never
// reused.
constexpr int kCallbackIdBits = 42;

// Posts a notification with no arguments, from any thread.
void Notify(uint64_t token);

}  // namespace cuda_node
