// Calls a C function with arguments taken from eight-byte slots. `Shape` in addon.ts gives the layout.
#pragma once

#include <napi.h>

#include <cstdint>

namespace cuda_node {

using Invoker = int32_t (*)(void* target, const uint8_t* slots);

// Throws when the table has no such shape.
Invoker ToInvoker(Napi::Value shape);

}  // namespace cuda_node
