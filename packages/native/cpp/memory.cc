// Native memory, seen from JavaScript.
#include <cstring>

#include "callbacks.h"
#include "environment.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace cuda_node {
namespace {

char* ToMemory(Napi::Value address) {
  auto* memory = ToPointer<char*>(address);
  if (memory == nullptr) throw Napi::RangeError::New(address.Env(), "The address is null.");
  return memory;
}

Napi::Value ReadString(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), ToMemory(info[0]));
}

void ReadMemory(const Napi::CallbackInfo& info) {
  const auto into = ToBytes(info[1]);
  if (into.size > 0) std::memmove(into.data, ToMemory(info[0]), into.size);
}

void WriteMemory(const Napi::CallbackInfo& info) {
  const auto from = ToBytes(info[1]);
  if (from.size > 0) std::memmove(ToMemory(info[0]), from.data, from.size);
}

Napi::Value ExternalBuffer(const Napi::CallbackInfo& info) {
  const auto finalize = [](napi_env, void*, void* token) { Notify(reinterpret_cast<uint64_t>(token)); };
  napi_value buffer = nullptr;
  NAPI_THROW_IF_FAILED(info.Env(),
                       napi_create_external_arraybuffer(info.Env(), ToMemory(info[0]), ToSize(info[1]),
                                                        finalize, ToPointer<void*>(info[2]), &buffer),
                       {});
  return {info.Env(), buffer};
}

void Detach(const Napi::CallbackInfo& info) { info[0].As<Napi::ArrayBuffer>().Detach(); }

void AdjustExternalMemory(const Napi::CallbackInfo& info) {
  Napi::MemoryManagement::AdjustExternalMemory(info.Env(), info[0].As<Napi::Number>().Int64Value());
}

void AdviseHugePages([[maybe_unused]] const Napi::CallbackInfo& info) {
#ifdef __linux__
  constexpr uint64_t kHugePage = 2 << 20;
  const auto bytes = ToBytes(info[0]);
  const auto start = reinterpret_cast<uint64_t>(bytes.data);
  const uint64_t first = (start + kHugePage - 1) & ~(kHugePage - 1);
  const uint64_t last = (start + bytes.size) & ~(kHugePage - 1);
  // Only a hint: where it is refused, pages are small.
  if (last > first) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
#endif
}

}  // namespace

void ExportMemory(Napi::Env env, Napi::Object exports) {
  exports["readString"] = Napi::Function::New<ReadString>(env);
  exports["readMemory"] = Napi::Function::New<ReadMemory>(env);
  exports["writeMemory"] = Napi::Function::New<WriteMemory>(env);
  exports["externalBuffer"] = Napi::Function::New<ExternalBuffer>(env);
  exports["detach"] = Napi::Function::New<Detach>(env);
  exports["adjustExternalMemory"] = Napi::Function::New<AdjustExternalMemory>(env);
  exports["adviseHugePages"] = Napi::Function::New<AdviseHugePages>(env);
}

}  // namespace cuda_node
