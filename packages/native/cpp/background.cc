// Calls on the addon's threads. Each works on its own copy of the arguments, never on JavaScript's memory.
#include <algorithm>
#include <cstring>
#include <future>
#include <vector>

#include "environment.h"
#include "signals.h"
#include "threads.h"

namespace cuda_node {
namespace {

class Block {
 public:
  Block(Napi::Env env, Bytes bytes, Bytes relocations)
      : lines_(bytes.size / sizeof(Line) + 1),
        size_(bytes.size),
        relocations_(relocations.size / sizeof(uint32_t)) {
    if (bytes.size > 0) std::memcpy(data(), bytes.data, bytes.size);
    if (!relocations_.empty())
      std::memcpy(relocations_.data(), relocations.data, relocations_.size() * sizeof(uint32_t));
    for (const size_t at : relocations_) {
      if (at + 8 > size_ || Field(at) > size_)
        throw Napi::RangeError::New(env, "A relocation is outside the block.");
      SetField(at, Field(at) + base());
    }
  }

  uint8_t* data() { return reinterpret_cast<uint8_t*>(lines_.data()); }

  Napi::Value ToArray(Napi::Env env) {
    for (const size_t at : relocations_) {
      if (Field(at) - base() <= size_) SetField(at, Field(at) - base());
    }
    auto array = Napi::Uint8Array::New(env, size_);
    if (size_ > 0) std::memcpy(array.Data(), data(), size_);
    return array;
  }

 private:
  struct alignas(128) Line {
    uint8_t bytes[128];
  };

  uint64_t base() { return reinterpret_cast<uint64_t>(data()); }

  uint64_t Field(size_t at) {
    uint64_t value;
    std::memcpy(&value, data() + at, sizeof value);
    return value;
  }

  void SetField(size_t at, uint64_t value) { std::memcpy(data() + at, &value, sizeof value); }

  std::vector<Line> lines_;
  size_t size_;
  std::vector<uint32_t> relocations_;
};

// Repeats a query until it gives another status, or nobody is left to hear. Unlike a thread that sleeps
// inside the driver, this one can stop when the process exits, and it is quicker to notice the end.
template <typename Query>
int32_t Poll(Gate& gate, int32_t unfinished, Query query) {
  using std::chrono::microseconds;
  const auto start = std::chrono::steady_clock::now();
  int32_t status;
  while ((status = query()) == unfinished && gate.IsOpen()) {
    const auto waited = std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
    Pause(std::clamp(waited / 128, microseconds(10), microseconds(1000)));
  }
  return status;
}

enum class Place { kPool, kDeepPool, kStrand };

// Runs `work` on a thread, and then reports its status and its block. The future is ready before that report.
std::future<int32_t> Start(Napi::Value call_id, bool drain, Place place, std::shared_ptr<Block> block,
                           std::function<int32_t(Gate&)> work) {
  const auto gate = Environment::Of(call_id.Env()).gate;
  const double id = call_id.As<Napi::Number>();
  const auto ended = std::make_shared<std::promise<int32_t>>();
  auto end = ended->get_future();
  // The process is exiting: nobody is left to hear the result, and nothing would wait for the call.
  if (!gate->IsOpen()) return end;

  const double errand = LogErrand(call_id.Env());
  const auto run = [=] {
    SetErrand(errand);
    const int32_t status = work(*gate);
    SetErrand(0);
    if (drain) KeepSignalsFatal();
    ended->set_value(status);
    if (drain) gate->EndDrainedCall();
    gate->Post([=](Napi::Env env, Napi::Object listener) {
      listener.Get("finished")
          .As<Napi::Function>()
          .Call(listener, {Napi::Number::New(env, id), Napi::Number::New(env, status), block->ToArray(env)});
    });
  };
  if (drain) gate->BeginDrainedCall();
  const bool started = place == Place::kStrand
                           ? Environment::Of(call_id.Env()).strand->Run(run)
                           : RunOnThread(run, place == Place::kDeepPool ? Stack::kDeep : Stack::kOrdinary);
  if (started) return end;
  if (drain) gate->EndDrainedCall();
  throw Napi::Error::New(call_id.Env(), "The system refused to start another thread.");
}

Napi::Value CallInBackground(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  const auto request = info[1].As<Napi::Object>();
  const auto invoke = ToInvoker(request["shape"]);
  auto* target = ToPointer<void*>(request["address"]);
  const auto set_context = ToPointer<Call1>(request["setContext"]);
  const auto context = ToAddress(request["context"]);
  const bool drain = request.Get("drain").ToBoolean();
  const int32_t unfinished = request.Get("repeatWhile").ToNumber();
  const std::chrono::milliseconds head_start(request.Get("headStart").ToNumber().Int32Value());
  const auto bytes = request.Get("block");
  const auto relocations = request.Get("relocations");
  const auto block = std::make_shared<Block>(env, ToBytes(bytes), ToBytes(relocations));
  if (target == nullptr) throw Napi::RangeError::New(env, "A null address cannot be called.");

  const auto pool = request.Get("deepStack").ToBoolean() ? Place::kDeepPool : Place::kPool;
  const auto place = request.Get("onStrand").ToBoolean() ? Place::kStrand : pool;
  const std::shared_future<int32_t> end = Start(info[0], drain, place, block, [=](Gate& gate) {
    const int32_t status = set_context != nullptr ? set_context(context) : 0;
    const auto call = [&] { return invoke(target, block->data()); };
    if (status != 0) return status;
    return unfinished != 0 ? Poll(gate, unfinished, call) : call();
  });
  if (head_start.count() > 0) end.wait_for(head_start);
  if (!request.Get("joinable").ToBoolean()) return env.Undefined();
  return Napi::Function::New(env, [end, block](const Napi::CallbackInfo& join) -> Napi::Value {
    auto finished = Napi::Object::New(join.Env());
    try {
      finished["status"] = end.get();
    } catch (const std::future_error&) {
      throw Napi::Error::New(join.Env(), "The process is exiting, so the call was not started.");
    }
    finished["block"] = block->ToArray(join.Env());
    return finished;
  });
}

void Preload(const Napi::CallbackInfo& info) {
  const auto nothing = std::make_shared<Block>(info.Env(), Bytes{}, Bytes{});
  Start(info[0], true, Place::kPool, nothing, [load = LibraryLoader(info[1])](Gate&) {
    load();
    return 0;
  });
}

void HoldOnStrand(const Napi::CallbackInfo& info) {
  const auto release = ToPointer<Call1>(info[1]);
  const bool by_address = info[2].ToBoolean();
  const uint64_t handle = ToAddress(info[0]);
  Environment::Of(info.Env()).strand->releases[handle] = [=, copy = handle]() mutable {
    release(by_address ? reinterpret_cast<uint64_t>(&copy) : handle);
  };
}

void DropFromStrand(const Napi::CallbackInfo& info) {
  Environment::Of(info.Env()).strand->releases.erase(ToAddress(info[0]));
}

void Listen(const Napi::CallbackInfo& info) {
  Environment::Of(info.Env()).gate->Open(info.Env(), info[0].As<Napi::Object>());
}

void KeepAlive(const Napi::CallbackInfo& info) {
  Environment::Of(info.Env()).gate->KeepAlive(info.Env(), info[0].ToBoolean());
}

void Drain(const Napi::CallbackInfo& info) { Environment::Of(info.Env()).gate->Close(); }

}  // namespace

void ExportBackground(Napi::Env env, Napi::Object exports) {
  exports["listen"] = Napi::Function::New<Listen>(env);
  exports["keepAlive"] = Napi::Function::New<KeepAlive>(env);
  exports["callInBackground"] = Napi::Function::New<CallInBackground>(env);
  exports["preload"] = Napi::Function::New<Preload>(env);
  exports["holdOnStrand"] = Napi::Function::New<HoldOnStrand>(env);
  exports["dropFromStrand"] = Napi::Function::New<DropFromStrand>(env);
  exports["drain"] = Napi::Function::New<Drain>(env);
}

}  // namespace cuda_node
