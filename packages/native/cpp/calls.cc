// Calls on the JavaScript thread. The two hot functions use Node-API directly, to convert nothing.
#include <cstring>
#include <future>
#include <string>
#include <vector>

#include "environment.h"
#include "signals.h"
#include "threads.h"

namespace cuda_node {
namespace {

napi_value Run(napi_env env, const BoundCall& call) {
  napi_value status = nullptr;
  napi_create_int32(env, call.invoke(call.target, call.frame.data), &status);
  return status;
}

// Blocks while the call runs on a thread that has a deep stack: the environment's strand, or any.
template <bool kOnStrand>
napi_value RunElsewhere(napi_env env, const BoundCall& call) {
  uint64_t context = 0;
  const bool has_context = call.get_context && call.get_context(reinterpret_cast<uint64_t>(&context)) == 0;
  const auto ended = std::make_shared<std::promise<int32_t>>();
  auto end = ended->get_future();
  const auto run = [=] {
    int32_t status = has_context ? call.set_context(context) : 0;
    if (status == 0) status = call.invoke(call.target, call.frame.data);
    KeepSignalsFatal();
    ended->set_value(status);
  };
  napi_value status = nullptr;
  if (kOnStrand ? Environment::Of(env).strand->Run(run) : RunOnThread(run, Stack::kDeep))
    napi_create_int32(env, end.get(), &status);
  else
    napi_throw_error(env, nullptr, "The system refused to start another thread.");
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

template <auto Runner>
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
  return Runner(env, call);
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

void* ToTarget(Napi::Value address) {
  auto* target = ToPointer<void*>(address);
  if (target == nullptr) throw Napi::RangeError::New(address.Env(), "A null address cannot be called.");
  return target;
}

Napi::Function ToFunction(Napi::Env env, napi_callback entry, BoundCall* call) {
  napi_value function = nullptr;
  NAPI_THROW_IF_FAILED(env, napi_create_function(env, nullptr, 0, entry, call, &function), {});
  return {env, function};
}

template <napi_callback Entry>
Napi::Value Bind(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  auto& environment = Environment::Of(env);
  if (environment.frame.data == nullptr) throw Napi::Error::New(env, "The frame has not been set.");
  const auto optional = [&](size_t at) {
    return info[at].IsUndefined() ? nullptr : ToPointer<Call1>(info[at]);
  };
  environment.calls.push_back(
      {ToInvoker(info[1]), ToTarget(info[0]), environment.frame, optional(2), optional(3)});
  return ToFunction(env, Entry, &environment.calls.back());
}

Napi::Value BindToBlock(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  auto call = std::make_unique<BoundCall>(BoundCall{ToInvoker(info[1]), ToTarget(info[0]), ToBytes(info[2])});
  auto function = ToFunction(env, Call, call.get());
  function.AddFinalizer([](Napi::Env, BoundCall* bound) { delete bound; }, call.release());
  function["block"] = info[2];
  return function;
}

Napi::Value AddressOf(const Napi::CallbackInfo& info) {
  return FromPointer(info.Env(), ToBytes(info[0]).data);
}

}  // namespace

void ExportCalls(Napi::Env env, Napi::Object exports) {
  exports["setFrame"] = Napi::Function::New<SetFrame>(env);
  exports["bind"] = Napi::Function::New<Bind<Call>>(env);
  exports["bindToBlock"] = Napi::Function::New<BindToBlock>(env);
  exports["addressOf"] = Napi::Function::New<AddressOf>(env);
  exports["bindWithViews"] = Napi::Function::New<Bind<CallWithViews<Run>>>(env);
  exports["bindOnDeepStack"] = Napi::Function::New<Bind<CallWithViews<RunElsewhere<false>>>>(env);
  exports["bindOnStrand"] = Napi::Function::New<Bind<CallWithViews<RunElsewhere<true>>>>(env);
}

}  // namespace cuda_node
