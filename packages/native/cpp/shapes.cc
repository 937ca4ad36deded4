#include "shapes.h"

#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

namespace cuda_node {
namespace {

// Every supported ABI gives an integer argument a whole register or stack slot, so one width serves all.
using Int = uint64_t;
using Float = float;
using Double = double;
using Status = int32_t;
using Void = void;

template <size_t Size>
struct Struct {
  uint8_t bytes[Size];
};

// Unlike bytes, a pair of floating numbers travels in floating-point registers.
template <typename Part>
struct alignas(2 * sizeof(Part)) Complex {
  Part x, y;
};

template <typename T>
T Load(const uint8_t* slot) {
  T value;
  std::memcpy(&value, std::is_class_v<T> ? *reinterpret_cast<const uint8_t* const*>(slot) : slot,
              sizeof value);
  return value;
}

template <typename Result, typename... Arguments, size_t... Index>
int32_t Apply(void* target, [[maybe_unused]] const uint8_t* slots, std::index_sequence<Index...>) {
  const auto function = reinterpret_cast<Result (*)(Arguments...)>(target);
  if constexpr (std::is_same_v<Result, Status>) {
    return function(Load<Arguments>(slots + 8 * Index)...);
  } else if constexpr (std::is_void_v<Result>) {
    function(Load<Arguments>(slots + 8 * Index)...);
    return 0;
  } else {
    auto* destination = Load<void*>(slots + 8 * sizeof...(Arguments));
    const Result result = function(Load<Arguments>(slots + 8 * Index)...);
    std::memcpy(destination, &result, sizeof result);
    return 0;
  }
}

template <typename Result, typename... Arguments>
int32_t Invoke(void* target, const uint8_t* slots) {
  return Apply<Result, Arguments...>(target, slots, std::index_sequence_for<Arguments...>{});
}

constexpr struct {
  const char* name;
  Invoker invoke;
} kShapes[] = {
#define SHAPE(name, ...) {name, Invoke<__VA_ARGS__>},
#include "generated/shapes.inc"
#undef SHAPE
};

}  // namespace

Invoker ToInvoker(Napi::Value shape) {
  const std::string name = shape.As<Napi::String>();
  for (const auto& entry : kShapes) {
    if (name == entry.name) return entry.invoke;
  }
  throw Napi::Error::New(shape.Env(), "This addon has no call shape " + name + ". Update @cuda-node/native.");
}

}  // namespace cuda_node
