// Conversions between JavaScript values and addresses or bytes.
#pragma once

#include <napi.h>

#include <cstdint>

namespace cuda_node {

struct Bytes {
  uint8_t* data = nullptr;
  size_t size = 0;
};

// Reads what the engine knows of a view, which a subclass cannot lie about. Detached views are empty.
inline bool TryBytes(napi_env env, napi_value view, Bytes* bytes) {
  static constexpr size_t kWidths[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
  void* data = nullptr;
  size_t length = 0;
  // Float16Array is newer than Node-API 8: it leaves the type as it was, or sets one past the table.
  auto type = napi_uint16_array;
  if (napi_get_typedarray_info(env, view, &type, &length, &data, nullptr, nullptr) == napi_ok) {
    const auto index = static_cast<size_t>(type);
    length *= index < std::size(kWidths) ? kWidths[index] : 2;
  } else if (napi_get_dataview_info(env, view, &length, &data, nullptr, nullptr) != napi_ok) {
    return false;
  }
  *bytes = {static_cast<uint8_t*>(data), length};
  return true;
}

inline Bytes ToBytes(Napi::Value view) {
  Bytes bytes;
  if (!TryBytes(view.Env(), view, &bytes)) throw Napi::TypeError::New(view.Env(), "Expected a typed array.");
  return bytes;
}

inline uint64_t ToAddress(Napi::Value value) {
  if (!value.IsBigInt()) throw Napi::TypeError::New(value.Env(), "Expected an address, as a bigint.");
  bool lossless = false;
  return value.As<Napi::BigInt>().Uint64Value(&lossless);
}

template <typename Pointer>
Pointer ToPointer(Napi::Value value) {
  return reinterpret_cast<Pointer>(ToAddress(value));
}

template <typename Pointer>
Napi::Value FromPointer(Napi::Env env, Pointer pointer) {
  return Napi::BigInt::New(env, reinterpret_cast<uint64_t>(pointer));
}

inline size_t ToSize(Napi::Value value) { return static_cast<size_t>(value.As<Napi::Number>().Int64Value()); }

// Every driver function that the addon calls by itself takes integers and returns a status.
using Call1 = int32_t (*)(uint64_t);
using Call2 = int32_t (*)(uint64_t, uint64_t);
using Call4 = int32_t (*)(uint64_t, uint64_t, uint64_t, uint64_t);

}  // namespace cuda_node
