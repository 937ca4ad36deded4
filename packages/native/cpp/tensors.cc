// The part of DLPack that needs native code: a struct that outlives JavaScript, and its deleter.
#include <cstring>

#include "callbacks.h"
#include "environment.h"

namespace cuda_node {
namespace {

// DLManagedTensorVersioned, naming only the fields that are used here.
struct Tensor {
  uint64_t version;
  uint64_t token;
  void (*deleter)(Tensor*);
  uint64_t flags_data_and_device[3];
  int32_t rank;
  uint32_t type;
  uint64_t* shape;
  uint64_t* strides;
  uint64_t byte_offset;
};

constexpr size_t kHeaderWords = sizeof(Tensor) / sizeof(uint64_t);
static_assert(sizeof(Tensor) == 80);

void Delete(Tensor* tensor) {
  Notify(tensor->token);
  ::operator delete(tensor);
}

Napi::Value ExportTensor(const Napi::CallbackInfo& info) {
  const auto bytes = ToBytes(info[0]);
  const auto token = ToAddress(info[1]);
  if (bytes.size < sizeof(Tensor)) throw Napi::RangeError::New(info.Env(), "A tensor has at least 80 bytes.");
  auto* tensor = static_cast<Tensor*>(std::memcpy(::operator new(bytes.size), bytes.data, bytes.size));
  tensor->token = token;
  tensor->deleter = Delete;
  tensor->shape = reinterpret_cast<uint64_t*>(tensor) + kHeaderWords;
  tensor->strides = tensor->shape + tensor->rank;
  return FromPointer(info.Env(), tensor);
}

void ReleaseTensor(const Napi::CallbackInfo& info) {
  auto* tensor = ToPointer<Tensor*>(info[0]);
  if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
}

}  // namespace

void ExportTensors(Napi::Env env, Napi::Object exports) {
  exports["exportTensor"] = Napi::Function::New<ExportTensor>(env);
  exports["releaseTensor"] = Napi::Function::New<ReleaseTensor>(env);
}

}  // namespace cuda_node
