#include "gate.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <unordered_map>

namespace cuda_node {
namespace {

constexpr auto kDrainLimit = std::chrono::seconds(5);

struct Registry {
  std::mutex mutex;
  std::unordered_map<uint32_t, std::shared_ptr<Gate>> gates;
  uint32_t last_id = 0;
};

// Never destroyed: threads may outlive the process's static destructors.
Registry& registry() {
  static auto* instance = new Registry;
  return *instance;
}

std::atomic<int> drained_calls_in_process{0};

// A compile that outlasts the limit would crash once its library's destructors ran. The handler that is
// registered last runs first, so it can end the process before them. Windows stops other threads itself.
void SkipDestructorsWhileBusy() {
#ifdef __GLIBC__
  on_exit(
      [](int status, void*) {
        if (drained_calls_in_process == 0) return;
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
#endif
}

void Deliver(napi_env raw_env, napi_value, void* listener, void* data) {
  const std::unique_ptr<Gate::Message> message(static_cast<Gate::Message*>(data));
  if (raw_env == nullptr) return;
  const Napi::Env env(raw_env);
  try {
    (*message)(env, static_cast<Napi::ObjectReference*>(listener)->Value());
  } catch (const Napi::Error& error) {
    // Reports a listener's exception as uncaught. It does nothing in a worker that is being terminated.
    napi_fatal_exception(env, error.Value());
  }
}

}  // namespace

std::shared_ptr<Gate> Gate::Create() {
  thread_local const auto calls = std::make_shared<ThreadsCalls>();
  auto gate = std::make_shared<Gate>();
  gate->threads_calls_ = calls;
  const std::lock_guard lock(registry().mutex);
  gate->id_ = ++registry().last_id;
  registry().gates.emplace(gate->id_, gate);
  return gate;
}

std::shared_ptr<Gate> Gate::Find(uint32_t id) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().gates.find(id);
  return found == registry().gates.end() ? nullptr : found->second;
}

void Gate::Open(Napi::Env env, Napi::Object listener) {
  const std::lock_guard lock(mutex_);
  if (channel_ != nullptr) throw Napi::Error::New(env, "This environment already has a listener.");
  auto* reference = new Napi::ObjectReference(Napi::Persistent(listener));
  const auto release = [](napi_env, void* data, void*) { delete static_cast<Napi::ObjectReference*>(data); };
  NAPI_THROW_IF_FAILED_VOID(
      env, napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "cuda-node"), 0, 1,
                                           reference, release, reference, Deliver, &channel_));
  napi_unref_threadsafe_function(env, channel_);
  // Hooks run in reverse order, so the gate closes before Node frees the channel.
  env.AddCleanupHook([](Gate* gate) { gate->Close(); }, this);
}

void Gate::KeepAlive(Napi::Env env, bool alive) {
  const std::lock_guard lock(mutex_);
  if (channel_ != nullptr)
    (alive ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(env, channel_);
}

bool Gate::IsOpen() {
  const std::lock_guard lock(mutex_);
  return channel_ != nullptr;
}

void Gate::Post(Message message) {
  auto owned = std::make_unique<Message>(std::move(message));
  const std::lock_guard lock(mutex_);
  if (channel_ != nullptr &&
      napi_call_threadsafe_function(channel_, owned.get(), napi_tsfn_nonblocking) == napi_ok) {
    static_cast<void>(owned.release());
  }
}

void Gate::Arrive(uint64_t token) {
  const std::lock_guard lock(mutex_);
  arrivals_.push_back(token);
}

uint64_t Gate::TakeArrival() {
  const std::lock_guard lock(mutex_);
  if (arrivals_.empty()) return 0;
  const uint64_t token = arrivals_.front();
  arrivals_.pop_front();
  return token;
}

void Gate::CountForThread(int change) {
  const std::lock_guard lock(threads_calls_->mutex);
  if ((threads_calls_->count += change) == 0) threads_calls_->ended.notify_all();
}

void Gate::BeginDrainedCall() {
  CountForThread(1);
  const std::lock_guard lock(mutex_);
  ++drained_calls_;
  ++drained_calls_in_process;
}

void Gate::EndDrainedCall() {
  CountForThread(-1);
  const std::lock_guard lock(mutex_);
  --drained_calls_in_process;
  if (--drained_calls_ == 0) drained_.notify_all();
}

void Gate::AwaitDrainedCalls() {
  std::unique_lock lock(threads_calls_->mutex);
  threads_calls_->ended.wait(lock, [this] { return threads_calls_->count == 0; });
}

void Gate::Close() {
  {
    std::unique_lock lock(mutex_);
    if (channel_ != nullptr) {
      channel_ = nullptr;
      drained_.wait_for(lock, kDrainLimit, [this] { return drained_calls_ == 0; });
    }
  }
  if (drained_calls_in_process > 0) SkipDestructorsWhileBusy();
  const std::lock_guard lock(registry().mutex);
  registry().gates.erase(id_);
}

}  // namespace cuda_node
