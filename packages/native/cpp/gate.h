// The only way from another thread into a Node environment.
#pragma once

#include <napi.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace cuda_node {

class Gate {
 public:
  // Runs on the environment's thread, with its listener.
  using Message = std::function<void(Napi::Env, Napi::Object listener)>;

  static std::shared_ptr<Gate> Create();
  // Null once that environment has gone.
  static std::shared_ptr<Gate> Find(uint32_t id);

  uint32_t id() const { return id_; }

  void Open(Napi::Env env, Napi::Object listener);
  void KeepAlive(Napi::Env env, bool alive);
  bool IsOpen();
  // From any thread. Drops the message when the gate is closed.
  void Post(Message message);

  // From any thread. A note that the environment's thread can take without waiting for its event loop.
  void Arrive(uint64_t token);
  // The oldest such note, or 0.
  uint64_t TakeArrival();

  // Counts calls that must not be running while the process destroys their library's statics.
  void BeginDrainedCall();
  void EndDrainedCall();
  // From any thread, however long they take. It covers every gate that the same thread made.
  void AwaitDrainedCalls();
  // Stops all messages, then waits a bounded time for drained calls.
  void Close();

 private:
  // A thread that evaluates the package several times has a gate for each.
  struct ThreadsCalls {
    std::mutex mutex;
    std::condition_variable ended;
    int count = 0;
  };

  void CountForThread(int change);

  uint32_t id_ = 0;
  std::shared_ptr<ThreadsCalls> threads_calls_;
  std::mutex mutex_;
  std::condition_variable drained_;
  napi_threadsafe_function channel_ = nullptr;
  int drained_calls_ = 0;
  std::deque<uint64_t> arrivals_;
};

}  // namespace cuda_node
