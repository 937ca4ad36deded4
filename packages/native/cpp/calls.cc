// Calls on the JavaScript thread. The two hot functions use Node-API directly, to convert nothing.
#include <cstring>
#include <string>
#include <vector>

#include "environment.h"

namespace cuda_node {
namespace {

napi_value Run(napi_env env, const BoundCall& call) {
  napi_value status = nullptr;
  napi_create_int32(env, call.invoke(call.target, call.frame.data), &status);
  return status;
}

napi_value Call(napi_env env, napi_callback_info info) {
  void* call = nullptr;
  napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &call);
  return Run(env, *static_cast<BoundCall*>(call));
}

// `triple` is a view, the frame offset for its address, and the bytes that C will touch.
bool StoreAddress(napi_env env, const napi_value* triple, Bytes frame) {
  Bytes view;
  uint32_t offset = 0;
  double needed = 0;
  if (!TryBytes(env, triple[0], &view) || napi_get_value_uint32(env, triple[1], &offset) != napi_ok ||
      napi_get_value_double(env, triple[2], &needed) != napi_ok || size_t{offset} + 8 > frame.size) {
    napi_throw_type_error(env, nullptr, "Expected a typed array, an offset into the frame and a length.");
    return false;
  }
  if (!(static_cast<double>(view.size) >= needed)) {
    const auto message = "An array of " + std::to_string(view.size) +
                         " bytes is too short for this call. It may have been detached or resized.";
    napi_throw_range_error(env, nullptr, message.c_str());
    return false;
  }
  std::memcpy(frame.data + offset, &view.data, sizeof view.data);
  return true;
}

napi_value CallWithViews(napi_env env, napi_callback_info info) {
  // Node fills the unused part with `undefined`, so room for two views keeps the usual call cheap.
  napi_value few[6];
  std::vector<napi_value> many;
  napi_value* arguments = few;
  size_t count = std::size(few);
  void* data = nullptr;
  napi_get_cb_info(env, info, &count, few, nullptr, &data);
  if (count > std::size(few)) {
    many.resize(count);
    arguments = many.data();
    napi_get_cb_info(env, info, &count, arguments, nullptr, nullptr);
  }
  const auto& call = *static_cast<BoundCall*>(data);
  for (size_t i = 0; i + 3 <= count; i += 3) {
    if (!StoreAddress(env, arguments + i, call.frame)) return nullptr;
  }
  return Run(env, call);
}

Napi::Value SetFrame(const Napi::CallbackInfo& info) {
  auto& environment = Environment::Of(info.Env());
  if (environment.frame.data != nullptr)
    throw Napi::Error::New(info.Env(), "This environment already has a frame.");
  environment.frame = ToBytes(info[0]);
  environment.frame_owner = Napi::Persistent(info[0]);
  return Napi::Number::New(info.Env(),
                           static_cast<double>(reinterpret_cast<uint64_t>(environment.frame.data)));
}

template <napi_callback Entry>
Napi::Value Bind(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  auto& environment = Environment::Of(env);
  auto* target = ToPointer<void*>(info[0]);
  if (target == nullptr) throw Napi::RangeError::New(env, "A null address cannot be called.");
  if (environment.frame.data == nullptr) throw Napi::Error::New(env, "The frame has not been set.");
  environment.calls.push_back({ToInvoker(info[1]), target, environment.frame});
  napi_value function = nullptr;
  NAPI_THROW_IF_FAILED(
      env, napi_create_function(env, nullptr, 0, Entry, &environment.calls.back(), &function), {});
  return {env, function};
}

}  // namespace

void ExportCalls(Napi::Env env, Napi::Object exports) {
  exports["setFrame"] = Napi::Function::New<SetFrame>(env);
  exports["bind"] = Napi::Function::New<Bind<Call>>(env);
  exports["bindWithViews"] = Napi::Function::New<Bind<CallWithViews>>(env);
}

}  // namespace cuda_node
